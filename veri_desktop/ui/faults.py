"""An unexpected error is logged and shown. The window stays open, with the work in it."""

import faulthandler
import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from veri_desktop.domain.errors import VeriError

if TYPE_CHECKING:
    from veri_desktop.ui.window import MainWindow

log = logging.getLogger("veri_desktop")

LOG_NAME = "veri-desktop.log"
LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"


def start_log(folder: Path) -> Path:
    path = folder / LOG_NAME
    path.touch(mode=0o600)
    handler = RotatingFileHandler(path, maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter(LOG_FORMAT))
    log.addHandler(handler)
    logging.raiseExceptions = False  # A full disk has its own message.
    if handler.stream:
        faulthandler.enable(handler.stream)
    return path


class FaultHandler:
    """For `sys.excepthook`, which is where Qt sends an error raised by a signal's handler."""

    def __init__(self, window: MainWindow, log_path: Path) -> None:
        self._window, self._log_path = window, log_path

    def __call__(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, VeriError):
            self._window.show_error(error)
            return
        log.error("Unexpected error", exc_info=(kind, error, trace))
        message = (
            f"{kind.__name__}: {str(error)[:300]}\n\n"
            f"Your completed reviews are saved. The details are in {self._log_path}"
        )
        # Later, because a dialog cannot open in the middle of a paint.
        QTimer.singleShot(
            0, self._window, lambda: self._window.say_once("Something went wrong", message)
        )
