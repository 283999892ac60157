"""What every screen is given: the workspace, the reviewer, preferences and ways to speak."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.reviews import Reviewer
from veri_desktop.store import reviewers, settings
from veri_desktop.store.database import Database
from veri_desktop.ui.commands import Actions, Keymap
from veri_desktop.ui.jobs import JobRunner
from veri_desktop.ui.sync.client import SyncClient
from veri_desktop.ui.widgets.buttons import Button, Look


class Context(QObject):
    command = Signal(str)  # Runs a command by its id.
    review_requested = Signal(str)  # A queue's id.
    review_offered = Signal(str)  # The same, but only if the reviewer is not busy.
    trace_requested = Signal(str, str)  # A target's id, and a title for it.
    changed = Signal()  # The workspace changed, so lists should be read again.
    counts_changed = Signal(str, int)  # A queue's id, and how many of its items are left.
    said = Signal(str)  # A passing message for the status bar.
    restyled = Signal()
    keys_changed = Signal()
    focus_moved = Signal(object)  # The widget that now has the keyboard.

    def __init__(self, database: Database) -> None:
        super().__init__()
        self.database = database
        with database.read() as tx:
            self._preferences = settings.load(tx)
        # Reading is enough after the first run, so the window opens even on a full disk.
        known = "reviewer_id" in self._preferences
        with database.read() if known else database.write() as tx:
            self.reviewer: Reviewer = reviewers.me(tx)
        self.keymap = Keymap(self.preference("keys", {}))
        self.jobs = JobRunner(database, self)
        self.sync = SyncClient(database, self)

    def preference(self, name: str, default: Any) -> Any:
        return self._preferences.get(name, default)

    def set_preference(self, name: str, value: Any) -> None:
        with self.database.write() as tx:
            settings.save(tx, name, value)
        self._preferences[name] = value

    def rename_me(self, name: str) -> None:
        with self.database.write() as tx:
            self.reviewer = reviewers.rename(tx, self.reviewer.id, name)
        self.said.emit("")

    def set_keymap(self, keymap: Keymap) -> None:
        self.set_preference("keys", keymap.changes)
        self.keymap = keymap
        self.keys_changed.emit()

    def button(self, text: str, command_id: str, look: Look = "plain") -> Button:
        """A button that runs a command and shows its current key."""
        button = Button(text, lambda: self.command.emit(command_id), look)
        self.show_key(button, command_id)
        return button

    def show_key(self, button: Button, command_id: str) -> None:
        _KeyFollower(button, lambda: button.set_key(self.keymap.first_key(command_id)), self)


class _KeyFollower(QObject):
    """A child of its button, so the connection ends when the button does."""

    def __init__(self, button: Button, update: Callable[[], None], context: Context) -> None:
        super().__init__(button)
        self._update = update
        context.keys_changed.connect(self.update)
        update()

    def update(self) -> None:
        self._update()


class Screen(QWidget):
    """One page of the window. Its commands' ids start with its `name`."""

    name = ""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context

    def commands(self) -> Actions:
        """What each of this screen's commands does. One that is left out is unavailable."""
        return {}

    def ticked(self) -> set[str]:
        """The commands that are switches, and on."""
        return set()

    def refresh(self) -> None:
        """Reads the workspace again."""

    def take_focus(self) -> None:
        """Puts the keyboard where it rests on this screen. Esc does this."""
        self.setFocus()

    def leave(self) -> None:
        """Raises a `VeriError` to stay, if leaving would lose something."""

    def queue_id(self) -> str | None:
        """The queue that is open or selected here."""
        return None

    def show_error(self, error: VeriError) -> bool:
        """False if this screen has no place for it."""
        return False
