"""Reads that may be slow, run beside the window. Only the latest request's result is shown."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer

from veri_desktop.domain.errors import Cancelled
from veri_desktop.domain.progress import Progress, Report
from veri_desktop.store.database import Database

Read = Callable[[Database, Report], Any]


class Loader(QObject):
    """For work done mostly inside SQLite, which lets go of Python's lock. Other work is a `Job`."""

    def __init__(self, database: Database, parent: QObject) -> None:
        super().__init__(parent)
        self._database = database
        self._thread = ThreadPoolExecutor(1)
        self._stopped: list[bool] = []
        self._pending: tuple[Future[Any], Callable[[Any], object]] | None = None
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._deliver)
        self.destroyed.connect(partial(self._thread.shutdown, wait=False, cancel_futures=True))

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def load(self, read: Read, on_result: Callable[[Any], object]) -> None:
        self.cancel()
        self._stopped = []
        self._pending = (self._thread.submit(_run, self._database, read, self._stopped), on_result)
        self._timer.start()

    def cancel(self) -> None:
        self._stopped.append(True)
        self._pending = None
        self._timer.stop()

    def _deliver(self) -> None:
        if self._pending and self._pending[0].done():
            future, on_result = self._pending
            self.cancel()
            on_result(future.result())


def _run(shared: Database, read: Read, stopped: list[bool]) -> Any:
    def report(_progress: Progress) -> None:
        if stopped:
            raise Cancelled

    # Connections of its own, because the window tells outside writes by its one connection.
    with closing(Database(shared.location, shared.clock)) as database:
        report(Progress(0, ""))
        return read(database, report)
