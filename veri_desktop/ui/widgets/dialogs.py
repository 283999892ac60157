"""Dialogs. None of them blocks: each reports through a callback."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QStandardPaths, Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QKeyEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.ui.keys import key_name
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import Label, Notice, column, line_box, row
from veri_desktop.ui.widgets.buttons import Button, Look


class Dialog(QDialog):
    """A title, a body, and one main action. An error from `act` shows here and keeps it open."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        action: str,
        look: Look = "primary",
        cancel: str = "Cancel",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.notice = Notice()
        self.action_button = Button(action, self.confirm, look, "" if look == "danger" else "Enter")
        self.cancel_button = Button(cancel, self.reject, key="Esc")
        self.buttons = row(None, *([self.cancel_button] if cancel else []), self.action_button)
        heading = Label(title, "title", wrap=True)
        self._layout = column(heading, self.notice, self.buttons, spacing=14, margins=22)
        self.finished.connect(parent.window().activateWindow)

    def present(self, body: QLayout, width: int, height: int = 0) -> None:
        self._layout.insertLayout(1, body, 1)
        self.setLayout(self._layout)
        room = self.screen().availableSize()
        width = min(px(width), room.width() - 40)
        height = px(height) or self._layout.totalHeightForWidth(width)
        self.resize(width, min(height, room.height() - 50))
        self.open()
        self.activateWindow()

    def act(self) -> None:
        """What the main button does."""

    def confirm(self) -> None:
        if not self.action_button.isEnabled():
            return
        try:
            self.act()
        except VeriError as error:
            self.notice.say(str(error))
        else:
            self.accept()

    def event(self, event: QEvent) -> bool:
        """Grows with its messages, rather than squeeze the boxes."""
        if event.type() == QEvent.Type.LayoutRequest and (layout := self.layout()):
            needed = layout.minimumHeightForWidth(self.width())
            room = self.screen().availableSize().height() - 50
            self.resize(self.width(), max(self.height(), min(needed, room)))
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, focused = key_name(event), self.focusWidget()
        if key not in ("Enter", "Ctrl+Enter"):
            super().keyPressEvent(event)
        elif event.isAutoRepeat():
            return
        elif key == "Enter" and isinstance(focused, Button):
            focused.click()
        else:
            self.confirm()


class Question(Dialog):
    """A message with one action. A dangerous action needs more than Enter."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        message: str,
        action: str = "OK",
        on_confirm: Callable[[], object] | None = None,
        look: Look = "primary",
        cancel: str = "Cancel",
    ) -> None:
        super().__init__(parent, title, action, look, cancel if on_confirm else "")
        self._on_confirm = on_confirm
        self.message = Label(message, wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.present(column(self.message), 520)
        (self.cancel_button if look == "danger" else self.action_button).setFocus()

    def confirm(self) -> None:
        self.accept()
        if self._on_confirm:
            self._on_confirm()


class TextQuestion(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        hint: str,
        text: str,
        on_save: Callable[[str], object],
        action: str = "Save",
    ) -> None:
        super().__init__(parent, title, action)
        self._on_save = on_save
        self.hint, self.box = Label(hint, "muted", wrap=True), line_box(title, text)
        self.present(column(self.hint, self.box), 440)
        self.box.setFocus()
        self.box.selectAll()

    def act(self) -> None:
        self._on_save(self.box.text())


def offer_folder(parent: QWidget, title: str, message: str, folder: Path) -> None:
    show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder))
    Question(parent, title, message, "Open the folder", show, cancel="Close")


def choose_file(
    parent: QWidget,
    title: str,
    kinds: list[str],
    on_choice: Callable[[Path], object],
    save_as: str = "",
) -> None:
    """`kinds` are filters such as “JSON lines (*.jsonl)”. With `save_as`, the file may be new."""
    window, places = parent.window(), QStandardPaths.StandardLocation
    usual = places.DocumentsLocation if save_as else places.DownloadLocation
    folder = Path(window.property("folder") or QStandardPaths.writableLocation(usual))
    dialog = QFileDialog(parent, title, str(folder if folder.is_dir() else Path.home()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(kinds)
    if save_as:

        def use_suffix(kind: str) -> None:
            dialog.setDefaultSuffix(kind.rpartition(".")[2].rstrip(")"))

        use_suffix(kinds[0])
        dialog.filterSelected.connect(use_suffix)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # A dot in a queue's name would pass for the suffix, and a slash for a folder.
        dialog.selectFile(re.sub(r'[.\\/:*?"<>|\x00-\x1f]', "-", save_as))
    else:
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)

    def choose() -> None:
        path = Path(dialog.selectedFiles()[0])
        window.setProperty("folder", str(path.parent))
        on_choice(path)

    dialog.finished.connect(window.activateWindow)
    QTimer.singleShot(0, dialog, dialog.activateWindow)  # After any dialog that led here closes.
    dialog.accepted.connect(choose)
    dialog.open()
