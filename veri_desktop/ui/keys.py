"""The one place that decides whether a key is a command or text."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from veri_desktop.ui.commands import Command, is_chord

ARROWS = frozenset({"Up", "Down", "Left", "Right", "Home", "End", "PgUp", "PgDown"})

_Modifier = Qt.KeyboardModifier
_CHORD_MODIFIERS = (
    (_Modifier.ControlModifier, "Ctrl+"),
    (_Modifier.AltModifier, "Alt+"),
    (_Modifier.MetaModifier, "Meta+"),
)
_MODIFIER_KEYS = {Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_Meta}
_SYMBOLS = {"Enter": "↵", "Left": "←", "Right": "→", "Up": "↑", "Down": "↓"}
_SHORTEST_REPEAT_DELAY_MS = 90


def key_name(event: QKeyEvent) -> str:
    """Such as “S”, “?” or “Ctrl+Enter”; empty for a modifier alone."""
    if event.key() in _MODIFIER_KEYS or event.key() in (0, Qt.Key.Key_unknown):
        return ""
    name = QKeySequence(event.key()).toString().replace("Return", "Enter")
    held = event.modifiers()
    chord = "".join(word for modifier, word in _CHORD_MODIFIERS if held & modifier)
    if chord == "Ctrl+Alt+" and event.text().isprintable() and event.text():
        chord = ""  # Windows reports AltGr, which types characters, this way.
    # Layouts differ in which characters need Shift, so for a character it means nothing.
    shift_counts = len(name) > 1 or (chord and name.isalpha())
    return chord + ("Shift+" if shift_counts and held & _Modifier.ShiftModifier else "") + name


def key_cap(key: str) -> str:
    """A key as it is printed on screen."""
    if sys.platform == "darwin":
        key = key.replace("Ctrl+", "⌘").replace("Alt+", "⌥").replace("Shift+", "⇧")
    for word in ("Ctrl", "Alt", "Shift", "Meta"):
        key = key.replace(f"{word}+", f"{word} ")
    return " ".join(_SYMBOLS.get(part, part) for part in key.split(" "))


def is_text_box(widget: QObject) -> bool:
    return isinstance(widget, QLineEdit | QTextEdit | QPlainTextEdit) and not widget.isReadOnly()


class KeepsArrows:
    """For a list, tree or table in the window: `own_keys` move in it, and letters stay commands."""

    own_keys = ARROWS

    def takes_key(self, key: str) -> bool:
        return key in self.own_keys

    def keyboardSearch(self, search: str) -> None:
        """Qt would jump to the row that starts with the letter."""


class KeyRouter(QObject):
    """Sees each key before the focused widget does.

    A widget can define `takes_key(name) -> bool` to say which keys are its own. Otherwise a text
    box takes all but the chords that work while typing, and any other widget takes what no
    command wants.
    """

    def __init__(
        self,
        window: QWidget,
        look_up: Callable[[str], Command | None],
        run: Callable[[str], None],
        escape: Callable[[], None],
    ) -> None:
        super().__init__(window)
        self._window, self._look_up, self._run, self._escape = window, look_up, run, escape
        self._composing = False
        self._acted_key = ""
        self._pressed_at = 0
        window.installEventFilter(self)

    def follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Watching only the focused widget keeps every other event out of Python."""
        self._composing = False
        if new is not None and new.window() is self._window:
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._route(watched, event)
        if isinstance(event, QInputMethodEvent):
            self._composing = bool(event.preeditString())
        return False

    def _route(self, watched: QObject, event: QKeyEvent) -> bool:
        focused = self._window.focusWidget() or self._window
        if watched is not focused and watched is not self._window:
            return False
        if self._composing:
            return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
        key, held = key_name(event), self._is_held(event)
        command = self._look_up(key) if key else None
        if held and key == self._acted_key and not (command and command.repeats):
            return True  # Even if the command has since put the cursor in a text box.
        self._acted_key = "" if not held else self._acted_key
        if _takes(focused, key, command):
            return False
        if key == "Esc":
            self._escape()
            return True
        if command is None:
            return False
        self._acted_key = key
        if not held or command.repeats:
            self._run(command.id)
        return True

    def _is_held(self, event: QKeyEvent) -> bool:
        # X11 takes any release and press in one millisecond for a repeat, as a macro's can be.
        since_press = event.timestamp() - self._pressed_at
        if event.isAutoRepeat() and not (
            event.timestamp() and 0 <= since_press < _SHORTEST_REPEAT_DELAY_MS
        ):
            return True
        self._pressed_at = event.timestamp()
        return False


def _takes(widget: QWidget, key: str, command: Command | None) -> bool:
    if command and command.while_typing and is_chord(key):
        return False
    if hasattr(widget, "takes_key"):
        return bool(widget.takes_key(key))
    return is_text_box(widget) and key != "Esc"
