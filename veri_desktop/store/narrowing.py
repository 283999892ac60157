"""Spares a filter the walk through every target or score, on SQLite.

Listing walks from the newest, which is quick whenever matches are common. An index says
when they are few, or all old. PostgreSQL has the statistics to work that out for itself.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Select, func, select, union_all

from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import score_configs, score_filters
from veri_desktop.store.database import Transaction
from veri_desktop.store.score_filters import within
from veri_desktop.store.steering import BY_KIND, ROWID, SCORE_ROWID, unindexed
from veri_desktop.store.tables import scores, targets

_FEW = 5000
_NEWEST = 10_000  # Rows that take less time to walk than an index takes to say where else to look.

_ROW = unindexed(ROWID).label("row")


class Lead(NamedTuple):
    """Queries for row numbers from an index. Each includes every match."""

    close: Any  # To list, if it is short.
    quick: Any  # To take the first and last of.


def leads(
    tx: Transaction, wanted: TraceFilter, versions: Sequence[ScoreConfig] | None
) -> list[Lead]:
    """`versions` are those that the filter's score names."""
    found: list[Any] = []
    for column, low, high in (
        (targets.c.status, wanted.status, wanted.status),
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
    of_kind = _of_kind(wanted.kinds, wanted.application)
    # Where traces are many they are everywhere, so asking where they end would not pay.
    everywhere = wanted.application is None and "trace" in wanted.kinds
    return [
        *(Lead(rows, rows) for rows in found),
        *scored,
        Lead(of_kind, None if everywhere else of_kind),
    ]


def _of_kind(kinds: Sequence[TargetKind], application: str | None) -> Select[int]:
    rows = select(_ROW).where(BY_KIND, targets.c.kind.in_(kinds))
    if application is None:
        return rows
    return rows.where(targets.c.application.in_(score_filters.applications_called(application)))


def _scored(tx: Transaction, wanted: ScoreFilter, versions: Sequence[ScoreConfig] | None) -> Lead:
    matching = select(scores.c.target_id).where(*_from_answers(tx, wanted, versions))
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


def _from_answers(
    tx: Transaction, wanted: ScoreFilter, versions: Sequence[ScoreConfig] | None, *sources: Source
) -> list[Any]:
    versions = score_configs.every_version(tx) if versions is None else versions
    return score_filters.current(versions, *sources) + score_filters.near_answers(wanted, versions)


def few_scores(
    tx: Transaction,
    wanted: ScoreFilter,
    versions: Sequence[ScoreConfig] | None,
    source: Source | None,
) -> list[ColumnElement[bool]]:
    """A condition that leads straight to a few scores, every match among them, if one does."""
    if not tx.is_sqlite:
        return []
    its_targets = None
    if (name := wanted.request_id or wanted.thread_id) is not None:
        its_targets = select(_ROW).where(targets.c.external_id == name)
    elif (application := wanted.experiment_id or wanted.deployment_id) is not None:
        its_targets = _of_kind(get_args(TargetKind), application)
    elif wanted.target_type:
        its_targets = _of_kind([wanted.target_type], None)
    if its_targets is not None and (rows := _few(tx, its_targets)) is not None:
        ids = select(targets.c.id).where(among(json.dumps(rows))).correlate(None)
        return [scores.c.target_id.in_(ids)]
    if source or score_filters.on_answers(wanted, versions):
        answers = _from_answers(tx, wanted, versions, *filter(None, [source]))
        if (rows := _few(tx, select(SCORE_ROWID.label("row")).where(*answers))) is not None:
            return [among(json.dumps(rows), SCORE_ROWID)]
    return []


def few_rows(tx: Transaction, found: Sequence[Lead]) -> list[int] | None:
    """A short list of row numbers that includes every match, if any lead gives one."""
    return next((rows for lead in found if (rows := _few(tx, lead.close)) is not None), None)


def _few(tx: Transaction, query: Any) -> list[int] | None:
    some = query.limit(_FEW + 1).subquery()
    rows: list[int] = json.loads(tx.scalar(select(func.json_group_array(some.c.row))))
    return rows if len(rows) <= _FEW else None


def among(rows: str, row: ColumnElement[int] = ROWID) -> ColumnElement[bool]:
    """`rows` is a JSON list of row numbers."""
    return row.in_(select(func.json_each(rows).table_valued("value").c.value))


def in_parts(
    tx: Transaction, query: Select[*tuple[Any, ...]], found: Sequence[Lead], below: int | None
) -> Iterator[Select[*tuple[Any, ...]]]:
    """The query on the newest rows and then, if more is asked for, on the run that leads leave."""
    edge = (below or tx.scalar(select(func.max(ROWID)).select_from(targets)) or 0) - _NEWEST
    yield query.where(ROWID.between(edge, edge + _NEWEST))
    low, high = 1, edge - 1
    for lead in found:
        if low <= high and lead.quick is not None:
            rows = lead.quick.subquery()
            first, last = tx.all(select(func.min(rows.c.row), func.max(rows.c.row)))[0]
            low, high = max(low, first or 0), min(high, last or 0)
    yield query.where(ROWID.between(low, high))
