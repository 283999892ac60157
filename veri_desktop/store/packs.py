"""What a workspace remembers of the review packs it has opened, and the answers it sends back."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import select

from veri_desktop.domain.reviews import Review, Reviewer
from veri_desktop.store import reviewers as reviewer_store
from veri_desktop.store import reviews as review_store
from veri_desktop.store import settings
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import (
    comments,
    items,
    queues,
    reviewers,
    reviews,
    revisions,
    targets,
)

# A target from a pack has this, and its item's id where the pack was made, as its digest.
DIGEST_PREFIX = "pack:"
_SETTING = "packs"


class Origin(NamedTuple):
    queue_id: str
    queue_name: str
    versions: dict[str, str]  # The origin's config version ids, by ours.


def origins(tx: Transaction) -> dict[str, Origin]:
    """By the id of each queue here that came from a pack."""
    known = settings.load(tx).get(_SETTING, {})
    alive = select(queues.c.id).where(queues.c.id.in_(known), queues.c.deleted_at.is_(None))
    return {queue_id: Origin(*known[queue_id]) for queue_id in tx.run(alive).scalars()}


def remember(tx: Transaction, queue_id: str, origin: Origin) -> None:
    settings.save(tx, _SETTING, origins(tx) | {queue_id: origin})


def welcome(tx: Transaction, reviewer: Reviewer) -> None:
    """Adds a pack's reviewer under their own id. A name that is known here stays as it is."""
    tx.insert_new(reviewers, {"id": reviewer.id, "name": reviewer.name})


def answers(tx: Transaction, queue_id: str) -> Iterator[tuple[Reviewer, Review]]:
    """Each review's latest revision, undone ones too, with its `item_id` at the origin."""
    query = (
        review_store.REVISIONS.add_columns(targets.c.digest, reviewers.c.name)
        .join(targets, targets.c.id == reviews.c.target_id)
        .join(reviewers, reviewers.c.id == reviews.c.reviewer_id)
        .where(revisions.c.queue_id == queue_id, revisions.c.revision == reviews.c.revision)
        .where(targets.c.digest.startswith(DIGEST_PREFIX))
        .order_by(revisions.c.sequence)
    )
    for row in tx.run(query):
        item_id = row.digest.removeprefix(DIGEST_PREFIX)
        yield (
            Reviewer(row.reviewer_id, row.name),
            replace(review_store.from_row(row), item_id=item_id),
        )


def remarks(tx: Transaction, queue_id: str) -> Iterator[tuple[Reviewer, str, str, str]]:
    """Each comment's author, id, item id at the origin, and text."""
    query = (
        select(comments.c.author_id, comments.c.id, targets.c.digest, comments.c.body)
        .join_from(comments, targets)
        .join(items, items.c.target_id == targets.c.id)
        .where(items.c.queue_id == queue_id, targets.c.digest.startswith(DIGEST_PREFIX))
        .order_by(comments.c.id)
    )
    for author_id, comment_id, digest, body in tx.all(query):
        author = reviewer_store.get(tx, author_id)
        yield author, comment_id, digest.removeprefix(DIGEST_PREFIX), body
