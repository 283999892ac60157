"""Long work, run in a child process so that it shares no lock with the window."""

import logging
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.progress import Progress, silently
from veri_desktop.store.database import Database

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """Calls `work(database, *arguments, report=…)`, then exactly one of the two callbacks."""

    title: str  # Empty for work that shows no progress.
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    on_result: Callable[[Any], object]
    on_error: Callable[[VeriError], object]
    # Work that ends sooner than a process could start has a thread, or is too slight even for that.
    runs_in: Literal["process", "thread", "place"] = "process"


class JobRunner(QObject):
    """Runs jobs one at a time, in order."""

    changed = Signal()

    def __init__(self, database: Database, parent: QObject) -> None:
        super().__init__(parent)
        self._database = database
        self._waiting: deque[Job] = deque()
        self._child: tuple[BaseProcess | Thread, Connection] | None = None
        self._timer = QTimer(self, interval=10)
        self._timer.timeout.connect(self._poll)
        self.progress = Progress(0, "")

    @property
    def running(self) -> Job | None:
        return self._waiting[0] if self._waiting else None

    def start(self, job: Job) -> None:
        if job.runs_in != "place" or self._waiting:
            self._waiting.append(job)
            self._start_next()
            return
        try:
            result = job.work(self._database, *job.arguments, report=silently)
        except VeriError as error:
            job.on_error(error)
        else:
            job.on_result(result)

    def _start_next(self) -> None:
        if self._waiting and not self._child:
            import multiprocessing

            from veri_desktop.ui.job_process import do_job, work_in_child

            job, context = self._waiting[0], multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            arguments = (theirs, self._database.location, job.work, job.arguments)
            worker: BaseProcess | Thread
            if job.runs_in == "thread":
                worker = Thread(target=do_job, args=arguments, daemon=True)
                worker.start()
            else:
                worker = context.Process(target=work_in_child, args=arguments, daemon=True)
                worker.start()
                theirs.close()
            self._child, self.progress = (worker, ours), Progress(0, "")
            self._timer.start()
        self.changed.emit()

    def _poll(self) -> None:
        while self._child and self._child[1].poll():
            try:
                kind, value = self._child[1].recv()
            except EOFError, OSError:
                kind, value = "crash", "The process ended without a result."
            if kind == "progress":
                self.progress = value
                self.changed.emit()
            else:
                self._finish(kind, value)

    def _finish(self, kind: str, value: Any) -> None:
        self._forget_child()
        job = self._waiting.popleft()
        self._start_next()
        if kind == "result":
            job.on_result(value)
        elif kind == "error":
            job.on_error(value)
        else:
            log.error("Background work failed: %s", value)
            job.on_error(VeriError("It stopped unexpectedly. The log has the details."))

    def _forget_child(self) -> None:
        assert self._child
        self._child[1].close()
        self._child = None
        self._timer.stop()

    def cancel(self) -> None:
        if self._child:
            with suppress(OSError):  # It has just ended.
                self._child[1].send("cancel")

    def withdraw(self, job: Job) -> None:
        """Cancels that job, whether it is running or still waits its turn."""
        if job is self.running:
            self.cancel()
        elif job in self._waiting:
            self._waiting.remove(job)

    def stop(self, patience_seconds: float = 0) -> None:
        """Ends all work with no callbacks. What it leaves hidden is swept at the next start."""
        self._waiting.clear()
        if self._child:
            worker = self._child[0]
            self.cancel()
            worker.join(patience_seconds)
            if not isinstance(worker, Thread):
                worker.kill()
                worker.join()
            self._forget_child()
