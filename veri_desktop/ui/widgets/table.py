"""A calm, roomy table whose rows are described by data."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from veri_desktop.domain.wording import printable, shortened
from veri_desktop.ui import theme
from veri_desktop.ui.keys import KeepsArrows
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.buttons import CENTRED, draw_box

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    detail: str = ""  # A second line.
    warning: bool = False  # The second line needs attention.
    bold: bool = False
    muted: bool = False
    button: bool = False
    chips: Sequence[str] = ()
    progress: float | None = None
    widest: int = 260  # The most room it asks for.


class CellModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__()
        self.headers = headers
        self.rows: Sequence[Sequence[Cell]] = []

    def set_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def add_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        if rows:
            self.beginInsertRows(ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
            self.rows = [*self.rows, *rows]
            self.endInsertRows()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        named = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.headers[section] if named else None

    def cell(self, index: Index) -> Cell:
        return self.rows[index.row()][index.column()]

    def data(self, index: Index, role: int = 0) -> str | None:
        if not index.isValid() or role != Qt.ItemDataRole.DisplayRole:
            return None
        cell = self.cell(index)
        return ", ".join(filter(None, (cell.text, cell.detail, *cell.chips)))


class _CellDelegate(QStyledItemDelegate):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._cells = table.cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, c, box = self._cells.cell(index), theme.colours, QRect(option.rect)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(c.accent_wash))
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, QColor(c.border))
        inner = box.adjusted(12, 0, -8, 0)
        if cell.button:
            button = _band(box.adjusted(4, 0, -4, 0), px(32))
            draw_box(painter, button, c.page, c.edge, px(7))
            painter.setPen(QColor(c.text))
            painter.drawText(button, CENTRED, cell.text)
        elif cell.progress is not None:
            bar = _band(inner, 6)
            draw_box(painter, bar, c.border, c.border, 3)
            if cell.progress:
                bar.setWidth(max(6, round(bar.width() * cell.progress)))
                draw_box(painter, bar, c.accent, c.accent, 3)
        elif cell.chips:
            _draw_chips(painter, inner, cell.chips)
        else:
            shift = px(10) if cell.detail else 0
            ink, font = c.muted if cell.muted else c.text, theme.font(bold=cell.bold)
            _draw_line(painter, inner.translated(0, -shift), cell.text, ink, font)
            if cell.detail:
                ink = c.warning if cell.warning else c.muted
                _draw_line(painter, inner.translated(0, shift), cell.detail, ink, theme.font())
        painter.restore()


def _width(cells: Sequence[Cell]) -> int:
    """The room that a column asks for. Only its longest few cells are measured."""

    def of_one(cell: Cell) -> int:
        metrics = QFontMetrics(theme.font(bold=cell.bold))
        width = max(metrics.horizontalAdvance(_one_line(t)) for t in (cell.text, cell.detail))
        if cell.progress is not None:
            width = px(70)
        return min(width, px(cell.widest)) + (px(34) if cell.button else 24)

    longest = heapq.nlargest(8, cells, key=lambda cell: max(len(cell.text), len(cell.detail)))
    return max(map(of_one, longest), default=0)


def _one_line(text: str) -> str:
    return printable(shortened(text, 400))


def _band(box: QRect, height: int) -> QRect:
    return QRect(box.left(), box.center().y() - height // 2, box.width(), height)


def _draw_line(painter: QPainter, box: QRect, text: str, ink: str, font: QFont) -> None:
    painter.setFont(font)
    painter.setPen(QColor(ink))
    line = painter.fontMetrics().elidedText(
        _one_line(text), Qt.TextElideMode.ElideRight, box.width()
    )
    painter.drawText(box, _LEFT, line)


def _draw_chips(painter: QPainter, box: QRect, chips: Sequence[str]) -> None:
    """As many as fit, then a count of the rest."""
    painter.setFont(theme.font(12))
    metrics, band = painter.fontMetrics(), _band(box, px(21))
    for place, name in enumerate(chips):
        room = band.width() - px(16) - (px(36) if place < len(chips) - 1 else 0)
        overflows = place > 0 and metrics.horizontalAdvance(name) > room
        text = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room)
        text = f"+{len(chips) - place}" if overflows else text
        chip = QRect(
            band.left(), band.top(), metrics.horizontalAdvance(text) + px(16), band.height()
        )
        draw_box(painter, chip, theme.colours.sunken, theme.colours.border, band.height() / 2)
        painter.setPen(QColor(theme.colours.text))
        painter.drawText(chip, CENTRED, text)
        if overflows:
            return
        band.setLeft(chip.right() + px(5))


class Table(KeepsArrows, QTableView):
    """The columns in `stretch` share the room that the others leave.

    Those in `optional` show only once a row has something in them.
    """

    near_end = Signal()  # Time to read the next page, if there are pages.

    def __init__(
        self,
        name: str,
        headers: Sequence[str],
        stretch: Sequence[int],
        row_height: int = 58,
        optional: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self._row_height = row_height
        self.cells = CellModel(headers)
        self.cells.setParent(self)
        self._stretch, self._optional = stretch, optional
        self._widths: dict[int, int] = {}  # Of the other columns.
        self.setModel(self.cells)
        self.setItemDelegate(_CellDelegate(self))
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalScrollBar().valueChanged.connect(self._on_scroll)

    def _on_scroll(self, top_row: int) -> None:
        if top_row > self.verticalScrollBar().maximum() - 20:
            self.near_end.emit()

    def show_rows(self, rows: Sequence[Sequence[Cell]], selected: int = 0) -> None:
        if rows != self.cells.rows:
            self.cells.set_rows(rows)
        self.verticalHeader().setDefaultSectionSize(px(self._row_height))
        self._widths = {}
        self._make_room(rows)
        if rows:
            self.selectRow(max(0, min(selected, len(rows) - 1)))

    def add_rows(self, rows: Sequence[Sequence[Cell]]) -> None:
        self.cells.add_rows(rows)
        self._make_room(rows)

    def _make_room(self, rows: Sequence[Sequence[Cell]]) -> None:
        header = self.horizontalHeader()
        for column in set(range(header.count())).difference(self._stretch):
            cells = [line[column] for line in rows]
            if column in self._optional:
                unused = not (self._widths.get(column) or any(cell.text for cell in cells))
                self.setColumnHidden(column, unused)
                if unused:
                    continue
            least = self._widths.get(column) or header.sectionSizeHint(column)
            self._widths[column] = max(least, _width(cells))
        self.updateGeometries()

    def updateGeometries(self) -> None:
        header = self.horizontalHeader()
        share = (self.viewport().width() - sum(self._widths.values())) // len(self._stretch)
        for column in range(header.count()):
            header.resizeSection(column, self._widths.get(column, max(px(150), share)))
        super().updateGeometries()
