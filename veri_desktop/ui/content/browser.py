"""Read-only rich text that loads nothing, and opens a link only after showing its address."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QMouseEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from veri_desktop.domain.wording import shortened
from veri_desktop.ui.widgets.dialogs import Question


def offer_link(parent: QWidget, address: str) -> None:
    url = QUrl(address)
    if url.isValid() and url.scheme() in ("http", "https") and url.host():
        # The encoded form shows look-alike letters and hidden characters for what they are.
        exact = shortened(bytes(url.toEncoded().data()).decode(), 1000)
        host = url.host(QUrl.ComponentFormattingOption.FullyEncoded)
        message = f"It leads to {host}:\n\n{exact}"
        Question(parent, "Open this link?", message, "Open", lambda: QDesktopServices.openUrl(url))
    else:
        message = f"Only http and https links open. This one is:\n\n{shortened(address, 1000)}"
        Question(parent, "This link stays closed", message)


def find_in(view: QTextEdit | QPlainTextEdit, text: str, *, backwards: bool, wrap: bool) -> bool:
    flags = QTextDocument.FindFlag.FindBackward if backwards else QTextDocument.FindFlag(0)
    found = view.document().find(text, view.textCursor(), flags)
    if found.isNull() and wrap:
        edge = QTextCursor(view.document())
        if backwards:
            edge.movePosition(QTextCursor.MoveOperation.End)
        found = view.document().find(text, edge, flags)
    if not found.isNull():
        view.setTextCursor(found)
    return not found.isNull()


def restart_find(view: QTextEdit | QPlainTextEdit) -> None:
    """Lets a longer search text match where the shorter one did."""
    cursor = view.textCursor()
    cursor.setPosition(cursor.selectionStart())
    view.setTextCursor(cursor)


class Browser(QTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setProperty("look", "bare")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.viewport().setMouseTracking(True)

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Content never loads a file or an address."""

    def follow(self, action: str, subject: str) -> None:
        offer_link(self, subject)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        on_link = self.anchorAt(event.position().toPoint())
        shape = Qt.CursorShape.PointingHandCursor if on_link else Qt.CursorShape.IBeamCursor
        self.viewport().setCursor(shape)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        action, _, subject = self.anchorAt(event.position().toPoint()).partition(":")
        clicked = event.button() == Qt.MouseButton.LeftButton
        if action and clicked and not self.textCursor().hasSelection():
            self.follow(action, subject)
