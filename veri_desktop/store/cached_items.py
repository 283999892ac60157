"""The items that have been taken from a server: storing them, their holds, and giving them back."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, bindparam, exists, func, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import ItemRef, RemoteItem, Standing
from veri_desktop.domain.targets import Content, digest_of
from veri_desktop.store import cached_results, outbox, targets
from veri_desktop.store import items as item_store
from veri_desktop.store import tables as t
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.sync_tables import outbox as outbox_table
from veri_desktop.store.sync_tables import remote_items

NEVER = datetime(1970, 1, 1, tzinfo=UTC)
_LONGEST_UNCHECKED = timedelta(minutes=10)

_OPEN = outbox.PLACES.join(t.items, t.items.c.id == remote_items.c.item_id).where(
    t.items.c.queue_id == bindparam("queue"), t.items.c.state == "open"
)
_ANY_OFFLINE = Prepared(_OPEN.where(remote_items.c.offline).limit(1))
_WORKED_ON = exists().where(t.drafts.c.item_id == t.items.c.id) | exists().where(
    t.reviews.c.item_id == t.items.c.id, t.reviews.c.outcome != "retracted"
)
_RESERVED_HERE = exists().where(
    t.holds.c.item_id == t.items.c.id, t.holds.c.expires_at > bindparam("now")
)
_BOOKMARK = select(func.max(t.bookmarks.c.position)).where(
    t.bookmarks.c.queue_id == bindparam("queue")
)
_CHANGE = remote_items.update().where(remote_items.c.item_id == bindparam("item"))


def store(
    tx: Transaction,
    queue: Queue,
    taken: Sequence[RemoteItem],
    *,
    offline: bool,
    minutes: int | None,
) -> list[str]:
    """Gives the server's ids of those that are open here. An item that is here already stays."""
    remote_ids = [item.id for item in taken]
    known_rows = select(remote_items, t.items.c.target_id).join_from(remote_items, t.items)
    among = (remote_items.c.queue_id == queue.id) & remote_items.c.remote_id.in_(remote_ids)
    known = {row.remote_id: row for row in tx.all(known_rows.where(among))}
    new = [item for item in taken if item.id not in known]
    target_of = {remote_id: row.target_id for remote_id, row in known.items()}
    target_of |= _add_items(tx, queue, new)
    item_of = item_store.of_targets(tx, queue.id, list(target_of.values()))
    rows = []
    for item in taken:
        before = known.get(item.id)
        keeps = before is not None and before.offline and not offline
        row = {
            "item_id": item_of[target_of[item.id]],
            "queue_id": queue.id,
            "remote_id": item.id,
            "ref": json.dumps(item.ref),
            "offline": offline or keeps,
            "minutes": before.minutes if before and keeps else minutes,
            "held_until": item.held_for and tx.now + item.held_for,
            "checked_at": tx.now,
            "wants_verdicts": False,
        }
        rows.append(row)
    tx.upsert_all(remote_items, rows)
    cached_results.Writer(queue).add_around(tx, {target_of[item.id]: item for item in taken})
    # They are held again: a release that waits is out of date, and late work has another chance.
    theirs = (outbox_table.c.queue_id == queue.id) & outbox_table.c.remote_id.in_(remote_ids)
    tx.run(outbox_table.delete().where(theirs, outbox_table.c.kind == "release"))
    retry = outbox_table.update().values(state="waiting", cause=None, detail=None)
    tx.run(retry.where(theirs, outbox_table.c.cause == "late"))
    still_open = select(remote_items.c.remote_id).join_from(remote_items, t.items)
    return list(tx.run(still_open.where(among, t.items.c.state == "open")).scalars())


def _add_items(tx: Transaction, queue: Queue, new: Sequence[RemoteItem]) -> dict[str, str]:
    """Gives their targets' ids."""
    where = queue.connection_id
    target_ids = targets.add(tx, [item.target for item in new], connection_id=where).ids
    used = set(item_store.of_targets(tx, queue.id, target_ids))
    for place, item in enumerate(new):
        if target_ids[place] in used:  # A server's queue may hold one target twice; ours cannot.
            item.target.digest = digest_of(f"{item.target.digest} {item.id}")
            target_ids[place] = targets.add(tx, [item.target], connection_id=where).ids[0]
        used.add(target_ids[place])
    item_store.stage(tx, queue.id, target_ids)
    size = t.queues.update().values(size=t.queues.c.size + len(new))
    tx.run(size.where(t.queues.c.id == queue.id))
    return {item.id: target_id for item, target_id in zip(new, target_ids, strict=True)}


def ahead(tx: Transaction, queue_id: str) -> int:
    """How many open items come after the one on screen."""
    query = select(func.count()).where(
        t.items.c.queue_id == bindparam("queue"),
        t.items.c.state == "open",
        t.items.c.position > func.coalesce(_BOOKMARK.scalar_subquery(), 0),
    )
    return int(tx.scalar(query, queue=queue_id))


def kept_offline(tx: Transaction, queue_id: str) -> dict[str, datetime | None]:
    """Until when each open item that was taken offline is held, by the server's id."""
    rows = tx.all(_OPEN.where(remote_items.c.offline), queue=queue_id)
    return {row.remote_id: row.held_until for row in rows}


def any_offline(tx: Transaction, queue_id: str) -> bool:
    return tx.first(_ANY_OFFLINE, queue=queue_id) is not None


def give_back(tx: Transaction, queue_id: str, *, offline_too: bool) -> int:
    """Releases the items that nobody has touched or has in hand, and says how many."""
    query = _OPEN.where(~_WORKED_ON, ~_RESERVED_HERE)
    query = query if offline_too else query.where(~remote_items.c.offline)
    places = tx.all(query, queue=queue_id, now=tx.now)
    outbox.add_releases(tx, [place for place in places if place.held_until])
    forget(tx, queue_id, [place.item_id for place in places])
    return len(places)


def forget(tx: Transaction, queue_id: str, item_ids: Sequence[str]) -> None:
    """Removes items from this copy, and closes the gaps that they leave."""
    if not item_ids:
        return
    in_queue, gone = t.items.c.queue_id == queue_id, list[int]()
    for start in range(0, len(item_ids), 5000):
        some = t.items.delete().where(t.items.c.id.in_(item_ids[start : start + 5000]))
        gone += tx.run(some.returning(t.items.c.position)).scalars()
    later = select(t.items.c.id).where(in_queue, t.items.c.position > min(gone))
    moved = enumerate(tx.run(later.order_by(t.items.c.position)).scalars().all(), min(gone))
    move = t.items.update().where(t.items.c.id == bindparam("item"))
    tx.run_for_each(move, [{"item": item_id, "position": place} for place, item_id in moved])
    marks = t.bookmarks.c.queue_id == queue_id
    for reviewer_id, mark in tx.all(select(*t.bookmarks.c["reviewer_id", "position"]).where(marks)):
        place = mark - sum(position <= mark for position in gone)
        change = t.bookmarks.update().where(marks, t.bookmarks.c.reviewer_id == reviewer_id)
        tx.run(change.values(position=place))
    _recount(tx, queue_id)


def _recount(tx: Transaction, queue_id: str) -> None:
    query = select(t.items.c.state, func.count()).where(t.items.c.queue_id == queue_id)
    states = {row[0]: row[1] for row in tx.all(query.group_by(t.items.c.state))}
    counts = {state: states.get(state, 0) for state in ("completed", "skipped")}
    change = t.queues.update().values(size=sum(states.values()), **counts)
    tx.run(change.where(t.queues.c.id == queue_id))


def to_renew(tx: Transaction, queue: Queue, *, ahead_too: bool) -> Sequence[AnyRow]:
    """Rows of `outbox.PLACES` for the open items that have not been asked about for a while."""
    query = _OPEN if ahead_too else _OPEN.where(remote_items.c.offline)
    # An undo that is on its way would end the hold again.
    query = query.where(
        ~exists().where(outbox_table.c.item_id == t.items.c.id, outbox_table.c.state != "refused")
    )

    def is_due(row: AnyRow) -> bool:
        length = timedelta(minutes=row.minutes or queue.settings.reservation_minutes)
        return not timedelta() <= tx.now - row.checked_at < min(length / 3, _LONGEST_UNCHECKED)

    return list(filter(is_due, tx.all(query, queue=queue.id)))


def ref_of(place: AnyRow) -> ItemRef:
    return ItemRef(place.remote_id, json.loads(place.ref))


def record_standings(
    tx: Transaction, queue_id: str, standings: Mapping[str, Standing | None]
) -> None:
    """By our item ids. A lost item leaves, unless it has been worked on or may be on screen."""
    held = {key: now for key, now in standings.items() if isinstance(now, timedelta)}
    lost = {key: now for key, now in standings.items() if isinstance(now, str)}
    checked: list[dict[str, Any]] = [{"item": key, "checked_at": tx.now} for key in standings]
    tx.run_for_each(_CHANGE, checked)
    tx.run_for_each(_CHANGE, [{"item": key, "held_until": tx.now + by} for key, by in held.items()])
    if not lost:
        return
    tx.run_for_each(_CHANGE, [{"item": key, "held_until": None} for key in lost])
    on_screen = t.items.c.position == func.coalesce(_BOOKMARK.scalar_subquery(), 0)
    in_use: ColumnElement[bool] = _WORKED_ON | _RESERVED_HERE | on_screen
    query = _OPEN.add_columns(in_use.label("in_use")).where(t.items.c.id.in_(lost))
    places = tx.all(query, queue=queue_id, now=tx.now)
    for place in places:
        if place.in_use and lost[place.item_id] in ("completed", "skipped"):
            item_store.set_states(tx, [(place.item_id, str(lost[place.item_id]), 1)])
    forget(tx, queue_id, [place.item_id for place in places if not place.in_use])
    _recount(tx, queue_id)


def note_finished(tx: Transaction, item_ids: Sequence[str]) -> None:
    """A review ends its hold. If it is undone, the item is asked about at once."""
    tx.run_for_each(
        _CHANGE, [{"item": i, "held_until": None, "checked_at": NEVER} for i in item_ids]
    )


def ids_here(tx: Transaction, queue_id: str, remote_ids: Sequence[str]) -> dict[str, str]:
    query = select(remote_items.c.remote_id, remote_items.c.item_id).where(
        remote_items.c.queue_id == queue_id, remote_items.c.remote_id.in_(remote_ids)
    )
    return {row[0]: row[1] for row in tx.all(query)}


def want_verdicts(tx: Transaction, item_id: str, wanted: bool = True) -> None:
    tx.run(_CHANGE, item=item_id, wants_verdicts=wanted)


def wants_verdicts(tx: Transaction, item_id: str) -> bool:
    query = select(remote_items.c.wants_verdicts).where(remote_items.c.item_id == item_id)
    return bool(tx.scalar(query))


def wanting_verdicts(tx: Transaction, connection_id: str) -> list[AnyRow]:
    """Rows of `outbox.PLACES`. A server shows verdicts only once it has the review."""
    unsent = exists().where(outbox_table.c.item_id == remote_items.c.item_id)
    query = outbox.PLACES.where(remote_items.c.wants_verdicts == True, ~unsent)  # noqa: E712
    return [row for row in tx.all(query) if row.connection_id == connection_id]


def replace_content(tx: Transaction, target_id: str, content: Content) -> None:
    values = {"source": content.source, "layout": exact_json.dumps(content.layout)}
    tx.run(t.contents.update().where(t.contents.c.target_id == target_id).values(values))
