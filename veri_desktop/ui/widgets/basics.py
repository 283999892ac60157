"""Labels, boxes and layouts. Every label here shows its text as text, never as markup."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from PySide6.QtCore import QDate, QDateTime, QLocale, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QTextCursor
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.score_configs import parse_number
from veri_desktop.domain.wording import plain_number, printable
from veri_desktop.ui import theme

Margins = int | tuple[int, int, int, int]
Part = QWidget | QLayout | None  # None is stretch.


class Label(QLabel):
    """`look` picks a style from the theme."""

    def __init__(self, text: str = "", look: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("look", look)
        self.setWordWrap(wrap)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(printable(text))

    def set_look(self, look: str) -> None:
        if look != self.property("look"):
            self.setProperty("look", look)
            self.style().unpolish(self)
            self.style().polish(self)


class LineLabel(Label):
    """One line that ends in an ellipsis rather than widen the window."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        box = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, box.width())
        with QPainter(self) as painter:
            painter.drawText(box, self.alignment() | Qt.TextFlag.TextSingleLine, text)


class Notice(Label):
    """A message that takes no room until there is one."""

    def __init__(self) -> None:
        super().__init__(wrap=True)
        self.setMargin(9)
        self.hide()

    def say(self, text: str, look: str = "error") -> None:
        if text:
            self.set_look(look)
        self.setText(text)
        self.setVisible(bool(text))


class TextBox(QTextEdit):
    """Plain text on several lines, each paragraph running in its own direction."""

    def __init__(self, name: str, placeholder: str = "", lines: int = 0) -> None:
        super().__init__()
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setAccessibleName(name)
        self.setPlaceholderText(placeholder)
        self._lines = lines
        if lines:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        if not self._lines:
            return super().sizeHint()
        return QSize(theme.px(200), self.fontMetrics().lineSpacing() * self._lines + 16)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height()) if self._lines else super().minimumSizeHint()

    def text(self) -> str:
        # toPlainText would turn non-breaking spaces into plain ones.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def focus_at_end(self) -> None:
        self.setFocus()
        self.moveCursor(QTextCursor.MoveOperation.End)

    def show_text(self, text: str) -> None:
        """Sets the text without reporting it as typed."""
        if text != self.text():
            blocked = self.blockSignals(True)
            self.setPlainText(printable(text))
            self.blockSignals(blocked)


def line_box(name: str, text: str = "", placeholder: str = "") -> QLineEdit:
    box = QLineEdit(text)
    box.setAccessibleName(name)
    box.setPlaceholderText(placeholder)
    return box


def number_in(box: QLineEdit) -> float | None:
    number = parse_number(box.text())
    if number is None and box.text().strip():
        raise Invalid(
            f"{box.accessibleName()}: “{box.text()}” is not a number such as 1000 or 0.5."
        )
    return number


def number_box(name: str, value: float | None, placeholder: str = "") -> QLineEdit:
    return line_box(name, "" if value is None else str(plain_number(value)), placeholder)


def count_box(name: str, value: int, most: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=most, value=value, suffix=suffix)
    box.setAccessibleName(name)
    return box


def tick_box(text: str, ticked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(ticked)
    return box


def choice_box(name: str, choices: Mapping[Any, str], current: object = None) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(9)
    set_choices(box, choices, current)
    return box


def set_choices(box: QComboBox, choices: Mapping[Any, str], current: object) -> None:
    wanted = [(value, printable(words)) for value, words in choices.items()]
    # Left alone if nothing changed, as its list may be open just now.
    if wanted != [(box.itemData(n), box.itemText(n)) for n in range(box.count())]:
        box.clear()
        for value, words in wanted:
            box.addItem(words, value)
    box.setCurrentIndex(list(choices).index(current) if current in choices else 0)


def step_choice(box: QComboBox, step: int) -> None:
    """As if the person had picked the choice that many further on."""
    box.setCurrentIndex((box.currentIndex() + step) % box.count())
    box.activated.emit(box.currentIndex())


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def _filled(box: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: Margins) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def frame(layout: QLayout, name: str = "") -> QFrame:
    """`name` picks a style from the theme."""
    widget = QFrame()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def field(caption: str, *parts: Part) -> QFrame:
    return frame(column(Label(caption, "strong"), *parts, spacing=4))


def centred(*parts: Part) -> QFrame:
    """The layout of an empty state."""
    for part in parts:
        if isinstance(part, QLabel):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return frame(column(None, *parts, None, spacing=14, margins=(60, 20, 60, 60)))


def date_and_time(moment: datetime) -> str:
    return QLocale().toString(_local(moment), "d MMM yyyy, HH:mm")


def short_date(moment: datetime) -> str:
    day = _local(moment).date()
    return QLocale().toString(
        day, "d MMM" if day.year() == QDate.currentDate().year() else "d MMM yyyy"
    )


def _local(moment: datetime) -> QDateTime:
    return QDateTime.fromSecsSinceEpoch(int(moment.timestamp()))
