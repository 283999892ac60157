"""Works out figures off the window's thread.

A child process takes longer to start than the figures take to compute, and jobs wait their turn
behind a judge's run. The work is in SQLite and NumPy, which leave Python free for the window.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

from veri_desktop.domain.errors import VeriError
from veri_desktop.store.database import Database

T = TypeVar("T")


def _call(database: Database, work: Callable[[Database], T]) -> T:
    # Its own connection, since the window watches for changes through the one that it has.
    with closing(Database(database.location, database.clock)) as own:
        return work(own)


class Loader(QObject):
    """Newer work replaces unfinished work of the same name, whose result is never shown."""

    def __init__(
        self, parent: QObject, database: Database, on_error: Callable[[VeriError], object]
    ) -> None:
        super().__init__(parent)
        self._database, self._on_error = database, on_error
        self._thread = ThreadPoolExecutor(1, "calibration")
        self.pending: dict[str, tuple[Future[Any], Callable[[Any], object]]] = {}
        self._timer = QTimer(self, interval=10)
        self._timer.timeout.connect(self._deliver)

    def start(
        self, name: str, work: Callable[[Database], T], on_result: Callable[[T], object]
    ) -> None:
        self.drop(name)
        self.pending[name] = self._thread.submit(_call, self._database, work), on_result
        self._timer.start()

    def drop(self, name: str) -> None:
        if name in self.pending:
            self.pending.pop(name)[0].cancel()

    def _deliver(self) -> None:
        if not self.pending:
            self._timer.stop()
        elif name := next((key for key, (work, _) in self.pending.items() if work.done()), None):
            future, on_result = self.pending.pop(name)
            try:
                on_result(future.result())
            except VeriError as error:
                self._on_error(error)
