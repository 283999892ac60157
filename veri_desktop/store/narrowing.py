"""Spares a filter on targets the walk through all of them, on SQLite.

Listing walks from the newest target, which is quick whenever matches are common. An index says
when they are few, or all old. PostgreSQL has the statistics to work that out for itself.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, func, select, union_all

from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import score_configs, score_filters
from veri_desktop.store.database import Transaction
from veri_desktop.store.score_filters import within
from veri_desktop.store.steering import BY_KIND, ROWID, unindexed
from veri_desktop.store.tables import scores, targets

_FEW = 5000
_NEWEST = 10_000  # Rows that take less time to walk than an index takes to say where else to look.

_ROW = unindexed(ROWID).label("row")


class Lead(NamedTuple):
    """Two ways to list row numbers from an index. Each includes every match."""

    close: Any
    quick: Any


def leads(
    tx: Transaction, wanted: TraceFilter, versions: Sequence[ScoreConfig] | None
) -> list[Lead]:
    """`versions` are those that the filter's score names."""
    of_kind = select(_ROW).where(BY_KIND, targets.c.kind.in_(wanted.kinds))
    if wanted.application is not None:
        names = score_filters.applications_called(wanted.application)
        of_kind = of_kind.where(targets.c.application.in_(names))
    # Traces are most of a workspace, so their kind alone narrows nothing.
    found: list[Any] = [] if wanted.application is None and "trace" in wanted.kinds else [of_kind]
    for column, low, high in (
        (targets.c.latency_ms, wanted.min_latency_ms, wanted.max_latency_ms),
        (targets.c.cost, wanted.min_cost, wanted.max_cost),
    ):
        if bounds := within(column, low, high):
            found.append(select(_ROW).where(*bounds))
    if dated := within(targets.c.occurred_at, wanted.since, wanted.until):
        undated = select(_ROW).where(targets.c.occurred_at.is_(None))
        imported = within(targets.c.created_at, wanted.since, wanted.until)
        found.append(union_all(select(_ROW).where(*dated), undated.where(*imported)))
    scored = [_scored(tx, wanted.score, versions)] if wanted.score else []
    return [Lead(rows, rows) for rows in found] + scored


def _scored(tx: Transaction, wanted: ScoreFilter, versions: Sequence[ScoreConfig] | None) -> Lead:
    versions = score_configs.every_version(tx) if versions is None else versions
    matching = select(scores.c.target_id).where(
        *score_filters.current(versions), *score_filters.on_answers(wanted, versions)
    )
    # Ids are in much the same order as rows, so a run of them is nearly as good as the list.
    first, last = (
        matching.with_only_columns(end(scores.c.target_id)).scalar_subquery()
        for end in (func.min, func.max)
    )
    row_of_target = select(_ROW).where(targets.c.id == scores.c.target_id).scalar_subquery()
    return Lead(
        matching.with_only_columns(row_of_target.label("row")).select_from(scores),
        select(_ROW).where(targets.c.id.between(first, last)),
    )


def few_rows(tx: Transaction, found: Sequence[Lead]) -> list[int] | None:
    """A short list of row numbers that includes every match, if any lead gives one."""
    for lead in found:
        some = lead.close.limit(_FEW + 1).subquery()
        rows: list[int] = json.loads(tx.scalar(select(func.json_group_array(some.c.row))))
        if len(rows) <= _FEW:
            return rows
    return None


def among(rows: str) -> ColumnElement[bool]:
    """`rows` is a JSON list of row numbers."""
    return ROWID.in_(select(func.json_each(rows).table_valued("value").c.value))


def in_parts(
    tx: Transaction, query: Select[*tuple[Any, ...]], found: Sequence[Lead], below: int | None
) -> Iterator[Select[*tuple[Any, ...]]]:
    """The query on the newest rows and then, if more is asked for, on the run that leads leave."""
    edge = (below or tx.scalar(select(func.max(ROWID)).select_from(targets)) or 0) - _NEWEST
    yield query.where(ROWID.between(edge, edge + _NEWEST))
    low, high = 1, edge - 1
    for lead in found:
        if low <= high:
            rows = lead.quick.subquery()
            first, last = tx.all(select(func.min(rows.c.row), func.max(rows.c.row)))[0]
            low, high = max(low, first or 0), min(high, last or 0)
    yield query.where(ROWID.between(low, high))
