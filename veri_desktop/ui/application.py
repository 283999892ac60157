"""The application object, with what desktops expect of one."""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from veri_desktop import __version__


class Application(QApplication):
    # macOS names a double-clicked file in an event, not on the command line.
    file_opened = Signal(str)

    def __init__(self) -> None:
        super().__init__(["veri-desktop"])
        self.setApplicationName("Veri Desktop")
        self.setApplicationVersion(__version__)
        self.setDesktopFileName("veri-desktop")  # How Wayland finds the icon.
        # Searching an icon theme for Qt's own file dialog can hold the window for half a second.
        QIcon.setThemeSearchPaths([":/icons"])
        # It also reports each word of the command line that way, once, at the start.
        self._arguments = {Path(word).absolute() for word in sys.argv}

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        path = Path(event.file()).absolute()
        if path in self._arguments:
            self._arguments.remove(path)
        elif event.file():
            self.file_opened.emit(str(path))
        return True
