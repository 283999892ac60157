"""Lists targets by filter and search, the most recently added first."""

import json
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Select, exists, func, select

from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.fields import metadata_line
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.selection import TargetRef
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.text_search import Query, searchable
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.store import names, narrowing, score_filters, search, selection
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import AnyRow, Database, Transaction
from veri_desktop.store.score_filters import within
from veri_desktop.store.steering import BY_KIND, FROM_SERVERS, ROWID, WHEN, arrival, unindexed
from veri_desktop.store.tables import LOCAL, batches, score_configs, scores, targets

AnySelect = Select[*tuple[Any, ...]]

_FIRST_CANDIDATES = 500
_FEW_TO_READ = 500  # Records that take less time to read than the word index takes to rule out.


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
    counts: Counter[str] = Counter()
    for kind in get_args(TargetKind):
        counts += _by_application(tx, kind)
    return dict(sorted(counts.items()))


def total(tx: Transaction, kind: TargetKind, application: str) -> int:
    """How many the application has, leaving out those that were copied from servers."""
    its = targets.c.application.in_(score_filters.applications_called(application))
    copies = select(func.count()).where(FROM_SERVERS, targets.c.kind == kind, its)
    return _by_application(tx, kind, its).total() - int(tx.scalar(copies))


def _by_application(tx: Transaction, kind: TargetKind, *where: ColumnElement[bool]) -> Counter[str]:
    """Counting all from the index, less the hidden, spares a look at each one's row."""
    counts = select(targets.c.application, func.count()).where(targets.c.kind == kind, *where)
    counts = counts.group_by(targets.c.application)
    hidden = counts.where(targets.c.batch_id.in_(select(batches.c.id)))
    shown, unseen = (
        Counter({row[0]: row[1] for row in tx.all(q)}) for q in (counts.where(BY_KIND), hidden)
    )
    return shown - unseen


def matches(
    database: Database,
    tx: Transaction,
    wanted: TraceFilter,
    columns: AnySelect,
    after: str | None,
    report: Report,
) -> Generator[AnyRow]:
    """Rows of `columns`, which must include `targets.c.id`, fetched as they are asked for."""
    text = Query(wanted.search)
    looked_at = 0
    for part in _parts(database, tx, wanted, columns, after):
        with tx.run(part.execution_options(stream_results=True)) as rows:
            for row in rows:
                if (looked_at := looked_at + 1) % 1000 == 0:
                    report(Progress(0, f"Looked at {counted(looked_at, 'record')}"))
                if not text.terms or _holds(tx, row.id, text):
                    yield row


def _parts(
    database: Database, tx: Transaction, wanted: TraceFilter, columns: AnySelect, after: str | None
) -> Iterable[AnySelect]:
    """Queries that, one after another, give all that fits the filter apart from its search."""
    order, below, versions = arrival(tx), None, None
    query = columns.where(*_conditions(tx, wanted)).order_by(order.desc())
    if wanted.score:
        config = wanted.score.evaluator
        owner = names.find(tx, score_configs, config.partition("@")[0]) if config else None
        connection_id = owner.connection_id if owner else LOCAL
        versions = score_filters.versions(tx, wanted.score, connection_id)
        scored = score_filters.conditions(wanted.score, versions, connection_id, per_target=True)
        query = query.where(exists().where(scores.c.target_id == targets.c.id, *scored))
    if after is not None:
        below = tx.scalar(select(order).where(targets.c.id == after))
        if below is None:
            raise NotFound(
                f"There is no target with the id “{shortened(after, 120)}” to go on from."
            )
    # Given two upper bounds on row numbers, SQLite may walk down from the higher.
    bounded = query if below is None else query.where(order < below)
    if not tx.is_sqlite:
        return [bounded]
    query = query if below is None else query.where(unindexed(order) < below)
    words, leads = Query(wanted.search).words(), narrowing.leads(tx, wanted, versions)
    few = narrowing.few_rows(tx, leads)
    if few is not None and (not words or len(few) <= _FEW_TO_READ):
        return [query.where(narrowing.among(json.dumps(few)))]
    if words:
        return _by_words(database, tx, bounded, words, below)
    return narrowing.in_parts(tx, query, leads, below)


def _holds(tx: Transaction, target_id: str, text: Query) -> bool:
    target = target_store.get(tx, target_id)
    return bool(target.content and text.matches(searchable(target.external_id, target.content)))


def _by_words(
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
            yield query.where(narrowing.among(rows))
            highest, limit = lowest - 1, min(limit * 16, 200_000)


def _conditions(tx: Transaction, wanted: TraceFilter) -> list[ColumnElement[bool]]:
    """Those on the target's own row."""
    # SQLite would sort all that these two indexes give, however many.
    latency, cost = (unindexed(c) if tx.is_sqlite else c for c in targets.c["latency_ms", "cost"])
    where = [
        *within(WHEN, wanted.since, wanted.until),
        *within(latency, wanted.min_latency_ms, wanted.max_latency_ms),
        *within(cost, wanted.min_cost, wanted.max_cost),
    ]
    if wanted.status is not None:
        where.append(targets.c.status == wanted.status)
    if wanted.application is not None:
        called = score_filters.applications_called(wanted.application)
        where.append(targets.c.application.in_(called))
    if wanted.name:
        where.append(targets.c.name.icontains(wanted.name, autoescape=True))
    for key, value in wanted.metadata.items():
        where.append(targets.c.metadata.contains(metadata_line(key, value), autoescape=True))
    return [*where, targets.c.kind.in_(wanted.kinds), target_store.published(targets)]
