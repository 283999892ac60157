"""A whole sync, and taking items offline. Each can run as a job."""

import time
from contextlib import suppress
from dataclasses import dataclass

from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.progress import Report, silently
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes.http import Unreachable
from veri_desktop.store import connections, queues, sending, sync_status
from veri_desktop.store.database import Database
from veri_desktop.sync import pull
from veri_desktop.sync.keys import HeldKeys
from veri_desktop.sync.link import Link, reporting_pause
from veri_desktop.sync.push import push

PATIENCE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Synced:
    status: sync_status.Status
    sent: int
    error: VeriError | None


def sync_once(link: Link, report: Report = silently) -> None:
    """Sends all that waits, then pulls."""
    with link.talking():
        with link.write() as tx:
            sending.make_due(tx, link.connection.id)
        push(link, hurry=True, report=report)
        pull.everything(link)


def sync(
    database: Database,
    connection: Connection,
    held: HeldKeys,
    patience: float = PATIENCE_SECONDS,
    report: Report = silently,
) -> Synced:
    """As `sync_once`, but for `patience` seconds it waits out a rate limit or a confirmation."""
    pause, error, deadline = reporting_pause(report), None, time.monotonic() + patience

    def status() -> sync_status.Status:
        with database.read() as tx:
            return sync_status.of(tx, connections.find(tx, connection.id))

    before = status()
    try:
        with Link(database, connection, held.get(connection.id), pause) as link:
            while True:
                try:
                    sync_once(link, report)
                    break
                except Unreachable as outage:
                    if not 0 < outage.retry_after <= deadline - time.monotonic():
                        raise
                    pause(outage.retry_after)
            while status().unconfirmed and time.monotonic() < deadline:
                pause(1)
                with link.talking():
                    push(link, hurry=True, report=report)
    except VeriError as failure:
        if failure.code == "cancelled":
            raise
        error = failure
    after = status()
    return Synced(after, max(before.unsent - after.unsent, 0), error)


def server_of(database: Database, queue_id: str) -> Connection:
    with database.read() as tx:
        queue = queues.get(tx, queue_id)
        connection = connections.of(tx, queue.connection_id)
    if connection is None:
        raise Invalid(f"“{queue.name}” is on this computer already, so it works offline as it is.")
    return connection


def check_out(
    database: Database,
    queue_id: str,
    count: int,
    minutes: int,
    held: HeldKeys,
    report: Report = silently,
) -> pull.Checkout:
    """Downloads `count` more items, held for `minutes` where the server lets us choose."""
    connection = server_of(database, queue_id)
    pause = reporting_pause(report)
    with Link(database, connection, held.get(connection.id), pause) as link, link.talking():
        push(link, report=report)  # A server that holds one item at a time needs the last back.
        with database.read() as tx:
            queue = queues.get(tx, queue_id)
        queues.check_open(queue)
        length = minutes if link.connection.can("long_holds") else None
        taken = pull.take(link, queue, count, offline=True, minutes=length, report=report)
        with suppress(Unreachable):  # The items are here, and only the counts are old.
            pull.listing(link)
    return taken
