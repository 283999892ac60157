"""Reservations. An expired hold counts for nothing, so nobody has to clear it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Integer, bindparam, exists, func, select

from veri_desktop.domain.queues import Item, Queue
from veri_desktop.store import items as item_store
from veri_desktop.store import queues
from veri_desktop.store.database import Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import holds, items, reviewers, reviews, revisions

_FRONT = 100  # How many of the oldest open items `reserve_nearby` looks at first.

_ME = bindparam("reviewer", type_=holds.c.reviewer_id.type)
_BY_OTHERS = (holds.c.reviewer_id != _ME) & (holds.c.expires_at > bindparam("now"))
_OTHER_HOLDS = (
    select(func.count()).where(holds.c.item_id == items.c.id, _BY_OTHERS).correlate(items)
)
_MY_HOLD = (holds.c.item_id == items.c.id) & (holds.c.reviewer_id == _ME)
_I_HOLD = exists().where(_MY_HOLD, holds.c.expires_at > bindparam("now"))
_HAS_MY_SLOT = (
    items.c.finishers + _OTHER_HOLDS.scalar_subquery() < bindparam("slots", type_=Integer),
    ~exists().where(
        reviews.c.item_id == items.c.id,
        reviews.c.reviewer_id == _ME,
        reviews.c.outcome != "retracted",
    ),
)
_PLACES = select(items.c.id, items.c.position)
_OPEN_ITEMS = item_store.in_state(_PLACES, "open")
_IN_ORDER = _OPEN_ITEMS.where(*_HAS_MY_SLOT)
# What this person has taken away on a laptop is not offered to them again here.
_NOT_AWAY = ~_I_HOLD.where(holds.c.checkout_id.is_not(None))
_NEXT = Prepared(_IN_ORDER.where(_NOT_AWAY).limit(1))
_LOCK_NEXT = Prepared(_NEXT.statement.with_for_update(skip_locked=True, key_share=True, of=items))
_IN_FRONT = _OPEN_ITEMS.with_only_columns(items.c.id).limit(_FRONT).correlate(None)
_LOCK_IN_FRONT = Prepared(
    _PLACES.where(items.c.id.in_(_IN_FRONT), *_HAS_MY_SLOT, _NOT_AWAY)
    .order_by(items.c.position)
    .limit(1)
    .with_for_update(skip_locked=True, key_share=True, of=items)
)
_LAST_FINISHED = Prepared(
    select(reviews.c.item_id)
    .join_from(revisions, reviews)
    .where(revisions.c.queue_id == bindparam("queue"), revisions.c.reviewer_id == _ME)
    .where(revisions.c.undoable == True)  # noqa: E712 (SQLite uses the index only for a comparison)
    .order_by(revisions.c.sequence.desc())
    .limit(1)
)
_LOCK_MORE = (
    _IN_ORDER.where(~_I_HOLD)
    .limit(bindparam("count", type_=Integer))
    .with_for_update(skip_locked=True, key_share=True, of=items)
)
_STILL_AVAILABLE = Prepared(
    select(items.c.id, holds.c.expires_at, holds.c.checkout_id)
    .outerjoin_from(items, holds, _MY_HOLD)
    .where(item_store.AMONG, items.c.state == "open", *_HAS_MY_SLOT)
)
_MINE = (holds.c.item_id == bindparam("item")) & (holds.c.reviewer_id == _ME)
_MINE_IN_QUEUE = (holds.c.queue_id == bindparam("queue")) & (holds.c.reviewer_id == _ME)
_EXPIRY = Prepared(select(holds.c.expires_at).where(_MINE))
_RELEASE = Prepared(holds.delete().where(_MINE))
_RELEASE_ALL = Prepared(holds.delete().where(_MINE_IN_QUEUE, holds.c.checkout_id.is_(None)))
_RENEW = Prepared(
    holds.update()
    .where(_MINE, holds.c.expires_at > bindparam("now"), holds.c.expires_at < bindparam("until"))
    .values(expires_at=bindparam("until"))
)
_OTHER_HOLDERS = Prepared(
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
    return _reserve_first(tx, queue, reviewer_id, _LOCK_NEXT, after)


def reserve_nearby(tx: Transaction, queue: Queue, reviewer_id: str) -> Item | None:
    """As `reserve_next`, for a caller who keeps no place in the queue.

    When the front of the queue is all checked out, or waits for second reviews, this goes on
    from the person's last item rather than walk through all of that each time.
    """
    if item := _reserve_first(tx, queue, reviewer_id, _LOCK_IN_FRONT, 0):
        return item
    last_id = tx.scalar(_LAST_FINISHED, queue=queue.id, reviewer=reviewer_id)
    if last_id:
        place = item_store.get(tx, queue.id, last_id).position
        item = reserve_next(tx, queue, reviewer_id, after=place)
    return item or reserve_next(tx, queue, reviewer_id)


def _reserve_first(
    tx: Transaction, queue: Queue, reviewer_id: str, candidates: Prepared, after: int
) -> Item | None:
    queues.check_open(queue)
    while row := tx.first(candidates, after=after, **_asking(tx, queue, reviewer_id)):
        if _take(tx, queue, [row.id], reviewer_id):
            return item_store.get(tx, queue.id, row.id)
        after = row.position
    return None


def reserve(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> bool:
    """Holds one particular item, if it has a slot for this reviewer."""
    return bool(reserve_these(tx, queue, [item_id], reviewer_id))


def reserve_these(
    tx: Transaction,
    queue: Queue,
    item_ids: Sequence[str],
    reviewer_id: str,
    *,
    minutes: int | None = None,
    checkout_id: str | None = None,
) -> dict[str, datetime]:
    """Holds those of the items that have a slot for this reviewer, and says until when."""
    queues.check_open(queue)
    item_store.lock_each(tx, queue.id, item_ids)
    return _take(tx, queue, item_ids, reviewer_id, minutes, checkout_id)


def check_out(
    tx: Transaction,
    queue: Queue,
    reviewer_id: str,
    checkout_id: str,
    count: int,
    minutes: int | None = None,
) -> dict[str, datetime]:
    """Holds up to `count` more items. The same `checkout_id` again gives the same ones first."""
    tx.lock(f"checkout {checkout_id}")
    same = select(holds.c.item_id).where(_MINE_IN_QUEUE, holds.c.checkout_id == checkout_id)
    earlier = tx.run(same.limit(count), queue=queue.id, reviewer=reviewer_id).scalars().all()
    held = reserve_these(tx, queue, earlier, reviewer_id, minutes=minutes, checkout_id=checkout_id)
    asking, after = _asking(tx, queue, reviewer_id), 0
    while len(held) < count and (
        rows := tx.all(_LOCK_MORE, after=after, count=count - len(held), **asking)
    ):
        held |= _take(tx, queue, [row.id for row in rows], reviewer_id, minutes, checkout_id)
        after = rows[-1].position
    return held


def _take(
    tx: Transaction,
    queue: Queue,
    item_ids: Sequence[str],
    reviewer_id: str,
    minutes: int | None = None,
    checkout_id: str | None = None,
) -> dict[str, datetime]:
    """Takes items that are locked. A hold never gets shorter."""
    until = _expiry(tx, queue, minutes)
    # On PostgreSQL, only a statement that starts after the lock sees its last holder's commit.
    available = tx.all(_STILL_AVAILABLE, ids=item_ids, **_asking(tx, queue, reviewer_id))
    taken = [
        {
            "item_id": item_id,
            "reviewer_id": reviewer_id,
            "queue_id": queue.id,
            "expires_at": max(until, held_until or until),
            "checkout_id": checkout_id or (batch if batch and held_until > tx.now else None),
            "item_open": True,
        }
        for item_id, held_until, batch in available
    ]
    tx.upsert_all(holds, taken)
    return {hold["item_id"]: hold["expires_at"] for hold in taken}


def _asking(tx: Transaction, queue: Queue, reviewer_id: str) -> dict[str, object]:
    slots = queue.settings.reviews_per_item
    return {"queue": queue.id, "reviewer": reviewer_id, "slots": slots, "now": tx.now}


def _expiry(tx: Transaction, queue: Queue, minutes: int | None = None) -> datetime:
    return tx.now + timedelta(minutes=minutes or queue.settings.reservation_minutes)


def renew(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> None:
    """Extends a hold that has not expired."""
    tx.change(_RENEW, item=item_id, reviewer=reviewer_id, now=tx.now, until=_expiry(tx, queue))


def release(tx: Transaction, item_id: str, reviewer_id: str) -> None:
    tx.change(_RELEASE, item=item_id, reviewer=reviewer_id)


def release_each(tx: Transaction, pairs: Sequence[tuple[str, str]]) -> None:
    """Each pair is an item's id and a reviewer's."""
    tx.run_for_each(_RELEASE, [{"item": item, "reviewer": reviewer} for item, reviewer in pairs])


def expiry(tx: Transaction, item_id: str, reviewer_id: str) -> datetime | None:
    """When this person's hold ends or ended. None if they have none, or gave it back."""
    until: datetime | None = tx.scalar(_EXPIRY, item=item_id, reviewer=reviewer_id)
    return until


def held_by(tx: Transaction, queue_id: str, reviewer_id: str) -> dict[str, datetime]:
    """When each of this person's holds ends or ended, by item id."""
    query = select(holds.c.item_id, holds.c.expires_at).where(_MINE_IN_QUEUE)
    return {row[0]: row[1] for row in tx.all(query, queue=queue_id, reviewer=reviewer_id)}


def release_all(tx: Transaction, queue_id: str, reviewer_id: str) -> None:
    """Leaves alone what the person has checked out to a laptop."""
    tx.change(_RELEASE_ALL, queue=queue_id, reviewer=reviewer_id)


def other_holders(tx: Transaction, item_id: str, reviewer_id: str) -> list[str]:
    return [
        name for (name,) in tx.all(_OTHER_HOLDERS, item=item_id, reviewer=reviewer_id, now=tx.now)
    ]
