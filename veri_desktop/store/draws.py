"""Finds the labelled items that were drawn at random from everything a judge has scored."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Select, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.pass_rate import Draw
from veri_desktop.domain.progress import silently
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.score_filters import current
from veri_desktop.store.tables import additions, config_versions, items, pins, scores, targets

_MOST_SKEW = 0.025  # How much of a stratified sample may sit in the wrong strata, from rounding.


def of_config(
    database: Database, tx: Transaction, config: ScoreConfig, judged: list[str]
) -> Iterator[Draw]:
    """The newest first."""
    asking = select(pins.c.queue_id).join_from(pins, config_versions)
    asking = asking.where(config_versions.c.config_id == config.id)
    scored = targets.c.id.in_(select(scores.c.target_id).where(*current([config])))
    candidates = select(targets.c.id).where(scored)
    added = select(additions).where(additions.c.queue_id.in_(asking))
    for queue_id, first, size, text, _, when in tx.all(
        added.order_by(additions.c.created_at.desc())
    ):
        how = exact_json.loads(text)
        if not _gives_equal_chances(how):
            continue
        wanted = TraceFilter(**how["filter"])
        later = list(tx.run(candidates.where(targets.c.created_at > when)).scalars())
        # Scores change, so a filter on them has to match as many now as it did then.
        older = (select(targets.c.id) if wanted.score else candidates).where(
            targets.c.created_at <= when
        )
        if _covers(database, tx, wanted, older, how["population"], set(judged).difference(later)):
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
    older: Select[str],
    population: int,
    judged: set[str],
) -> bool:
    """Whether each of the judged targets could have been drawn."""
    if wanted == TraceFilter(kinds=wanted.kinds):
        return judged.isdisjoint(tx.run(older.where(targets.c.kind.not_in(wanted.kinds))).scalars())
    from veri_desktop.store import browsing  # Search is slow to import, and seldom needed here.

    matching = {row.id for row in browsing.matches(database, tx, wanted, older, None, silently)}
    return judged <= matching and (wanted.score is None or len(matching) == population)
