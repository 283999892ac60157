"""Reads that may be slow, run beside the window. Only the latest request's result is shown."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Event
from typing import Any

from PySide6.QtCore import QObject, QTimer

from veri_desktop.domain.errors import Cancelled, VeriError
from veri_desktop.domain.progress import Progress, Report
from veri_desktop.store.database import Database

Read = Callable[[Database, Report], Any]


class Loader(QObject):
    """For work done mostly in SQLite or NumPy, which let go of Python's lock. The rest is a `Job`.

    Without `on_error`, a failure goes to the window like any other.
    """

    def __init__(
        self,
        database: Database,
        parent: QObject,
        on_error: Callable[[VeriError], object] | None = None,
    ) -> None:
        super().__init__(parent)
        # Connections of its own, because the window tells outside writes by its one connection.
        self._database = Database(database.location, database.clock)
        self._on_error = on_error
        self._thread = ThreadPoolExecutor(1)
        self._stopped = Event()
        self._pending: tuple[Future[Any], Callable[[Any], object]] | None = None
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._deliver)
        self.destroyed.connect(partial(self._thread.shutdown, wait=False, cancel_futures=True))

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def load(self, read: Read, on_result: Callable[[Any], object]) -> None:
        self.cancel()
        self._stopped = Event()
        self._pending = (self._thread.submit(_run, self._database, read, self._stopped), on_result)
        self._timer.start()

    def cancel(self) -> None:
        self._stopped.set()
        self._pending = None
        self._timer.stop()

    def _deliver(self) -> None:
        if self._pending and self._pending[0].done():
            future, on_result = self._pending
            self.cancel()
            try:
                on_result(future.result())
            except VeriError as error:
                if self._on_error is None:
                    raise
                self._on_error(error)


def _run(database: Database, read: Read, stopped: Event) -> Any:
    def report(_progress: Progress) -> None:
        if stopped.is_set():
            raise Cancelled

    with closing(database):
        report(Progress(0, ""))
        return read(database, report)
