"""One connection in use: its client, the lock on its outbox, and what is known of its state."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self

from filelock import FileLock, Timeout

from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.progress import Progress, Report
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes.http import (
    LONGEST_WAIT_SECONDS,
    Http,
    Pause,
    Rejected,
    SignedOut,
    Unreachable,
)
from veri_desktop.remotes.kinds import KINDS, Credentials
from veri_desktop.store import connections
from veri_desktop.store.database import Database, Transaction
from veri_desktop.sync import keys

_ROWS_PER_COMMIT = 25
_CHARACTERS_PER_COMMIT = 200_000


def reporting_pause(report: Report, message: str = "Waiting for the server") -> Pause:
    """A wait that can be cancelled."""

    def pause(seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            report(Progress(0, message))
            time.sleep(min(left, 0.1))

    return pause


def lock_of(database: Database, connection_id: str) -> FileLock:
    return FileLock(f"{database.location}.sync-{connection_id}", mode=0o600)


@contextmanager
def locked(lock: FileLock, pause: Pause) -> Iterator[None]:
    """Only its holder talks to the server, so no entry is sent twice. It dies with its process."""
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.05)
        except Timeout:
            pause(0.05)
    try:
        yield
    finally:
        lock.release()


class Link:
    def __init__(
        self,
        database: Database,
        connection: Connection,
        credentials: Credentials | None = None,
        pause: Pause = time.sleep,
    ) -> None:
        """Without `credentials`, it uses those that were saved."""
        self.database, self.connection, self.pause = database, connection, pause
        credentials = credentials or keys.load(database, connection)
        if credentials is None:
            raise SignedOut(f"The key for {connection.name} is not saved on this computer.")
        self.remote = KINDS[connection.kind].load()(Http(connection.url, pause), credentials)
        self.remote.http.secrets += filter(None, credentials.values())
        self._lock = lock_of(database, connection.id)
        self._greeted = False
        self.listed: dict[str, tuple[object, str]] = {}  # What was last stored, and its id here.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remote.http.close()

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Around all that is asked of the server. How it went is recorded for the status bar."""
        with locked(self._lock, self.pause):
            self._check_turn()
            try:
                with self.remote.http.understanding():
                    if not self._greeted:
                        self.greet()
                    yield
            except SignedOut as error:
                self._greeted = False
                self._record(state="signed_out", problem=str(error))
                raise
            except Unreachable as error:
                self._greeted = False
                wait = timedelta(seconds=error.retry_after)
                quiet_until = self.database.clock() + wait if wait else None
                self._record(state="offline", problem=str(error), quiet_until=quiet_until)
                raise
            self._record(state="online", problem="", synced_at=self.database.clock())

    def _check_turn(self) -> None:
        with self.database.read() as tx:
            connection = connections.of(tx, self.connection.id)
            until = connections.quiet_until(tx, self.connection.id)
        if connection is None:
            raise NotFound("This connection has been removed.")
        self.connection = connection
        wait = (until - tx.now).total_seconds() if until else 0
        if 0 < wait <= LONGEST_WAIT_SECONDS:  # Any longer, and the clock has been set back.
            error = Unreachable(f"{connection.name} asked us to wait {wait:.0f} more seconds.")
            error.retry_after = wait
            raise error

    def greet(self) -> None:
        """Makes sure that it is still the same server and person, and that the server works."""
        try:
            account = self.remote.hello()
        except Rejected as error:
            raise Unreachable(str(error), error.code) from None
        if account.id != self.connection.account.id:
            raise SignedOut(
                f"This key is not {self.connection.account.name}’s on {self.connection.name}, or "
                "the server has been replaced. Work from here is not sent under another name."
            )
        if account != self.connection.account:
            self._record(account=account)
        self._greeted = True

    def _record(self, **columns: Any) -> None:
        # Writing only what is new spares the window a refresh at every try while offline.
        if any(getattr(self.connection, name, None) != value for name, value in columns.items()):
            with self.database.write() as tx:
                connections.update(tx, self.connection.id, **columns)
                self.connection = connections.of(tx, self.connection.id) or self.connection

    def in_steps[T](
        self, rows: Sequence[T], size_of: Callable[[T], int] = lambda _: 0
    ) -> Iterator[Sequence[T]]:
        """A few at a time, for `write`."""
        start = size = 0
        for end, row in enumerate(rows, 1):
            size += size_of(row)
            if end in (start + _ROWS_PER_COMMIT, len(rows)) or size > _CHARACTERS_PER_COMMIT:
                yield rows[start:end]
                start, size = end, 0

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction, and then a gap in which a reviewer who waits for the lock gets it."""
        began = time.monotonic()
        with self.database.write() as tx:
            yield tx
        time.sleep(min(time.monotonic() - began, 0.02))
