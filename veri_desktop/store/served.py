"""What the team server reads. Nothing cached from another server passes through here."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.reviews import Review, Score
from veri_desktop.domain.selection import ScoreFilter, outside_ids
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wire import PackedContent, TargetView
from veri_desktop.store import reviews as review_store
from veri_desktop.store import scores as score_store
from veri_desktop.store import selection
from veri_desktop.store import settings as settings_store
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.items import AMONG
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import (
    LOCAL,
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

_IDS = targets.c.id.in_(bindparam("ids", expanding=True))
_OURS = targets.c.connection_id == LOCAL
_VIEWS = select(targets, contents.c.source, contents.c.layout).outerjoin_from(targets, contents)
_VIEWS_BY_ID = Prepared(_VIEWS.where(_IDS))
_NAMES = Prepared(select(*targets.c["id", "kind", "application", "external_id"]).where(_IDS))
_SIZES = select(contents.c.target_id, func.length(contents.c.source)).where(
    contents.c.target_id.in_(bindparam("ids", expanding=True))
)
_FINISHERS = select(items.c.id, items.c.finishers).where(AMONG)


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


def finishers(tx: Transaction, queue_id: str, item_ids: Sequence[str]) -> dict[str, int]:
    return {row.id: row.finishers for row in tx.all(_FINISHERS, queue=queue_id, ids=item_ids)}


def reviewed_items(tx: Transaction, queue_id: str, after: str, limit: int) -> dict[str, str]:
    """Target ids by item id, in order. One whose only review was undone counts too."""
    # Starting from the reviews spares a walk through the items that nobody has reached.
    its_queue = select(items.c.queue_id).where(items.c.id == reviews.c.item_id).scalar_subquery()
    query = select(reviews.c.item_id, func.min(reviews.c.target_id)).group_by(reviews.c.item_id)
    query = query.where(reviews.c.item_id > after, its_queue == queue_id)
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
    query = score_store.CURRENT.join(targets, targets.c.id == scores.c.target_id)
    query = query.where(*selection.score_conditions(tx, wanted))
    if author:
        query = query.where(scores.c.source == "human", scores.c.author == author)
    if after:
        query = query.where(scores.c.id < after)
    return score_store.from_rows(tx, list(tx.all(query.order_by(scores.c.id.desc()).limit(limit))))


def _within(kind: TargetKind, application: str) -> list[ColumnElement[bool]]:
    its = targets.c.application.in_(selection.applications_called(application))
    return [_OURS, targets.c.kind == kind, its, published(targets)]


def trace_page(
    tx: Transaction,
    application: str,
    period: tuple[datetime | None, datetime | None],
    *,
    offset: int,
    limit: int,
) -> tuple[list[tuple[TargetView, datetime]], int]:
    """Traces with their times, last to arrive first, and how many there are in all."""
    where = _within("trace", application)
    moment = func.coalesce(targets.c.occurred_at, targets.c.created_at)
    since, until = period
    where += [moment >= since] if since else []
    where += [moment <= until] if until else []
    query = select(targets.c.id, moment).where(*where).order_by(targets.c.id.desc())
    rows = tx.all(query.offset(offset).limit(limit))
    found = views(tx, [row.id for row in rows])
    total = tx.scalar(select(func.count()).select_from(targets).where(*where))
    return [(found[target_id], when) for target_id, when in rows], total


def trace(tx: Transaction, application: str, trace_id: str) -> tuple[TargetView, datetime]:
    """`trace_id` is ours, or the trace's request id."""
    for column in (targets.c.id, targets.c.external_id):
        query = _VIEWS.where(column == trace_id, *_within("trace", application))
        if row := tx.first(query.order_by(targets.c.id.desc())):
            return _view(row), row.occurred_at or row.created_at
    raise NotFound("This deployment has no such trace.")


def experiment_items(
    tx: Transaction, experiment_id: str, after: str | None, limit: int
) -> list[TargetView]:
    """In the order they arrived. `after` is the outside id of one of them."""
    query = select(targets.c.id).where(*_within("experiment_item", experiment_id))
    if not tx.first(query.limit(1)):
        raise NotFound("There is no such experiment.")
    if after:
        last = tx.scalar(query.where(targets.c.external_id == after).order_by(targets.c.id.desc()))
        if last is None:
            raise NotFound("This experiment has no such item.")
        query = query.where(targets.c.id > last)
    ids = tx.run(query.order_by(targets.c.id).limit(limit)).scalars().all()
    found = views(tx, ids)
    return [found[target_id] for target_id in ids]
