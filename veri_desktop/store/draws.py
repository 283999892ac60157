"""Finds the labelled items that were drawn at random from everything a judge has scored."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import select

from veri_desktop.domain import exact_json
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.pass_rate import Draw
from veri_desktop.domain.progress import silently
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.tables import additions, config_versions, items, pins, targets

_MOST_SKEW = 0.025  # How much of a stratified sample may sit in the wrong strata, from rounding.


def of_config(
    database: Database, tx: Transaction, config_id: str, judged: list[str]
) -> Iterator[Draw]:
    """The newest first."""
    asking = select(pins.c.queue_id).join_from(pins, config_versions)
    asking = asking.where(config_versions.c.config_id == config_id)
    added = select(additions).where(additions.c.queue_id.in_(asking))
    for queue_id, first, size, text, _, when in tx.all(
        added.order_by(additions.c.created_at.desc())
    ):
        how = exact_json.loads(text)
        if not _gives_equal_chances(how):
            continue
        wanted = TraceFilter(**how["filter"])
        newer = select(targets.c.id).where(targets.c.created_at > when)
        later = list(tx.run(newer).scalars())
        if _covers(database, tx, wanted, how["population"], when, set(judged).difference(later)):
            drawn = select(items.c.target_id).where(
                items.c.queue_id == queue_id,
                items.c.position.between(first, first + size - 1),
                items.c.finishers > 0,
            )
            yield Draw(list(tx.run(drawn).scalars()), later)


def _gives_equal_chances(how: dict[str, Any]) -> bool:
    """A sample is queued in a random order, so the part reviewed so far is a sample too."""
    if how.get("by") != "stratified":
        return how.get("by") == "sample"
    skew = sum(
        abs(stratum["chosen"] / how["chosen"] - stratum["population"] / how["population"])
        for stratum in how["strata"].values()
    )
    return bool(skew / 2 <= _MOST_SKEW)


def _covers(
    database: Database,
    tx: Transaction,
    wanted: TraceFilter,
    population: int,
    when: datetime,
    judged: set[str],
) -> bool:
    """Whether each of the judged targets could have been drawn."""
    if wanted == TraceFilter(kinds=wanted.kinds):
        others = select(targets.c.id).where(targets.c.kind.not_in(wanted.kinds))
        return judged.isdisjoint(tx.run(others).scalars())
    from veri_desktop.store import browsing  # Search is slow to import, and seldom needed here.

    older = select(targets.c.id).where(targets.c.created_at <= when)
    matching = {row.id for row in browsing.matches(database, tx, wanted, older, None, silently)}
    # Scores change, so a filter on them may match more now than it did then.
    return judged <= matching and (wanted.score is None or len(matching) == population)
