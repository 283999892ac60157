"""Reservations. An expired hold counts for nothing, so nobody has to clear it."""

from datetime import datetime, timedelta

from sqlalchemy import Integer, bindparam, exists, func, select

from veri_desktop.domain.queues import Item, Queue
from veri_desktop.store import items as item_store
from veri_desktop.store import queues
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import holds, items, reviewers, reviews

_ME = bindparam("reviewer", type_=holds.c.reviewer_id.type)
_BY_OTHERS = (holds.c.reviewer_id != _ME) & (holds.c.expires_at > bindparam("now"))
_OTHER_HOLDS = select(func.count()).where(holds.c.item_id == items.c.id, _BY_OTHERS)
_AVAILABLE = select(items.c.id, items.c.position).where(
    item_store.IN_QUEUE,
    items.c.state == "open",
    items.c.finishers + _OTHER_HOLDS.scalar_subquery() < bindparam("slots", type_=Integer),
    ~exists().where(
        reviews.c.item_id == items.c.id,
        reviews.c.reviewer_id == _ME,
        reviews.c.outcome != "retracted",
    ),
)
_NEXT = _AVAILABLE.where(items.c.position > bindparam("after")).order_by(items.c.position).limit(1)
_LOCK_NEXT = _NEXT.with_for_update(skip_locked=True, key_share=True, of=items)
_STILL_AVAILABLE = _AVAILABLE.where(items.c.id == bindparam("item"))
_LOCK = select(items.c.id).where(items.c.id == bindparam("item")).with_for_update(key_share=True)
_MINE = (holds.c.item_id == bindparam("item")) & (holds.c.reviewer_id == _ME)
_RELEASE = holds.delete().where(_MINE)
_RELEASE_ALL = holds.delete().where(
    holds.c.queue_id == bindparam("queue"), holds.c.reviewer_id == _ME
)
_RENEW = (
    holds.update()
    .where(_MINE, holds.c.expires_at > bindparam("now"), holds.c.expires_at < bindparam("until"))
    .values(expires_at=bindparam("until"))
)
_OTHER_HOLDERS = (
    select(reviewers.c.name)
    .join_from(holds, reviewers)
    .where(holds.c.item_id == bindparam("item"), _BY_OTHERS)
)


def peek_next(tx: Transaction, queue: Queue, reviewer_id: str, *, after: int = 0) -> Item | None:
    """The item that `reserve_next` would give now."""
    row = tx.first(_NEXT, after=after, **_asking(tx, queue, reviewer_id))
    return item_store.get(tx, queue.id, row.id) if row else None


def reserve_next(tx: Transaction, queue: Queue, reviewer_id: str, *, after: int = 0) -> Item | None:
    """Holds the first item past position `after` with a slot for this reviewer, who may have it."""
    queues.check_open(queue)
    while row := tx.first(_LOCK_NEXT, after=after, **_asking(tx, queue, reviewer_id)):
        if _take(tx, queue, row.id, reviewer_id):
            return item_store.get(tx, queue.id, row.id)
        after = row.position
    return None


def reserve(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> bool:
    """Holds one particular item, if it has a slot for this reviewer."""
    queues.check_open(queue)
    tx.run(_LOCK, item=item_id)
    return _take(tx, queue, item_id, reviewer_id)


def _take(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> bool:
    # On PostgreSQL, only a statement that starts after the lock sees its last holder's commit.
    if not tx.first(_STILL_AVAILABLE, item=item_id, **_asking(tx, queue, reviewer_id)):
        return False
    until = _expiry(tx, queue)
    tx.upsert(holds, item_id=item_id, reviewer_id=reviewer_id, queue_id=queue.id, expires_at=until)
    return True


def _asking(tx: Transaction, queue: Queue, reviewer_id: str) -> dict[str, object]:
    slots = queue.settings.reviews_per_item
    return {"queue": queue.id, "reviewer": reviewer_id, "slots": slots, "now": tx.now}


def _expiry(tx: Transaction, queue: Queue) -> datetime:
    return tx.now + timedelta(minutes=queue.settings.reservation_minutes)


def renew(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> None:
    """Extends a hold that has not expired."""
    tx.run(_RENEW, item=item_id, reviewer=reviewer_id, now=tx.now, until=_expiry(tx, queue))


def release(tx: Transaction, item_id: str, reviewer_id: str) -> None:
    tx.run(_RELEASE, item=item_id, reviewer=reviewer_id)


def release_all(tx: Transaction, queue_id: str, reviewer_id: str) -> None:
    tx.run(_RELEASE_ALL, queue=queue_id, reviewer=reviewer_id)


def other_holders(tx: Transaction, item_id: str, reviewer_id: str) -> list[str]:
    return list(tx.run(_OTHER_HOLDERS, item=item_id, reviewer=reviewer_id, now=tx.now).scalars())
