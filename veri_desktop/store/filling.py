"""Fills a queue from a filter, a sample or named targets, and records how they were chosen.

An addition's `selection` has `by`, which is one of:

- `file`: every record of an imported file
- `pack`: every item of a review pack
- `targets`: named one by one
- `filter`: every match of `filter`, or the latest `limit` of them
- `scores`: as `filter`, where the filter asks about a score
- `sample`: `chosen` of the `population` of matches, each as likely as any other
- `stratified`: a sample within each of `strata`, which gives its `population` and `chosen`

Whenever a score had a part in the choice, `by_score` is true.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Text, cast, exists, func, literal, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.fields import metadata_line
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.progress import Report, silently
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.selection import ScoreFilter, TargetRef
from veri_desktop.domain.wording import shortened
from veri_desktop.store import browsing, bulk, items, queues, score_filters, selection
from veri_desktop.store.database import AnyRow, Database, Transaction, in_lots
from veri_desktop.store.steering import WHEN
from veri_desktop.store.tables import additions, contents, scores, targets

_NO_VALUE = "(none)"
_Strata = defaultdict[str, list[tuple[bytes, str]]]  # Ranks with target ids.


@dataclass(frozen=True, slots=True)
class Plan:
    """What `fill` would add: the count to show first."""

    matching: int | None  # None if it stopped looking at the limit.
    already_present: int  # Of `target_ids`.
    target_ids: list[str]
    selection: dict[str, Any]


class Addition(NamedTuple):
    first_position: int
    items: int
    selection: dict[str, Any]
    created_at: datetime


def plan(
    database: Database,
    queue_id: str,
    wanted: TraceFilter,
    sample: Sample | None = None,
    limit: int | None = None,
    report: Report = silently,
    *,
    count_all: bool = True,
) -> Plan:
    """Chooses among the matches that the queue takes, and changes nothing. Bulk work."""
    stop_at = None if count_all or sample else limit
    with database.read() as tx:
        queue = queues.get(tx, queue_id)
        kinds = tuple(filter(queue.takes, wanted.kinds)) or (queue.settings.target_type,)
        wanted = wanted.changed(kinds=kinds)
        by = sample.stratify_by if sample else None
        stratum = _stratum_column(tx, by, queue.connection_id)
        columns = select(targets.c.id, targets.c.external_id, targets.c.digest, stratum).where(
            targets.c.connection_id == queue.connection_id,
            exists().where(contents.c.target_id == targets.c.id),
        )
        with closing(browsing.matches(database, tx, wanted, columns, None, report)) as rows:
            populations, strata = _first_of_each(islice(rows, stop_at), sample, limit)
        matching = None if populations.total() == stop_at else populations.total()
        how: dict[str, Any] = {
            "by": "scores" if wanted.score else "filter",
            "by_score": bool(wanted.score) or (by or "").startswith("score:"),
            "filter": wanted.model_dump(mode="json", exclude_defaults=True),
            "population": matching,
        }
        if sample:
            chosen = _draw(sample, populations, strata, how)[:limit]
        else:
            chosen = [target_id for _, target_id in strata[_NO_VALUE]][::-1]
        how |= {"chosen": len(chosen)} | ({"limit": limit} if limit else {})
        present = sum(len(items.of_targets(tx, queue_id, some)) for some in in_lots(chosen))
    return Plan(matching, present, chosen, how)


def _first_of_each(
    rows: Iterable[AnyRow], sample: Sample | None, limit: int | None
) -> tuple[Counter[str], _Strata]:
    """Each stratum's size, and of its members only those that could be chosen."""
    by = sample.stratify_by if sample else None
    populations, strata = Counter[str](), _Strata(list)
    for target_id, external_id, digest, value in rows:
        name = _stratum(by, value)
        populations[name] += 1
        members = strata[name]
        if sample:
            members.append((sample.rank(f"{external_id} {digest}"), target_id))
            if len(members) > 2 * sample.size:
                strata[name] = sorted(members)[: sample.size]
        elif limit is None or len(members) < limit:
            members.append((b"", target_id))
    return populations, strata


def _draw(
    sample: Sample, populations: Counter[str], strata: _Strata, how: dict[str, Any]
) -> list[str]:
    if sample.stratify_by and strata.keys() == {_NO_VALUE}:
        raise Invalid(f"No match has a value for “{sample.stratify_by}”.")
    shares = sample.shares(populations)
    how |= {"by": "sample", "seed": sample.seed}
    if sample.stratify_by:
        sizes = {name: {"population": populations[name], "chosen": n} for name, n in shares.items()}
        how |= {"by": "stratified", "stratify_by": sample.stratify_by, "strata": sizes}
    drawn = [entry for name, n in shares.items() for entry in heapq.nsmallest(n, strata[name])]
    # Mixed again, so that an item's place in the queue does not give away its stratum.
    drawn.sort(key=lambda entry: entry[0][::-1])
    return [target_id for _, target_id in drawn]


def _stratum_column(tx: Transaction, by: str | None, connection_id: str) -> ColumnElement[Any]:
    if by is None:
        return literal("")
    if by in ("status", "name", "application"):
        return targets.c[by]
    if by == "day":
        return WHEN
    if not by.startswith("score:"):
        return targets.c.metadata
    wanted = ScoreFilter(evaluator=by.removeprefix("score:"))
    versions = score_filters.versions(tx, wanted, connection_id)
    scored = score_filters.conditions(wanted, versions, connection_id, per_target=True)
    answer = select(func.coalesce(scores.c.label, cast(scores.c.number, Text)))
    latest = answer.where(scores.c.target_id == targets.c.id, *scored).order_by(scores.c.id.desc())
    return latest.limit(1).scalar_subquery()


def _stratum(by: str | None, value: Any) -> str:
    if by is None or not value:
        return _NO_VALUE
    if isinstance(value, datetime):
        return str(value.date())
    if by in ("status", "name", "application") or by.startswith("score:"):
        return str(value)
    _, found, rest = value.partition(metadata_line(by, "").rstrip("\n"))
    return str(rest.partition("\n")[0]) if found else _NO_VALUE


def fill(database: Database, queue_id: str, chosen: Plan, report: Report = silently) -> int:
    """Says how many items were added. Bulk work."""
    return bulk.enqueue(database, queue_id, chosen.target_ids, chosen.selection, report)


def add_named(tx: Transaction, queue: Queue, references: Sequence[TargetRef]) -> int:
    """Adds all of them or none."""
    target_ids = []
    for ref, target_id in zip(references, selection.explicit(tx, queue, references), strict=True):
        if target_id is None:
            kind = (ref.kind or "target").replace("_", " ")
            raise NotFound(f"There is no {kind} with the id “{shortened(ref.name, 120)}”.")
        target_ids.append(target_id)
    return items.add(tx, queue, target_ids, {"by": "targets"})


def additions_of(tx: Transaction, queue_id: str) -> list[Addition]:
    """How each run of the queue's items was chosen, in order."""
    query = select(additions).where(additions.c.queue_id == queue_id)
    return [
        Addition(first, size, exact_json.loads(how), created_at)
        for _, first, size, how, _, created_at in tx.all(query.order_by(additions.c.first_position))
    ]
