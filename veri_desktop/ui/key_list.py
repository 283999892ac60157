"""The list of keys, which is also where they are changed."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidgetItem, QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.ui import theme
from veri_desktop.ui.commands import BY_ID, COMMANDS, Keymap, screen_headings
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_cap, key_name
from veri_desktop.ui.widgets.basics import Label, column
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog
from veri_desktop.ui.widgets.picker import hinted_item, hinted_list

_ID_ROLE = Qt.ItemDataRole.UserRole


class KeyList(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Keys", "Change this key", cancel="Close")
        self._context = context
        self._changing: str | None = None
        self.list = hinted_list("Commands and their keys")
        self.list.setProperty("look", "boxed")
        self.list.installEventFilter(self)
        self.list.doubleClicked.connect(self.confirm)
        self.buttons.insertWidget(0, Button("Reset all", lambda: self._use(Keymap({}))))
        self.buttons.insertWidget(1, Button("No key", self._remove))
        self._fill()
        self.list.setCurrentRow(1)
        hint = "Number keys answer the outlined question. Esc leaves a text box and keeps the text."
        self.present(column(Label(hint, "muted", wrap=True), self.list), 620, 640)
        self.list.setFocus()

    def _fill(self) -> None:
        place, scrolled = self.list.currentRow(), self.list.verticalScrollBar().value()
        self.list.clear()
        for screen, title in screen_headings().items():
            commands = [command for command in COMMANDS if command.screen == screen]
            heading = QListWidgetItem(title.upper())
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(theme.font(11, bold=True))
            self.list.addItem(heading)
            for command in sorted(commands, key=lambda command: not command.menu):
                keys = "  or  ".join(map(key_cap, self._context.keymap.keys(command.id)))
                item = hinted_item(command.title.removesuffix("…"), keys)
                item.setData(_ID_ROLE, command.id)
                self.list.addItem(item)
        self.list.setCurrentRow(place)
        self.list.verticalScrollBar().setValue(scrolled)

    def confirm(self) -> None:
        self._changing = self.list.currentItem().data(_ID_ROLE)
        if self._changing:
            title = BY_ID[self._changing].title.removesuffix("…")
            self.notice.say(f"Press the new key for “{title}”, or Esc to keep it.", "info")
            self.list.setFocus()

    def _remove(self) -> None:
        if command_id := self.list.currentItem().data(_ID_ROLE):
            self._use(self._context.keymap.without_key(command_id))

    def _use(self, keymap: Keymap) -> None:
        self._context.set_keymap(keymap)
        self.notice.say("")
        self._fill()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (
            self._changing and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        ):
            return False
        if (key := key_name(event)) and not event.isAutoRepeat():
            command_id, self._changing = self._changing, None
            keymap = self._context.keymap
            try:
                self._use(keymap if key == "Esc" else keymap.with_key(command_id, key))
            except VeriError as error:
                self.notice.say(str(error))
        return True
