"""The child process's side of a job. It imports no Qt, so it starts quickly."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from veri_desktop.domain.errors import Cancelled, VeriError
from veri_desktop.domain.progress import Progress, Report
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import back_up, open_workspace

_REPORT_EVERY_SECONDS = 0.1


def without_workspace(
    _database: Database, work: Callable[..., Any], *arguments: Any, report: Report
) -> Any:
    """Makes a job of a function that needs no workspace and reports no progress."""
    return work(*arguments)


def back_up_workspace(database: Database, *, report: Report) -> Path:
    return back_up(Path(database.location), "manual", report)


def work_in_child(*job: Any) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    do_job(*job)


def do_job(
    pipe: Connection, location: Path | str, work: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    next_report = 0.0

    def report(progress: Progress) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + _REPORT_EVERY_SECONDS
            if pipe.poll():  # A request to stop, or the window has gone.
                raise Cancelled
            pipe.send(("progress", progress))

    outcome: tuple[str, object]
    try:
        database = open_workspace(location)
        try:
            outcome = ("result", work(database, *arguments, report=report))
        finally:
            database.close()
    except VeriError as error:
        outcome = ("error", error)
    except Exception:
        outcome = ("crash", traceback.format_exc())
    with pipe, suppress(OSError):  # The window has closed.
        pipe.send(outcome)
