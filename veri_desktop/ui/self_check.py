"""The self-check's part in the real window."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImageReader, QKeyEvent
from PySide6.QtWidgets import QApplication, QDialog

from veri_desktop.domain.errors import VeriError
from veri_desktop.store.workspace import open_workspace
from veri_desktop.ui.app import has_display
from veri_desktop.ui.application import Application
from veri_desktop.ui.context import Context
from veri_desktop.ui.review.screen import ReviewScreen
from veri_desktop.ui.screens import SCREENS
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.window import MainWindow

_PATIENCE_SECONDS = 60
_PICTURES = {b"png", b"jpeg", b"gif", b"webp", b"svg"}


def review_in_window(pack: Path) -> str:
    """Answers True to the pack's first item, then opens everything. Names Qt's platform."""
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    app = Application()
    if missing := _PICTURES - {bytes(one.data()) for one in QImageReader.supportedImageFormats()}:
        raise VeriError(f"Qt cannot read these pictures: {b', '.join(missing).decode()}.")
    with closing(open_workspace()) as database:
        window = MainWindow(app, Context(database))
        try:
            _Visit(window).run(pack)
        finally:
            sys.excepthook = sys.__excepthook__
            window.close()
    return app.platformName()


class _Visit:
    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._faults: list[BaseException] = []

    def run(self, pack: Path) -> None:
        window = self._window
        # Qt sends an error in a signal's handler here, and carries on.
        sys.excepthook = lambda _kind, error, _trace: self._faults.append(error)
        window.go("queues")
        window.show()
        if window.windowIcon().pixmap(32).isNull():
            raise VeriError("The icon could not be drawn.")
        window.open_file(pack)  # In a child process, as all long work is.
        self._wait_for("the pack's first item", lambda: isinstance(window.current, ReviewScreen))
        for key, text in ((Qt.Key.Key_T, "t"), (Qt.Key.Key_Return, "\r")):
            for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
                event = QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier, text)
                QApplication.sendEvent(window.focusWidget() or window, event)
        for name in (*SCREENS, "sample", "guide", "about"):
            window.run(f"app.{name}")
            self._wait_for(name, lambda: not window.context.jobs.running)
            for dialog in window.findChildren(QDialog):
                dialog.reject()
        if not (isinstance(window.current, ReviewScreen) and window.current.flow.sheet):
            raise VeriError("The sample queue did not open.")

    def _wait_for(self, what: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            ready = is_ready()
            QApplication.processEvents()
            self._window.grab()  # Paints it, even where nothing shows.
            if self._faults:
                raise self._faults[0]
            if question := self._window.findChild(Question):
                raise VeriError(f"{question.windowTitle()}: {question.message.text()}")
            if ready:
                return
            if time.monotonic() > deadline:
                raise VeriError(f"The window did not show {what}.")
            time.sleep(0.05)
