"""How each connection stands: what waits, what was refused, and what is held."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, func, select

from veri_desktop.domain.remote import Connection
from veri_desktop.store import connections
from veri_desktop.store.database import Transaction
from veri_desktop.store.sync_tables import outbox, remote_items
from veri_desktop.store.tables import items, queues

# A release is nobody's work, and a hold runs out without it.
_ENTRIES = (
    select(outbox.c.state, outbox.c.kind, func.count(), func.max(outbox.c.failures))
    .where(outbox.c.connection_id == bindparam("connection"), outbox.c.kind != "release")
    .group_by(outbox.c.state, outbox.c.kind)
)
_IN_USE = select(queues.c.id).where(
    queues.c.connection_id == bindparam("connection"), queues.c.archived_at.is_(None)
)
_OFFLINE = (
    select(items.c.queue_id, func.count(), func.min(remote_items.c.held_until))
    .join_from(items, remote_items)
    .where(items.c.state == "open", remote_items.c.offline)
    .where(items.c.queue_id.in_(_IN_USE))
    .group_by(items.c.queue_id)
)


@dataclass(frozen=True, slots=True)
class Offline:
    count: int
    held_until: datetime | None  # The first to run out.


@dataclass(frozen=True, slots=True)
class Status:
    connection: Connection
    waiting: int
    unconfirmed: int
    refused: int
    failing: bool  # The server breaks on something that waits, which is tried ever more slowly.
    only_reviews: bool  # All that waits is reviews.
    offline: dict[str, Offline]  # The open items that were taken offline, by queue id.

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("waiting", "unconfirmed", "refused")}

    @property
    def unsent(self) -> int:
        return self.waiting + self.unconfirmed + self.refused


def of(tx: Transaction, connection: Connection) -> Status:
    rows = tx.all(_ENTRIES, connection=connection.id)
    waiting, unconfirmed, refused = (
        sum(count for its_state, _, count, _ in rows if its_state == state)
        for state in ("waiting", "unconfirmed", "refused")
    )
    only_reviews = all(kind == "review" for state, kind, *_ in rows if state != "refused")
    failing = any(failures for state, *_, failures in rows if state == "waiting")
    offline = {row[0]: Offline(*row[1:]) for row in tx.all(_OFFLINE, connection=connection.id)}
    return Status(connection, waiting, unconfirmed, refused, failing, only_reviews, offline)


def of_all(tx: Transaction) -> list[Status]:
    return [of(tx, connection) for connection in connections.listing(tx)]
