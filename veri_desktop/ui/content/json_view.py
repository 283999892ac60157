"""An item as a JSON tree, with the selected value in full beneath it."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QMenu,
    QScrollBar,
    QSplitter,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeView,
)

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.domain.wording import printable
from veri_desktop.ui import theme
from veri_desktop.ui.content.exact_view import PagedText
from veri_desktop.ui.content.json_model import JsonModel, Key, Node
from veri_desktop.ui.keys import KeepsArrows
from veri_desktop.ui.widgets.table import Index

_ROWS_OPEN_AT_FIRST = 40
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class _RowDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, theme.px(23))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        node: Node = index.internalPointer()
        c, box, is_part = theme.colours, QRect(option.rect), len(node.trail) == 1
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(c.selected))
        painter.setFont(theme.font(12.5, mono=True, bold=is_part))
        metrics = painter.fontMetrics()
        label = metrics.elidedText(node.label, Qt.TextElideMode.ElideRight, box.width() // 2)
        painter.setPen(QColor(c.text if is_part else c.muted if node.is_group else c.key))
        painter.drawText(box, _LEFT, label)
        box.setLeft(box.left() + metrics.horizontalAdvance(label + "  "))
        text, colour = node.line
        painter.setFont(theme.font(12.5, mono=True))
        painter.setPen(QColor(colour))
        painter.drawText(
            box, _LEFT, metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() - 8)
        )


class Tree(KeepsArrows, QTreeView):
    """The arrows move in it while it has the focus."""


class JsonView(QSplitter):
    title = "JSON"

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.model = JsonModel()
        self.model.setParent(self)
        self.tree = Tree()
        self.tree.setAccessibleName("JSON tree")
        self.tree.setModel(self.model)
        self.tree.setItemDelegate(_RowDelegate(self))
        self.tree.setHeaderHidden(True)
        self.tree.setUniformRowHeights(True)
        self.tree.setViewportMargins(10, 8, 0, 0)
        self.tree.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_menu)
        self.tree.expanded.connect(lambda index: self._remember(index, is_open=True))
        self.tree.collapsed.connect(lambda index: self._remember(index, is_open=False))
        self.tree.selectionModel().currentChanged.connect(self._show_value)
        self.value = PagedText("Selected value")
        self.addWidget(self.tree)
        self.addWidget(self.value)
        self.setHandleWidth(1)
        self.setSizes([700, 300])
        self.setFocusProxy(self.tree)
        self._chosen: dict[tuple[Key, ...], bool] = {}

    def show_parts(self, parts: Parts) -> None:
        named = {
            "input": parts.input,
            "output": parts.output,
            "expected": parts.expected,
            "record": parts.record,
        }
        self.show_value({name: value for name, value in named.items() if value is not ABSENT})

    def show_value(self, value: Json) -> None:
        self.model.show(value)
        self.value.hide()
        roots = self.model.root.children
        self.tree.blockSignals(True)
        for node in roots:
            self._open(node, _ROWS_OPEN_AT_FIRST if node.key != "record" or len(roots) == 1 else 0)
        self.tree.blockSignals(False)
        self.go_to_output()

    def go_to_start(self) -> None:
        self.tree.setCurrentIndex(self.model.index(0, 0))

    def go_to_output(self) -> None:
        if output := next((n for n in self.model.root.children if n.key == "output"), None):
            self.tree.setCurrentIndex(self.model.index_of(output))
            self.tree.scrollTo(self.tree.currentIndex(), QTreeView.ScrollHint.PositionAtCenter)

    def _open(self, node: Node, spare_rows: int) -> int:
        """Opens what the reader opened before, and more while rows are spare. Returns the rest."""
        by_default = spare_rows > 0 and not node.is_group and not isinstance(node.value, str)
        if not self._chosen.get(node.trail, by_default) or not node.has_children:
            return spare_rows
        self.tree.expand(self.model.index_of(node))
        spare_rows -= len(node.children)
        for child in node.children:
            spare_rows = self._open(child, spare_rows)
        return spare_rows

    def _remember(self, index: QModelIndex, *, is_open: bool) -> None:
        self._chosen[self.model.node(index).trail] = is_open

    def _show_value(self, index: QModelIndex) -> None:
        node = self.model.node(index)
        needs_room = isinstance(node.value, str) and (len(node.value) > 50 or "\n" in node.value)
        self.value.setVisible(needs_room)
        if needs_room:
            self.value.show_sections([("", node.value)])

    def verticalScrollBar(self) -> QScrollBar:
        return self.tree.verticalScrollBar()

    def copy_value(self) -> bool:
        return self._copy(lambda node: node.text)

    def copy_path(self) -> bool:
        return self._copy(lambda node: node.path)

    def _copy(self, text_of: Callable[[Node], str]) -> bool:
        index = self.tree.currentIndex()
        if index.isValid():
            QApplication.clipboard().setText(printable(text_of(self.model.node(index))))
        return index.isValid()

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy value", self.copy_value)
        menu.addAction("Copy path", self.copy_path)
        menu.popup(self.tree.viewport().mapToGlobal(point))

    def find_text(self, text: str, *, backwards: bool = False, again: bool = True) -> bool:
        here = _place(self.model.node(self.tree.currentIndex()))
        first = chosen = last = None
        for node in self.model.root.matches(text.casefold()):
            first, last, place = first or node, node, _place(node)
            if backwards and place < here:
                chosen = node
            elif not backwards and (place > here or (place == here and not again)):
                chosen = node
                break
        chosen = chosen or (last if backwards else first)
        if chosen is None:
            return False
        self.tree.setCurrentIndex(self.model.index_of(chosen))
        self.tree.scrollTo(self.tree.currentIndex())
        if not self.value.isHidden():
            self.value.find_text(text, again=False)
        return True


def _place(node: Node) -> tuple[int, ...]:
    """Sorts nodes in reading order."""
    return (*_place(node.parent), node.row) if node.parent else ()
