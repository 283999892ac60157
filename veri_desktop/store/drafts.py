"""Each reviewer's unfinished answers, and the item they left off on."""

import json
from dataclasses import fields

from sqlalchemy import bindparam, select

from veri_desktop.domain.reviews import Draft, Review
from veri_desktop.store import reviews as review_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.steering import unindexed
from veri_desktop.store.tables import bookmarks, drafts, items, reviews

_MINE = (drafts.c.item_id == bindparam("item")) & (drafts.c.reviewer_id == bindparam("reviewer"))
_LOAD = Prepared(select(drafts.c.body).where(_MINE))
_DISCARD = Prepared(drafts.delete().where(_MINE))


def load(tx: Transaction, item_id: str, reviewer_id: str) -> Draft | None:
    body = tx.scalar(_LOAD, item=item_id, reviewer=reviewer_id)
    return None if body is None else Draft(**json.loads(body))


def save(tx: Transaction, item_id: str, reviewer_id: str, draft: Draft) -> None:
    body = json.dumps({field.name: getattr(draft, field.name) for field in fields(draft)})
    tx.upsert(drafts, item_id=item_id, reviewer_id=reviewer_id, body=body)


def discard(tx: Transaction, item_id: str, reviewer_id: str) -> None:
    tx.change(_DISCARD, item=item_id, reviewer=reviewer_id)


def on_completed(
    tx: Transaction, queue_id: str, reviewer_id: str
) -> list[tuple[int, Draft, Review]]:
    """This person's drafts on items that they have completed, by position, with each review."""
    its_draft = (drafts.c.item_id == reviews.c.item_id) & (drafts.c.reviewer_id == reviewer_id)
    query = (
        review_store.STANDING.add_columns(items.c.position, drafts.c.body)
        .join(items, items.c.id == reviews.c.item_id)
        .join(drafts, its_draft)
        .where(reviews.c.item_id.in_(select(drafts.c.item_id).correlate(None)))
        .where(reviews.c.reviewer_id == reviewer_id, reviews.c.outcome == "completed")
        .where(unindexed(items.c.queue_id) == queue_id)
    )
    return [
        (row.position, Draft(**json.loads(row.body)), review_store.from_row(row))
        for row in tx.all(query.order_by(items.c.position))
    ]


def bookmark(tx: Transaction, queue_id: str, reviewer_id: str) -> int | None:
    mine = (bookmarks.c.queue_id == queue_id) & (bookmarks.c.reviewer_id == reviewer_id)
    position: int | None = tx.scalar(select(bookmarks.c.position).where(mine))
    return position


def set_bookmark(tx: Transaction, queue_id: str, reviewer_id: str, position: int) -> None:
    tx.upsert(bookmarks, queue_id=queue_id, reviewer_id=reviewer_id, position=position)
