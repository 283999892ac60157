"""What the team server reads. Nothing cached from another server passes through here."""

import json
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any, get_args

from sqlalchemy import ColumnElement, and_, bindparam, func, or_, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import silently
from veri_desktop.domain.reviews import Review, Score
from veri_desktop.domain.selection import ScoreFilter, outside_ids
from veri_desktop.domain.targets import Facts, NewTarget, TargetKind
from veri_desktop.domain.wire import PackedContent, TargetView
from veri_desktop.store import browsing, queues, score_filters, score_listing
from veri_desktop.store import reviews as review_store
from veri_desktop.store import scores as score_store
from veri_desktop.store import settings as settings_store
from veri_desktop.store.database import AnyRow, Database, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.score_filters import within
from veri_desktop.store.steering import BY_KIND, FROM_SERVERS, WHEN, arrival
from veri_desktop.store.tables import (
    LOCAL,
    batches,
    contents,
    items,
    reviewers,
    reviews,
    scores,
    settings,
    targets,
)
from veri_desktop.store.targets import published

CONTENT_PER_REPLY = 32_000_000  # Characters.

_FEW = 10_000  # Rows that are quick to read in full.
_IDS = targets.c.id.in_(bindparam("ids", expanding=True))
_OURS = targets.c.connection_id == LOCAL
_SERVED = (_OURS, published(targets))
_VIEWS = select(targets, contents.c.source, contents.c.layout).outerjoin_from(targets, contents)
_VIEWS_BY_ID = Prepared(_VIEWS.where(_IDS))
_NAMES = Prepared(select(*targets.c["id", "kind", "application", "external_id"]).where(_IDS))
_SIZES = select(contents.c.target_id, func.length(contents.c.source)).where(
    contents.c.target_id.in_(bindparam("ids", expanding=True))
)


def workspace_id(tx: Transaction) -> str:
    """Tells this workspace from another that is later served at the same address."""
    tx.insert_new(settings, {"key": "workspace_id", "value": json.dumps(new_id())})
    return str(settings_store.load(tx)["workspace_id"])


def _view(row: AnyRow) -> TargetView:
    fields: dict[str, Any] = {name: getattr(row, name, None) for name in TargetView.model_fields}
    if row.connection_id != LOCAL:
        fields["preview"] = ""
    elif row.source is not None:
        fields["content"] = PackedContent(source=row.source, layout=row.layout)
    return TargetView(**fields)


def views(tx: Transaction, target_ids: Sequence[str]) -> dict[str, TargetView]:
    return {row.id: _view(row) for row in tx.all(_VIEWS_BY_ID, ids=target_ids)}


def whole(tx: Transaction, target_id: str) -> NewTarget | None:
    """As it was added, for another workspace to add. None if its content was deleted."""
    row = tx.first(_VIEWS_BY_ID, ids=[target_id])
    if row is None or row.source is None:
        return None
    content = PackedContent(source=row.source, layout=row.layout).unpacked()
    listed = (row.kind, row.application, row.preview, row.occurred_at, row.thread_id)
    facts = Facts(row.name, row.status, row.latency_ms, row.cost, row.tokens, row.metadata or "")
    return NewTarget(row.external_id, row.digest, content, *listed, facts=facts)


def references(tx: Transaction, target_ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each target's type and outside ids."""
    return {row.id: outside_ids(*row[1:]) for row in tx.all(_NAMES, ids=target_ids)}


def how_many_fit(tx: Transaction, target_ids: Sequence[str]) -> int:
    """How many of the targets, from the first, fit one reply. Never none of some."""
    characters = CONTENT_PER_REPLY
    sizes = {row[0]: row[1] for row in tx.all(_SIZES, ids=target_ids)}
    for count, target_id in enumerate(target_ids):
        characters -= sizes.get(target_id, 0)
        if characters < 0:
            return max(count, 1)
    return len(target_ids)


def reviewed_items(tx: Transaction, queue_id: str, after: str, limit: int) -> dict[str, str]:
    """Target ids by item id, in order. One whose only review was undone counts too."""
    its: ColumnElement[bool]
    if queues.counts(tx, queue_id).total <= _FEW:
        its = reviews.c.item_id.in_(select(items.c.id).where(items.c.queue_id == queue_id))
    else:  # Starting from the reviews spares a walk through the items that nobody has reached.
        its_queue = select(items.c.queue_id).where(items.c.id == reviews.c.item_id)
        its = its_queue.scalar_subquery() == queue_id
    query = select(reviews.c.item_id, func.min(reviews.c.target_id)).group_by(reviews.c.item_id)
    query = query.where(reviews.c.item_id > after, its)
    return {row[0]: row[1] for row in tx.all(query.order_by(reviews.c.item_id).limit(limit))}


def revisions_of(
    tx: Transaction, item_ids: Sequence[str]
) -> tuple[dict[str, list[Review]], dict[str, str]]:
    """As they were recorded, by item id; and their reviewers' names, by id."""
    query = review_store.REVISIONS.add_columns(reviewers.c.name).join(
        reviewers, reviewers.c.id == reviews.c.reviewer_id
    )
    rows = tx.all(query.where(reviews.c.item_id.in_(item_ids)))
    found: dict[str, list[Review]] = {}
    for row in sorted(rows, key=lambda row: row.sequence):
        found.setdefault(row.item_id, []).append(review_store.from_row(row))
    return found, {row.reviewer_id: row.name for row in rows}


def scores_outside_reviews(tx: Transaction, target_ids: Sequence[str]) -> dict[str, list[Score]]:
    theirs = (scores.c.target_id.in_(target_ids), scores.c.review_id.is_(None))
    found: dict[str, list[Score]] = {}
    for score in score_store.from_rows(tx, list(tx.all(score_store.CURRENT.where(*theirs)))):
        found.setdefault(score.target_id, []).append(score)
    return found


def score_page(
    tx: Transaction, wanted: ScoreFilter, author: str | None, after: str | None, limit: int
) -> list[Score]:
    """Newest first. With an `author`, only that person's."""
    query = score_store.CURRENT.limit(limit)
    if author:
        query = query.where(scores.c.source == "human", scores.c.author == author)
    if after:
        query = query.where(scores.c.id < after)
    if wanted.deployment_id and not tx.is_sqlite:  # So that it can start from a small one's index.
        query = query.where(BY_KIND, targets.c.kind.in_(get_args(TargetKind)))
    versions = score_filters.versions(tx, wanted, LOCAL)
    with closing(score_listing.newest(tx, query, wanted, versions)) as rows:
        return score_store.from_rows(tx, list(islice(rows, limit)))


def _its(kind: TargetKind, application: str) -> list[ColumnElement[bool]]:
    called = score_filters.applications_called(application)
    return [targets.c.kind == kind, targets.c.application.in_(called)]


def trace_page(
    database: Database, wanted: TraceFilter, *, offset: int, limit: int
) -> tuple[list[tuple[TargetView, datetime]], int]:
    """An application's traces in a period, last to arrive first, and how many there are in all."""
    with database.read() as tx:
        total, columns = _count(tx, wanted), select(targets.c.id, WHEN).where(_OURS)
        if (wanted.since or wanted.until) and not tx.is_sqlite and total <= _FEW:
            # Planned for its first rows alone, it would walk all that arrived since the period.
            tx.run(select(func.set_config("cursor_tuple_fraction", "1", True)))
            columns = columns.where(or_(*_in_period(wanted)))
        # Knowing where the matches end spares a search for more.
        end = min(offset + limit, total) if offset < total else 0
        with closing(browsing.matches(database, tx, wanted, columns, None, silently)) as matches:
            rows = list(islice(matches, min(offset, end), end))
        found = views(tx, [row.id for row in rows])
    return [(found[target_id], when) for target_id, when in rows], total


def _in_period(wanted: TraceFilter) -> tuple[ColumnElement[bool], ...]:
    """In the two forms that the index of times serves: by its own time, or else by its arrival."""
    occurred, created = targets.c["occurred_at", "created_at"]
    return (
        and_(*within(occurred, wanted.since, wanted.until)),
        and_(occurred.is_(None), *within(created, wanted.since, wanted.until)),
    )


def _count(tx: Transaction, wanted: TraceFilter) -> int:
    application, period = wanted.application or "", (wanted.since, wanted.until)
    if not any(period):
        return browsing.total(tx, "trace", application)
    count = select(func.count()).where(*_its("trace", application))
    every = map(count.where, _in_period(wanted))
    # Counting all from the index, less those that are not served, spares a look at each row.
    hidden = targets.c.batch_id.in_(select(batches.c.id))
    unserved = (count.where(which, *within(WHEN, *period)) for which in (hidden, FROM_SERVERS))
    return int(sum(map(tx.scalar, every)) - sum(map(tx.scalar, unserved)))


def trace(tx: Transaction, application: str, trace_id: str) -> tuple[TargetView, datetime]:
    """`trace_id` is ours, or the trace's request id."""
    for column in (targets.c.id, targets.c.external_id):
        query = _VIEWS.where(column == trace_id, *_its("trace", application), *_SERVED)
        if row := tx.first(query.order_by(targets.c.id.desc())):
            return _view(row), row.occurred_at or row.created_at
    raise NotFound("This deployment has no such trace.")


def experiment_items(
    tx: Transaction, experiment_id: str, after: str | None, limit: int
) -> list[TargetView]:
    """In the order they arrived. `after` is the outside id of one of them."""
    order = arrival(tx)
    query = select(targets.c.id).where(*_its("experiment_item", experiment_id), *_SERVED)
    listed = query.where(BY_KIND).order_by(order)
    if not tx.first(listed.limit(1)):
        raise NotFound("There is no such experiment.")
    if after:
        namesakes = query.with_only_columns(order).where(targets.c.external_id == after)
        if (last := max(tx.run(namesakes).scalars(), default=None)) is None:
            raise NotFound("This experiment has no such item.")
        listed = listed.where(order > last)
    ids = tx.run(listed.limit(limit)).scalars().all()
    found = views(tx, ids)
    return [found[target_id] for target_id in ids]
