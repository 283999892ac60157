"""Lists targets by filter and search, the most recently added first."""

import json
import operator
from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, select

from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.fields import metadata_line
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.selection import TargetRef
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.text_search import Query, searchable
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.store import names, search, selection
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import AnyRow, Database, Transaction
from veri_desktop.store.search import ROWID
from veri_desktop.store.tables import LOCAL, score_configs, scores, targets

AnySelect = Select[*tuple[Any, ...]]

WHEN = func.coalesce(targets.c.occurred_at, targets.c.created_at)
_FIRST_CANDIDATES = 500


class TraceRow(NamedTuple):
    id: str  # The target's, for `targets.get` and for `after`.
    external_id: str
    kind: TargetKind
    application: str
    time: datetime
    name: str | None
    status: str | None
    latency_ms: float | None
    cost: float | None
    tokens: int | None
    thread_id: str | None
    preview: str


_ROWS = select(*(WHEN if name == "time" else targets.c[name] for name in TraceRow._fields))


def page(
    database: Database,
    wanted: TraceFilter,
    after: str | None = None,
    limit: int = 100,
    report: Report = silently,
) -> list[TraceRow]:
    """`after` is the id of the previous page's last row. A short page is the last.

    A search is slow while `search.backlog` is large: run `search.update_index` first.
    """
    with (
        database.read() as tx,
        closing(matches(database, tx, wanted, _ROWS, after, report)) as rows,
    ):
        return [TraceRow(*row) for row in islice(rows, limit)]


def count(database: Database, wanted: TraceFilter, report: Report = silently) -> int:
    """With a search, this reads every match, so it is bulk work."""
    with database.read() as tx:
        if not Query(wanted.search).terms:
            return int(tx.scalar(select(func.count()).where(*_conditions(tx, wanted))))
        return sum(1 for _ in matches(database, tx, wanted, select(targets.c.id), None, report))


def find(tx: Transaction, reference: str, application: str | None = None) -> str:
    """The target id of the trace with that request id, or of any target with that id of ours."""
    ways = [
        TargetRef.checked(target_id=reference),
        TargetRef.checked(request_id=reference, deployment_id=application),
    ]
    for target_id in filter(None, selection.resolve(tx, ways)):
        return target_id
    raise NotFound(f"There is no trace with the id “{shortened(reference, 120)}”.")


def applications(tx: Transaction) -> dict[str, int]:
    """How many targets each has. "" stands for those that have no application."""
    query = select(targets.c.application, func.count()).where(target_store.published(targets))
    rows = tx.all(query.group_by(targets.c.application).order_by(targets.c.application))
    return {row[0]: row[1] for row in rows}


def matches(
    database: Database,
    tx: Transaction,
    wanted: TraceFilter,
    columns: AnySelect,
    after: str | None,
    report: Report,
) -> Generator[AnyRow]:
    """Rows of `columns`, which must include `targets.c.id`, fetched as they are asked for."""
    order: ColumnElement[Any] = ROWID if database.is_sqlite else targets.c.id
    query = columns.where(*_conditions(tx, wanted)).order_by(order.desc())
    highest = None
    if after is not None:
        highest = tx.scalar(select(order).where(targets.c.id == after))
        query = query.where(order < highest)
    text = Query(wanted.search)
    words = text.words() if database.is_sqlite else []
    looked_at = 0
    for part in _narrowed(database, tx, query, words, highest) if words else [query]:
        with tx.run(part.execution_options(stream_results=True)) as rows:
            for row in rows:
                if (looked_at := looked_at + 1) % 1000 == 0:
                    report(Progress(0, f"Looked at {counted(looked_at, 'record')}"))
                if not text.terms or _holds(tx, row.id, text):
                    yield row


def _holds(tx: Transaction, target_id: str, text: Query) -> bool:
    target = target_store.get(tx, target_id)
    return bool(target.content and text.matches(searchable(target.external_id, target.content)))


def _narrowed(
    database: Database,
    tx: Transaction,
    query: AnySelect,
    words: list[tuple[str, bool]],
    highest: int | None,
) -> Iterator[AnySelect]:
    """The query in parts: rows that the index lacks, then ever longer runs of its candidates."""
    with search.opened(database) as index:
        reach = index.reach(tx)
        yield query.where(reach.last_row < ROWID)
        changed = search.changed_rows(tx, reach)
        highest, limit = min(highest or reach.last_row, reach.last_row), _FIRST_CANDIDATES
        while highest > 0:
            rows, lowest = index.rows(words, highest, limit)
            if stale := [row for row in changed if lowest <= row <= highest]:
                rows = json.dumps(json.loads(rows) + stale)
            listed = func.json_each(rows).table_valued("value")
            yield query.where(ROWID.in_(select(listed.c.value)))
            highest, limit = lowest - 1, min(limit * 16, 200_000)


def _conditions(tx: Transaction, wanted: TraceFilter) -> list[ColumnElement[bool]]:
    comparisons: tuple[tuple[Any, Any, Any], ...] = (
        (targets.c.status, operator.eq, wanted.status),
        (WHEN, operator.ge, wanted.since),
        (WHEN, operator.le, wanted.until),
        (targets.c.latency_ms, operator.ge, wanted.min_latency_ms),
        (targets.c.latency_ms, operator.le, wanted.max_latency_ms),
        (targets.c.cost, operator.ge, wanted.min_cost),
        (targets.c.cost, operator.le, wanted.max_cost),
    )
    where = [compare(column, value) for column, compare, value in comparisons if value is not None]
    if wanted.application is not None:
        where.append(targets.c.application.in_(selection.applications_called(wanted.application)))
    if wanted.name:
        where.append(targets.c.name.icontains(wanted.name, autoescape=True))
    for key, value in wanted.metadata.items():
        where.append(targets.c.metadata.contains(metadata_line(key, value), autoescape=True))
    if wanted.score:
        config = wanted.score.evaluator
        owner = names.find(tx, score_configs, config.partition("@")[0]) if config else None
        scored = selection.score_conditions(
            tx, wanted.score, owner.connection_id if owner else LOCAL, per_target=True
        )
        where.append(exists().where(scores.c.target_id == targets.c.id, *scored))
    return [*where, targets.c.kind.in_(wanted.kinds), target_store.published(targets)]
