"""A queue's items with everything that was said about them, for exports and packs."""

from collections.abc import Generator
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from veri_desktop.domain.queues import ItemStatus
from veri_desktop.domain.reviews import Comment, Review, Score
from veri_desktop.domain.targets import Target
from veri_desktop.store import comments as comment_store
from veri_desktop.store import reviews as review_store
from veri_desktop.store import scores as score_store
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.items import IN_QUEUE, STATUS
from veri_desktop.store.tables import (
    comments,
    items,
    reviewers,
    reviews,
    revisions,
    scores,
    targets,
)

_PAGE = 500
# Not with `IN_QUEUE`: given two upper bounds, SQLite may walk on to the higher.
_IN_PAGE = (items.c.queue_id == bindparam("queue")) & items.c.position.between(
    bindparam("first"), bindparam("last")
)
_ITEMS = (
    target_store.WITH_CONTENT.add_columns(items.c.id, STATUS)
    .join(items, items.c.target_id == targets.c.id)
    .where(_IN_PAGE)
    .order_by(items.c.position)
)
_NAMED_REVIEWS = review_store.STANDING.add_columns(reviewers.c.name).join(
    reviewers, reviewers.c.id == reviews.c.reviewer_id
)
_REVIEWS = (
    _NAMED_REVIEWS.join(items, items.c.id == reviews.c.item_id)
    .where(_IN_PAGE)
    .order_by(reviews.c.id)
)
_TARGETS_IN_PAGE = select(items.c.target_id).where(_IN_PAGE)
_OUTSIDE_REVIEWS = scores.c.review_id.is_(None)
_SCORES = score_store.CURRENT.where(
    scores.c.target_id.in_(_TARGETS_IN_PAGE), _OUTSIDE_REVIEWS
).order_by(scores.c.id)
_COMMENTS = comment_store.EVERY.where(comments.c.target_id.in_(_TARGETS_IN_PAGE))


class Result(NamedTuple):
    item_id: str
    status: ItemStatus
    target: Target
    reviews: list[tuple[str, Review]]  # Each reviewer's name and latest revision.
    scores: list[Score]  # Those that belong to no review: imported, or a judge's.
    comments: list[Comment]


def of_queue(tx: Transaction, queue_id: str) -> Generator[Result]:
    """Every item in order, holding one item's content at a time."""
    size = tx.scalar(select(func.max(items.c.position)).where(IN_QUEUE), queue=queue_id) or 0
    for first in range(1, size + 1, _PAGE):
        page = {"queue": queue_id, "first": first, "last": min(first + _PAGE - 1, size)}
        reviewed: dict[str, list[tuple[str, Review]]] = {}
        for row in tx.all(_REVIEWS, **page):
            reviewed.setdefault(row.item_id, []).append((row.name, review_store.from_row(row)))
        scored = score_store.by_target(tx, tx.all(_SCORES, **page))
        said = comment_store.by_target(tx.all(_COMMENTS, **page))
        with tx.run(_ITEMS, now=tx.now, **page) as rows:
            for row in rows:
                target, (item_id, status) = target_store.from_row(row), row[-2:]
                yield Result(
                    item_id,
                    status,
                    target,
                    reviewed.get(item_id, []),
                    scored.get(target.id, []),
                    said.get(target.id, []),
                )


def reviews_of(tx: Transaction, target_id: str) -> list[tuple[str, Review]]:
    """Its completed reviews in any queue, oldest first, each with its reviewer's name."""
    query = _NAMED_REVIEWS.where(reviews.c.target_id == target_id, reviews.c.outcome == "completed")
    rows = tx.all(query.order_by(revisions.c.completed_at, revisions.c.sequence))
    return [(row.name, review_store.from_row(row)) for row in rows]


def other_score_columns(tx: Transaction, queue_id: str) -> list[Score]:
    """One example of each config version, source and author among `Result.scores`."""
    examples = (
        select(func.min(scores.c.id))
        .join_from(items, scores, scores.c.target_id == items.c.target_id)
        .where(IN_QUEUE, _OUTSIDE_REVIEWS, target_store.published(scores))
        .group_by(scores.c.version_id, scores.c.source, scores.c.author)
    )
    ids = tx.run(examples, queue=queue_id).scalars().all()
    query = score_store.CURRENT.where(scores.c.id.in_(ids)).order_by(scores.c.id)
    return score_store.from_rows(tx, tx.all(query))
