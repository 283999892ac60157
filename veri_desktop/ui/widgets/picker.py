"""Type-ahead choice from a list: the command palette, datasets, and long lists of labels."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)
from shiboken6 import isValid

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.wording import printable
from veri_desktop.ui import theme
from veri_desktop.ui.keys import key_name
from veri_desktop.ui.widgets.basics import Label, column
from veri_desktop.ui.widgets.dialogs import Question
from veri_desktop.ui.widgets.table import Index

HINT_ROLE = Qt.ItemDataRole.UserRole + 1
_LEFT_ON_PURPOSE = (
    Qt.FocusReason.MouseFocusReason,
    Qt.FocusReason.TabFocusReason,
    Qt.FocusReason.BacktabFocusReason,
    Qt.FocusReason.ShortcutFocusReason,
)


class Option(NamedTuple):
    text: str
    choose: Callable[[], object]
    hint: str = ""


def matching(options: Sequence[Option], typed: str) -> list[Option]:
    """Exact matches first, then those that start with the text, then those with all its words."""
    typed = typed.strip().casefold()
    if not typed:
        return list(options)
    ranked = []
    for option in options:
        text = option.text.casefold()
        tests = (
            text == typed,
            option.hint == typed and typed.isdigit(),
            text.startswith(typed),
            all(word in text for word in typed.split()),
        )
        if any(tests):
            ranked.append((tests.index(True), option))
    return [option for _, option in sorted(ranked, key=lambda pair: pair[0])]


class HintDelegate(QStyledItemDelegate):
    """Draws a row's hint at its right edge."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, theme.px(28) + theme.px(14) * index.data().startswith("\n"))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hint, box = index.data(HINT_ROLE) or "", QRect(option.rect).adjusted(0, 0, -10, 0)
        self.initStyleOption(option, index)
        room = box.width() - option.fontMetrics.horizontalAdvance(hint) - 24
        option.text = option.fontMetrics.elidedText(option.text, Qt.TextElideMode.ElideRight, room)
        style = option.widget.style()
        style.drawControl(style.ControlElement.CE_ItemViewItem, option, painter, option.widget)
        painter.setPen(QColor(theme.colours.muted))
        painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, hint)


def hinted_list(name: str) -> QListWidget:
    view = QListWidget()
    view.setAccessibleName(name)
    view.setItemDelegate(HintDelegate(view))
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return view


def hinted_item(text: str, hint: str) -> QListWidgetItem:
    item = QListWidgetItem(printable(text))
    item.setData(HINT_ROLE, hint)
    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, hint)
    return item


class TypeAhead(QLineEdit):
    """A text box that filters `list`. Arrows move in the list and Enter chooses."""

    chosen = Signal()
    filtered = Signal()
    focus_changed = Signal(bool)

    def __init__(
        self, name: str, options_for: Callable[[str], list[Option]], *, offers_first: bool = True
    ) -> None:
        """Without `offers_first`, Enter chooses nothing until something is typed or picked."""
        super().__init__()
        self._offers_first = offers_first
        self.setAccessibleName(name)
        self._options_for = options_for
        self._options: list[Option] = []
        self.list = hinted_list(f"{name}: choices")
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(self._choose)
        self.textChanged.connect(self.filter)

    def filter(self) -> None:
        self._options = self._options_for(self.text())
        self.list.clear()
        for option in self._options:
            self.list.addItem(hinted_item(option.text, option.hint))
        self.list.setCurrentRow(0 if self._offers_first or self.text() else -1)
        self.filtered.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = key_name(event)
        if key in ("Up", "Down"):
            row = self.list.currentRow() + (1 if key == "Down" else -1)
            self.list.setCurrentRow(max(0, min(row, self.list.count() - 1)))
        elif key != "Enter":
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self._choose()

    def _choose(self) -> None:
        if self.list.currentRow() >= 0:
            option = self._options[self.list.currentRow()]
            self.chosen.emit()
            try:
                option.choose()
            except VeriError as error:
                Question(self.window(), "That did not work", str(error))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (
            Qt.FocusReason.ActiveWindowFocusReason,
            Qt.FocusReason.PopupFocusReason,
        ):
            self.focus_changed.emit(False)


class Picker(QFrame):
    """Floats inside the window rather than in one of its own, so no key typed early is lost."""

    def __init__(
        self, window: QWidget, title: str, options_for: Callable[[str], list[Option]]
    ) -> None:
        super().__init__(window)
        self.setObjectName("picker")
        self._previous_focus = window.focusWidget()
        self.box = TypeAhead(title, options_for)
        self.box.chosen.connect(self.dismiss)
        self.box.installEventFilter(self)
        self.box.filtered.connect(self._fit)
        self._nothing = Label(look="muted")
        heading = Label(title, "strong", wrap=True)
        self._column = column(heading, self.box, self.box.list, self._nothing, margins=14)
        self.setLayout(self._column)
        self.box.filter()
        self.show()
        self.raise_()
        self.box.setFocus()

    def _fit(self) -> None:
        """As tall as its choices, with its top edge fixed."""
        choices, window = self.box.list, self.window()
        self._nothing.setText("Nothing matches." if self.box.text() else "Type it here.")
        self._nothing.setVisible(not choices.count())
        choices.setVisible(bool(choices.count()))
        line = theme.px(28) + 2 * choices.spacing()
        most = max(2, min(12, (window.height() - theme.px(230)) // line))
        choices.setFixedHeight(line * min(choices.count(), most) + 2 * choices.frameWidth())
        width = min(theme.px(560), window.width() - 40)
        self.ensurePolished()
        self._column.invalidate()
        height = self._column.totalHeightForWidth(width)
        self.setGeometry((window.width() - width) // 2, 70, width, height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Only the person closes it: otherwise the rest of their word would run as commands."""
        lost = isinstance(event, QFocusEvent) and event.lostFocus() and event.reason()
        if lost in _LEFT_ON_PURPOSE:
            self.dismiss()
        elif lost == Qt.FocusReason.OtherFocusReason or event.type() == QEvent.Type.WindowActivate:
            self._keep_focus()
        return False

    def _keep_focus(self) -> None:
        if (taker := self.window().focusWidget()) is not self.box:
            self._previous_focus = taker
            self.box.setFocus()

    def dismiss(self) -> None:
        self.box.removeEventFilter(self)
        self.box.blockSignals(True)
        previous = self._previous_focus
        if previous and isValid(previous) and self.window().focusWidget() is self.box:
            previous.setFocus()
        self.hide()
        self.deleteLater()
