"""The window's side of syncing. A process does the work, and runs only if there are servers."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from veri_desktop.domain.remote import Ability, Connection
from veri_desktop.store import sync_status
from veri_desktop.store.database import Database
from veri_desktop.sync import launch

if TYPE_CHECKING:
    from multiprocessing.connection import Connection as Pipe
    from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)

_START_AFTER_MS = 250  # The first item is on screen before the worker competes with it.
_RESTART_AFTER_MS = 5000


class SyncClient(QObject):
    changed = Signal()  # `statuses` did.
    news = Signal()  # The worker did something that the reviewer may be waiting for.

    def __init__(self, database: Database, parent: QObject) -> None:
        super().__init__(parent)
        self._database = database
        self.statuses: dict[str, sync_status.Status] = {}  # By connection id.
        self.keys: dict[str, dict[str, str]] = {}  # Those that could not be saved.
        self.heard: set[str] = set()  # The connections that have been tried in this run.
        self.exhausted: dict[str, str | None] = {}  # The queue that each has no more of for us.
        self._watching: str | None = None
        self._stopped = False
        self._child: tuple[BaseProcess, Pipe] | None = None
        self._starter = QTimer(self, singleShot=True)
        self._starter.timeout.connect(self._start)
        self._listener = QTimer(self, interval=100)
        self._listener.timeout.connect(self._listen)

    def server(self, connection_id: str) -> Connection | None:
        status = self.statuses.get(connection_id)
        return status.connection if status else None

    def able_to(self, ability: Ability) -> list[Connection]:
        return [s.connection for s in self.statuses.values() if s.connection.can(ability)]

    @property
    def unsent(self) -> int:
        return sum(status.unsent for status in self.statuses.values())

    def refresh(self) -> None:
        with self._database.read() as tx:
            self.statuses = {status.connection.id: status for status in sync_status.of_all(tx)}
        if self.statuses and not (self._child or self._stopped or self._starter.isActive()):
            self._starter.start(_START_AFTER_MS)
        self.changed.emit()

    def watch(self, queue_id: str | None) -> None:
        """Items are held ahead in the queue that is on screen."""
        if queue_id != self._watching:
            self._watching, self.exhausted = queue_id, {}
            self._send("watch", queue_id)

    def hurry(self) -> None:
        self._send("hurry")

    def signed_in(self, connection: Connection, credentials: dict[str, str]) -> None:
        self.keys[connection.id] = credentials
        self.heard.add(connection.id)
        self._send("keys", self.keys)

    def _send(self, kind: str, value: object = None) -> None:
        if self._child:
            with suppress(OSError):  # `_listen` finds that it has ended.
                self._child[1].send((kind, value))

    def _start(self) -> None:
        import multiprocessing

        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        arguments = (theirs, self._database.location, self.keys)
        process = context.Process(target=launch.work, args=arguments, daemon=True)
        process.start()
        theirs.close()
        self._child = (process, ours)
        self._send("watch", self._watching)
        self._listener.start()

    def _listen(self) -> None:
        has_news = False
        try:
            while self._child and self._child[1].poll():
                connection_id, kind, value = self._child[1].recv()
                if kind == "fault":
                    log.error("Syncing failed: %s", value)
                else:
                    self.heard.add(connection_id)
                    self.exhausted[connection_id], has_news = value, True
        except EOFError, OSError:
            log.error("The sync process ended, and will be started again.")
            self._end(0)
            self.heard.clear()
            self._starter.start(_RESTART_AFTER_MS)
            has_news = True
        if has_news:
            self.news.emit()

    def stop(self) -> None:
        """Gives what waits a moment to leave. Ending the worker at any point loses nothing."""
        self._stopped = True
        self._starter.stop()
        if self._child:
            self._send("quit")
            self._end(launch.LAST_SEND_SECONDS + 0.3)

    def resume(self) -> None:
        self._stopped = False
        self.heard.clear()

    def _end(self, patience_seconds: float) -> None:
        assert self._child
        process, pipe = self._child
        process.join(patience_seconds if self.heard else 0)
        process.kill()
        process.join()
        pipe.close()
        self._listener.stop()
        self._child = None
