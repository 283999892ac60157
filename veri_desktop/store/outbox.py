"""Work for a server enters the outbox here, in the transaction that records it."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam, exists, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Connection, EntryKind
from veri_desktop.domain.reviews import Review
from veri_desktop.store import connections
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.sync_tables import outbox, receipts, remote_items, remote_queues
from veri_desktop.store.tables import items

UNDO_DELAY = timedelta(seconds=5)

PLACES = select(remote_items, remote_queues.c.connection_id).join_from(
    remote_items, remote_queues, remote_items.c.queue_id == remote_queues.c.queue_id
)
_OF_ITEM = Prepared(PLACES.where(remote_items.c.item_id == bindparam("item")))
_OF_TARGET = (
    PLACES.join(items, items.c.id == remote_items.c.item_id)
    .where(items.c.target_id == bindparam("target"))
    .order_by(items.c.id.desc())
)
_ITS = outbox.c.id == bindparam("review")
_MAY_HAVE_ARRIVED = select(
    exists().where(_ITS, outbox.c.tried)
    | exists().where(receipts.c.id == bindparam("review"), receipts.c.revision.is_not(None))
)
_REPLACED = outbox.delete().where(_ITS, ~outbox.c.tried | (outbox.c.state == "refused"))


def may_have_arrived(tx: Transaction, review_id: str) -> bool:
    return bool(tx.scalar(_MAY_HAVE_ARRIVED, review=review_id))


def is_final(tx: Transaction, server: Connection, review_id: str) -> bool:
    return not server.can("amend") and may_have_arrived(tx, review_id)


def check_changeable(tx: Transaction, queue: Queue, review_id: str) -> None:
    server = connections.of(tx, queue.connection_id)
    if server and is_final(tx, server, review_id):
        message = f"This review has been sent, and is final: {server.name} cannot change one."
        raise Conflict(message, "final")


def add_reviews(tx: Transaction, queue: Queue, revisions: Sequence[Review]) -> None:
    """A revision takes the place of one that has not left, so a quick undo sends nothing."""
    server = connections.of(tx, queue.connection_id)
    if server is None:
        return
    for review in revisions:
        arrived = review.revision > 1 and may_have_arrived(tx, review.id)
        if review.revision > 1:
            tx.run(_REPLACED, review=review.id)
        says_something = review.outcome == "completed" or (
            review.outcome == "skipped" and server.can("skip")
        )
        if (says_something or arrived) and (place := tx.first(_OF_ITEM, item=review.item_id)):
            row = _row(tx, place, "review", review.id, revision=review.revision)
            tx.insert(outbox, row | {"due_at": tx.now + UNDO_DELAY})


def add_comment(tx: Transaction, target_id: str, comment_id: str, body: str) -> None:
    place = tx.first(_OF_TARGET, target=target_id)
    server = connections.of(tx, place.connection_id) if place else None
    if place and server and server.can("comments"):
        tx.insert(outbox, _row(tx, place, "comment", comment_id, body=body))


def add_row(tx: Transaction, target_id: str, dataset: str, body: str) -> None:
    """An eval row that is part of no review, for the server that the target came from."""
    place = tx.first(_OF_TARGET, target=target_id)
    if place is None:
        raise NotFound("This is not in any of a server’s queues on this computer.")
    tx.insert(outbox, _row(tx, place, "row", new_id(), dataset=dataset, body=body))


def server_for(tx: Transaction, target_id: str) -> Connection | None:
    """Where a comment or a row about the target would go."""
    place = tx.first(_OF_TARGET, target=target_id)
    return connections.of(tx, place.connection_id) if place else None


def add_releases(tx: Transaction, places: Sequence[AnyRow]) -> None:
    """Takes rows of `PLACES`."""
    rows = (_row(tx, place, "release", new_id(), held_until=place.held_until) for place in places)
    tx.insert(outbox, *rows)


def _row(
    tx: Transaction, place: AnyRow, kind: EntryKind, entry_id: str, **columns: Any
) -> dict[str, Any]:
    where = ("connection_id", "queue_id", "item_id", "remote_id", "ref")
    return {
        "kind": kind,
        "id": entry_id,
        **{name: getattr(place, name) for name in where},
        **dict.fromkeys(("created_at", "noted_at", "due_at"), tx.now),
        "state": "waiting",
        "tried": False,
        "failures": 0,
        **columns,
    }
