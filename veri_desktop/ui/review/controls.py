"""One card per question, generated from its score config."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from veri_desktop.domain.score_configs import Answer, ScoreConfig
from veri_desktop.domain.wording import printable
from veri_desktop.ui import theme
from veri_desktop.ui.context import Context
from veri_desktop.ui.review.sheet import keyed_answers
from veri_desktop.ui.widgets.basics import Label, LineLabel, TextBox, column, row
from veri_desktop.ui.widgets.buttons import Button, Wrapped, draw_box
from veri_desktop.ui.widgets.picker import Option, TypeAhead, matching

_EDITING_KEYS = {
    "Backspace",
    "Del",
    "Home",
    "End",
    "Ctrl+A",
    "Ctrl+C",
    "Ctrl+V",
    "Ctrl+X",
    "Ctrl+Z",
}


class NumberBox(QLineEdit):
    """Takes the keys that write a number. The others stay commands, so no Esc is needed."""

    def takes_key(self, key: str) -> bool:
        moves_cursor = key in ("Left", "Right") and bool(self.text())
        return (len(key) == 1 and key in "0123456789.,-") or key in _EDITING_KEYS or moves_cursor


class Control(QWidget):
    chosen = Signal(object)  # An answer that is whole, so the next question is up.
    typed = Signal(str)
    pressed = Signal()

    def __init__(self, context: Context, config: ScoreConfig) -> None:
        super().__init__()
        self.config, self.is_active = config, False
        self.setAccessibleName(config.title)
        self.setAccessibleDescription(config.spec.description)
        self.buttons: list[tuple[Answer, Button]] = []
        self.box: QLineEdit | TextBox | None = None
        self.wrapped: Wrapped | None = None
        spec = config.spec
        self._hint = "{} to {}".format(*spec.bounds) if spec.type == "numeric" else ""
        self._aside = Label(self._hint, "muted")
        layout = column(row(LineLabel(config.title, "strong"), self._aside, None), margins=12)
        if spec.description:
            layout.addWidget(Label(spec.description, "muted", wrap=True))
        self.setLayout(layout)
        if keyed := keyed_answers(spec):
            self._add_buttons(context, keyed)
        if spec.type == "numeric":
            self._add_box(NumberBox(), spec.allowed.capitalize())
        elif spec.type == "text":
            self._add_box(TextBox(config.title, lines=3), "Type the answer")
        elif not keyed:
            self._add_type_ahead()

    def _add_buttons(self, context: Context, keyed: dict[int, Answer]) -> None:
        for digit, answer in keyed.items():
            button = Button(str(answer), partial(self.chosen.emit, answer), "choice")
            button.setCheckable(True)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setAccessibleName(f"{self.config.title}: {answer}")
            context.show_key(button, f"review.digit_{digit}")
            self.buttons.append((answer, button))
        self.wrapped = Wrapped([button for _, button in self.buttons])
        self._add(self.wrapped)

    def _add_box(self, box: QLineEdit | TextBox, placeholder: str) -> None:
        self.box = box
        box.setAccessibleName(self.config.title)
        box.setPlaceholderText(placeholder)
        if isinstance(box, TextBox):
            box.textChanged.connect(lambda: self.typed.emit(box.text()))
        elif isinstance(box, NumberBox):
            box.textEdited.connect(self.typed)
        self._add(box)
        if self.buttons:
            box.hide()

    def _add_type_ahead(self) -> None:
        labels = self.config.spec.labels
        options = [
            Option(label.name, partial(self.chosen.emit, label.name), str(number))
            for number, label in enumerate(labels, 1)
        ]
        box = TypeAhead(self.config.title, partial(matching, options), offers_first=False)
        self._add_box(box, f"Type to search {len(labels)} labels")
        box.list.setFixedHeight(theme.px(158))
        box.list.hide()
        box.focus_changed.connect(self._show_list)
        self._add(box.list)

    def _add(self, widget: QWidget) -> None:
        layout = self.layout()
        assert layout
        layout.addWidget(widget)

    def _show_list(self, shown: bool) -> None:
        assert isinstance(self.box, TypeAhead)
        self.box.list.setVisible(shown)
        if shown:
            self.box.selectAll()
            self.box.filter()
            self.pressed.emit()

    def start_with(self, text: str) -> None:
        """Puts the cursor in the box, as if the reviewer had begun typing `text` there."""
        self.focus_box()
        if isinstance(self.box, TextBox):
            self.box.insertPlainText(text)
        elif self.box:
            self.box.insert(text)

    def focus_box(self) -> None:
        if isinstance(self.box, TextBox):
            self.box.focus_at_end()
        elif self.box:
            self.box.show()
            self.box.setFocus()
            self.box.selectAll()

    def show_answer(self, typed: Answer | None, *, in_box: bool = False) -> None:
        on_button = False
        for answer, button in self.buttons:
            is_it = typed is not None and answer == typed
            button.setChecked(is_it)
            on_button |= is_it
        text = "" if typed is None or on_button else str(typed)
        if isinstance(self.box, TextBox):
            self.box.show_text(text)
        elif self.box:
            if self.box.text() != text:
                self.box.setText(printable(text))
            if self.buttons:
                self.box.setVisible(in_box or bool(text))

    def set_active(self, active: bool) -> None:
        if active != self.is_active:
            self.is_active = active
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        c = theme.colours
        edge, width = (c.accent, 2) if self.is_active else (c.border, 1)
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), c.page, edge, 8, width)
