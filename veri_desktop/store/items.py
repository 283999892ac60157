"""A queue's items: adding, finding and listing them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Integer, Select, bindparam, case, exists, func, literal, select, tuple_

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.queues import Item, ItemStatus, Queue
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import queues as queue_store
from veri_desktop.store.database import AnyRow, Transaction, in_lots
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.steering import unindexed
from veri_desktop.store.tables import additions, batches, holds, items, queues, targets

SIZE = (
    select(queues.c.size)
    .where(queues.c.id == bindparam("queue"), queues.c.deleted_at.is_(None))
    .scalar_subquery()
)
IN_QUEUE = (items.c.queue_id == bindparam("queue")) & (items.c.position <= SIZE)
_FOUND_IN_QUEUE = (
    unindexed(items.c.queue_id) == bindparam("queue", type_=items.c.queue_id.type)
) & (unindexed(items.c.position) <= SIZE)
AMONG = items.c.id.in_(bindparam("ids", expanding=True)) & _FOUND_IN_QUEUE

_HELD = exists().where(holds.c.item_id == items.c.id, holds.c.expires_at > bindparam("now"))
STATUS = case((items.c.state != "open", items.c.state), (_HELD, "reserved"), else_="pending")

_ANY_ITEMS = select(
    items.c.id,
    items.c.queue_id,
    items.c.position,
    items.c.target_id,
    STATUS,
    targets.c.external_id,
    targets.c.preview,
).join_from(items, targets)
_ITEMS = _ANY_ITEMS.where(IN_QUEUE)
_BY_IDS = Prepared(_ANY_ITEMS.where(AMONG).order_by(items.c.position))
_BY_ID = Prepared(_ITEMS.where(items.c.id == bindparam("item")))
_BY_POSITION = Prepared(_ITEMS.where(items.c.position == bindparam("position")))
_OF_TARGETS = select(items.c.target_id, items.c.id).where(
    items.c.target_id.in_(bindparam("ids", expanding=True)), items.c.queue_id == bindparam("queue")
)
_LAST_POSITION = Prepared(
    select(func.max(items.c.position)).where(items.c.queue_id == bindparam("queue"))
)
_LOCK_EACH = Prepared(
    select(*items.c["id", "target_id", "state", "finishers"])
    .where(AMONG)
    .order_by(items.c.id)
    .with_for_update(key_share=True, of=items)
)
_SET_STATE = Prepared(items.update().where(items.c.id == bindparam("item")))
_TELL_HOLDS = Prepared(holds.update().where(holds.c.item_id == bindparam("item")))


def in_state[S: Select[*tuple[Any, ...]]](query: S, state: str) -> S:
    """The queue's items in that state, in order, past the position `after`."""
    # Comparing and ordering by state too keeps both databases from walking the other items.
    place, wanted = tuple_(items.c.state, items.c.position), literal(state)
    return query.where(
        items.c.queue_id == bindparam("queue"),
        tuple_(wanted, bindparam("after", type_=Integer)) < place,
        tuple_(wanted, SIZE) >= place,
    ).order_by(items.c.state, items.c.position)


def get(tx: Transaction, queue_id: str, item_id: str) -> Item:
    row = tx.first(_BY_ID, queue=queue_id, item=item_id, now=tx.now)
    if row is None:
        raise NotFound("This queue has no such item.")
    return Item(*row)


def among(tx: Transaction, queue_id: str, item_ids: Sequence[str]) -> list[Item]:
    """Those that are in the queue, in its order."""
    return [Item(*row) for row in tx.all(_BY_IDS, queue=queue_id, ids=item_ids, now=tx.now)]


def of_targets(tx: Transaction, queue_id: str, target_ids: Sequence[str]) -> dict[str, str]:
    """Item ids by target id."""
    return {row[0]: row[1] for row in tx.all(_OF_TARGETS, ids=list(target_ids), queue=queue_id)}


def at(tx: Transaction, queue_id: str, position: int) -> Item | None:
    row = tx.first(_BY_POSITION, queue=queue_id, position=position, now=tx.now)
    return Item(*row) if row else None


def page(
    tx: Transaction,
    queue_id: str,
    *,
    status: ItemStatus | None = None,
    after: int = 0,
    limit: int = 200,
) -> list[Item]:
    """Items past the position `after`, so pages hold still while items are completed."""
    query = _ITEMS.where(items.c.position > after).order_by(items.c.position)
    if status == "reserved":
        # Starting from the few holds spares a walk through every open item.
        position = unindexed(items.c.position)
        reserved = select(holds.c.item_id).where(queue_store.RESERVING)
        query = _ANY_ITEMS.where(items.c.id.in_(reserved), _FOUND_IN_QUEUE, position > after)
        query = query.order_by(position)
    elif status == "pending":
        query = in_state(_ANY_ITEMS, "open").where(~_HELD)
    elif status:
        query = in_state(_ANY_ITEMS, status)
    rows = tx.all(query.limit(limit), queue=queue_id, after=after, now=tx.now)
    return [Item(*row) for row in rows]


def lock_each(tx: Transaction, queue_id: str, item_ids: Sequence[str]) -> dict[str, AnyRow]:
    """Makes others who take or finish these items wait, and gives how each stands, by id."""
    return {row.id: row for row in tx.all(_LOCK_EACH, ids=item_ids, queue=queue_id)}


def set_states(tx: Transaction, changes: Sequence[tuple[str, str, int]]) -> None:
    """Each is an item's id, its state and its number of finishers. The caller keeps the counts."""
    tx.run_for_each(_SET_STATE, [{"item": i, "state": s, "finishers": n} for i, s, n in changes])
    tx.run_for_each(
        _TELL_HOLDS, [{"item": i, "item_open": s == "open"} for i, s, _ in sorted(changes)]
    )


def add(tx: Transaction, queue: Queue, target_ids: Sequence[str], selection: dict[str, Any]) -> int:
    """Adds the targets that the queue lacks and says how many. `selection` is how they were chosen.

    Takes up to a few thousand at a time; `bulk` takes any number.
    """
    queue_store.check_open(queue)
    for kind in kinds_of(tx, target_ids):
        queue_store.check_takes(queue, kind)
    lock(tx, queue.id)
    if tx.first(select(batches).where(batches.c.queue_id == queue.id)):
        raise Conflict(f"An import is filling “{queue.name}”. Try again when it ends.", "busy")
    stage(tx, queue.id, target_ids)
    return publish(tx, queue.id, selection)


def kinds_of(tx: Transaction, target_ids: Sequence[str]) -> set[TargetKind]:
    kinds = select(targets.c.kind).distinct()
    return {
        kind
        for some in in_lots(target_ids)
        for (kind,) in tx.all(kinds.where(targets.c.id.in_(some)))
    }


def lock(tx: Transaction, queue_id: str) -> None:
    """Makes others who add to this queue wait, so that positions have no gaps or repeats."""
    queue_store.check_local(tx, queue_id)
    tx.run(select(queues.c.id).where(queues.c.id == queue_id).with_for_update(key_share=True))


def stage(tx: Transaction, queue_id: str, target_ids: Sequence[str]) -> None:
    """Appends hidden items, which `publish` shows."""
    present = of_targets(tx, queue_id, target_ids)
    missing = [target_id for target_id in dict.fromkeys(target_ids) if target_id not in present]
    last = tx.scalar(_LAST_POSITION, queue=queue_id) or 0
    same = {"queue_id": queue_id, "state": "open", "finishers": 0}
    rows = [
        {"id": new_id(), "position": position, "target_id": target_id, **same}
        for position, target_id in enumerate(missing, last + 1)
    ]
    tx.insert(items, *rows)


def publish(tx: Transaction, queue_id: str, selection: dict[str, Any]) -> int:
    before = queue_store.counts(tx, queue_id)
    added: int = (tx.scalar(_LAST_POSITION, queue=queue_id) or 0) - before.total
    if added:
        tx.run(queues.update().where(queues.c.id == queue_id).values(size=before.total + added))
        addition = {
            "queue_id": queue_id,
            "first_position": before.total + 1,
            "count": added,
            "selection": exact_json.dumps(selection),
            "backlog": before.open + added,
            "created_at": tx.now,
        }
        tx.insert(additions, addition)
    return added
