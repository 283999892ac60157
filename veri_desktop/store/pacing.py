"""Bulk writes in short transactions that leave room for a person who is reviewing."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from sqlalchemy import Connection, func, select

from veri_desktop.domain.progress import Progress, Report
from veri_desktop.store.database import Database, Transaction, storage_errors
from veri_desktop.store.tables import holds

_MOST_ROWS = 1000
_MOST_BYTES = 8_000_000
_SHARED_BYTES = 200_000
_SHARED_SECONDS = 0.0015  # How long to hold SQLite's one write lock while someone else wants it.
_SHARED_STEPS_PER_CHECKPOINT = 12
_STILL_THERE_SECONDS = 120  # A reviewer may read for this long between two writes.
_BULK_LOCK = 0x7665_726A  # A PostgreSQL advisory lock's number.


class Pacer:
    """The workspace's one bulk writer. Its commits are not durable until an ordinary one is."""

    def __init__(self, database: Database, connection: Connection, helper: ThreadPoolExecutor):
        self.database = database
        self._connection = connection
        self._helper = helper
        self._checkpoint: Future[None] | None = None
        self._steps = 0
        self._shared_rows = 8
        self._shared_until = 0.0
        self._free_until = 0.0
        self._data_version = None
        if database.is_sqlite:
            # NORMAL skips the fsync of each commit but not a checkpoint's, which others rely on.
            for pragma in ("synchronous=NORMAL", "wal_autocheckpoint=0", "cache_size=-32000"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            self._data_version = connection.exec_driver_sql("PRAGMA data_version").scalar()
            reviewing = select(holds.c.item_id).where(holds.c.expires_at > database.clock())
            if connection.execute(reviewing.limit(1)).first():
                self._shared_until = time.monotonic() + _STILL_THERE_SECONDS
            connection.commit()

    @property
    def _shared(self) -> bool:
        return time.monotonic() < self._shared_until

    @property
    def rows(self) -> int:
        """How many rows the next step should write."""
        return self._shared_rows if self._shared else _MOST_ROWS

    def chunks[T](
        self, entries: Iterable[T], size_of: Callable[[T], int] = lambda _: 0
    ) -> Iterator[list[T]]:
        """One step's worth at a time."""
        chunk: list[T] = []
        room = rows = 0
        for entry in entries:
            if not chunk:
                rows, room = self.rows, _SHARED_BYTES if self._shared else _MOST_BYTES
            chunk.append(entry)
            room -= size_of(entry)
            if len(chunk) >= rows or room < 0:
                yield chunk
                chunk = []
        if chunk:
            yield chunk

    @contextmanager
    def step(self) -> Iterator[Transaction]:
        connection = self._connection
        with storage_errors():
            if not self.database.is_sqlite:
                with connection.begin():
                    yield Transaction(connection, self.database.clock())
                return
            if self._checkpoint:
                self._checkpoint.result()  # The log starts over only once all of it is copied.
            if self._shared:
                time.sleep(max(0, self._free_until - time.monotonic()))
            with connection.begin():
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                began = time.monotonic()
                data_version = connection.exec_driver_sql("PRAGMA data_version").scalar()
                yield Transaction(connection, self.database.clock())
        self._pace(began, others_wrote=data_version != self._data_version)
        self._data_version = data_version

    def _pace(self, began: float, *, others_wrote: bool) -> None:
        now = time.monotonic()
        if self._shared:
            change = 1 if now - began < _SHARED_SECONDS else -1
            self._shared_rows = max(8, min(self._shared_rows + change, 200))
        # A writer that is waiting only looks now and then, so the lock must mostly be free.
        self._free_until = now + min((now - began) * 1.5, 0.1)
        if others_wrote:
            self._shared_until = now + _STILL_THERE_SECONDS
        self._steps += 1
        if not self._shared or self._steps % _SHARED_STEPS_PER_CHECKPOINT == 0:
            self._checkpoint = self._helper.submit(self._copy_log)

    def _copy_log(self) -> None:
        """Runs while the next rows are parsed, and spares the window's commits the work."""
        with self.database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")


@contextmanager
def sole_writer(database: Database, report: Report, *, wait: bool = True) -> Iterator[Pacer | None]:
    """Takes the bulk lock, which dies with its process. None if it is taken and not `wait`."""
    with storage_errors():
        connection = database.engine.connect()
    connection.detach()  # Its settings and its lock end with it, and never reach the pool.
    with connection, ThreadPoolExecutor(1) as helper, _lock(database, connection) as acquire:
        while not acquire():
            if not wait:
                yield None
                return
            report(Progress(0, "Waiting for another import to finish"))
            time.sleep(0.1)
        with storage_errors():
            pacer = Pacer(database, connection, helper)
        yield pacer


@contextmanager
def _lock(database: Database, connection: Connection) -> Iterator[Callable[[], bool]]:
    def advisory() -> bool:
        with storage_errors(), connection.begin():
            return bool(connection.scalar(select(func.pg_try_advisory_lock(_BULK_LOCK))))

    if not database.is_sqlite:
        yield advisory
        return
    from filelock import FileLock, Timeout

    lock = FileLock(f"{database.location}.bulk-lock", mode=0o600)

    def on_file() -> bool:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    try:
        yield on_file
    finally:
        lock.release()
