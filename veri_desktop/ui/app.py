"""Starts the window."""

import gc
import os
import signal
import sys
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from veri_desktop.domain.errors import StorageError, VeriError
from veri_desktop.store import queues
from veri_desktop.store.staying_open import staying_open
from veri_desktop.store.workspace import data_folder, open_workspace
from veri_desktop.ui import faults, theme, transfers
from veri_desktop.ui.application import Application
from veri_desktop.ui.context import Context
from veri_desktop.ui.single_instance import SingleInstance
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.window import MainWindow

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, _DISPLAY_VARIABLES))


def run(file: Path | None = None, queue: str | None = None) -> int:
    if not has_display():
        raise VeriError("There is no display for the window. `veri-desktop --help` lists commands.")
    app = Application()
    try:
        database = open_workspace()
    except StorageError as error:
        _say_why_it_cannot_start(app, error)
        raise
    instance = SingleInstance(data_folder())
    with staying_open(database), closing(instance):
        with database.read() as tx:
            queue_id = queues.find(tx, queue).id if queue else None
        request = {"file": str(file) if file else None, "queue": queue_id}
        if not instance.claim(request):
            return 0
        window = MainWindow(app, Context(database))
        sys.excepthook = faults.FaultHandler(window, faults.start_log(data_folder()))
        instance.requested.connect(lambda request: _serve(window, request))
        app.file_opened.connect(lambda file: _serve(window, {"file": file}))
        _serve(window, request)
        QTimer.singleShot(500, window, lambda: transfers.sweep_if_needed(window.context))
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: QTimer.singleShot(0, window, window.quit_now))
        gc.freeze()  # What is loaded stays, so the collector need not pause to look through it.
        return app.exec()


def _serve(window: MainWindow, request: dict[str, str | None]) -> None:
    failure = None
    try:
        if queue_id := request.get("queue"):
            window.review(queue_id)
    except Exception as error:  # Whatever one item does, the window must still open.
        failure = error
    if not window.current.name:
        window.go("queues")
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()
    if failure:
        sys.excepthook(type(failure), failure, failure.__traceback__)
    if file := request.get("file"):
        window.open_file(Path(file))


def _say_why_it_cannot_start(app: QApplication, error: StorageError) -> None:
    """Someone who double-clicked an icon has no terminal to read the message in."""
    if app.platformName() != "offscreen":
        theme.apply(app, "system", 1.0)
        owner = QWidget()
        Question(owner, "Veri Desktop cannot start", str(error)).finished.connect(app.quit)
        app.exec()
