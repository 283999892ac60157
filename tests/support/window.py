"""Works the real window as a person does: with keys, sent to whatever has the focus."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from veri_desktop.store import items, reviews
from veri_desktop.ui.context import Context
from veri_desktop.ui.window import MainWindow


class Driver:
    def __init__(self, database):
        self.database = database
        self.window = MainWindow(QApplication.instance(), Context(database))
        self.window.setWindowState(Qt.WindowState.WindowNoState)
        self.window.resize(1280, 720)
        self.window.go("queues")
        self.window.show()
        self.window.activateWindow()
        assert QTest.qWaitForWindowActive(self.window)

    def close(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.window._abandon()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @property
    def screen(self):
        return self.window.current

    @property
    def dialog(self):
        """The dialog on top, or None."""
        return QApplication.activeModalWidget()

    @property
    def focused(self):
        top = self.dialog or self.window
        return top.focusWidget() or top

    @property
    def status(self):
        return self.window.status.message.text()

    def review(self, queue):
        self.window.review(queue.id)
        QApplication.processEvents()
        assert self.window.isActiveWindow(), "A stray window took the keyboard."
        return self.screen

    def press(self, keys, held=False):
        """`keys` is such as "3 t Ctrl+Enter". Nothing else runs between two of them."""
        for name in keys.split():
            combination = QKeySequence(name.replace("Enter", "Return"))[0]
            text = {"Enter": "\r", "Space": " "}.get(name, name if len(name) == 1 else "")
            self._send(combination.key(), combination.keyboardModifiers(), text, held)
        QApplication.processEvents()

    def type(self, text):
        for character in text:
            key = Qt.Key.Key_Return if character == "\n" else ord(character.upper()[0])
            self._send(key, Qt.KeyboardModifier.NoModifier, character, False)
        QApplication.processEvents()

    def _send(self, key, modifiers, text, held):
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            QApplication.sendEvent(self.focused, QKeyEvent(kind, key, modifiers, text, held))

    def command(self, words):
        """Runs a command through the palette."""
        self.press("Ctrl+K")
        self.type(words)
        self.press("Enter")

    def click(self, widget):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton)
        QApplication.processEvents()

    @property
    def position(self):
        sheet = self.screen.flow.sheet
        return sheet and sheet.item.position

    def stored(self, queue, position):
        """The window's reviewer's review of that item, read back from the file."""
        with self.database.read() as tx:
            item = items.at(tx, queue.id, position)
            return reviews.standing(tx, item.id, self.window.context.reviewer.id)

    def answers(self, queue, position):
        review = self.stored(queue, position)
        return review and list(review.answers.values())
