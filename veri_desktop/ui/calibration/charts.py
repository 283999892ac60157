"""The confusion matrix and the scatter plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QAbstractTableModel, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from veri_desktop.domain.calibration import Confusion
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.ui import theme
from veri_desktop.ui.keys import KeepsArrows
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.buttons import CENTRED, draw_box
from veri_desktop.ui.widgets.table import ROOT, Index

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Point

_RED = "#e5484d"  # The theme's red is an ink, which turns muddy as a wash.


class _MatrixModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.confusion, self.most = Confusion([], []), 1
        self.used: list[int] = []

    def show(self, confusion: Confusion) -> None:
        self.beginResetModel()
        self.confusion, self.used = confusion, confusion.used
        self.most = max(map(max, confusion.counts))
        self.endResetModel()

    @property
    def crowded(self) -> bool:
        return len(self.used) > 3

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.used)

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not 0 <= section < len(self.used):
            return None
        label = printable(shortened(self.confusion.labels[self.used[section]], 24))
        who = "People" if orientation == Qt.Orientation.Vertical else "Judge"
        return label if self.crowded else f"{who}: {label}"

    def count(self, index: Index) -> int:
        return self.confusion.counts[self.used[index.row()]][self.used[index.column()]]

    def data(self, index: Index, role: int = 0) -> str | None:
        shown = index.isValid() and role == Qt.ItemDataRole.DisplayRole
        return f"{self.count(index):,}" if shown else None


class _Heat(QStyledItemDelegate):
    def __init__(self, cells: _MatrixModel) -> None:
        super().__init__(cells)
        self._cells = cells

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        c, count, agrees = theme.colours, self._cells.count(index), index.row() == index.column()
        weight = count / self._cells.most
        fill = QColor(c.accent if agrees else _RED)
        # The middle shades, on which neither ink reads well, are skipped.
        solid = agrees and weight > 0.6
        fill.setAlphaF(1 if solid else 0.08 + 0.3 * weight**0.5)
        colour = fill.name(QColor.NameFormat.HexArgb) if count else c.sunken
        box = QRect(option.rect).adjusted(2, 2, -2, -2)
        painter.save()
        draw_box(painter, box, colour, "transparent", px(5))
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_box(painter, box.adjusted(-1, -1, 1, 1), "transparent", c.text, px(6), 2)
        painter.setFont(theme.font(14 if self._cells.crowded else 20, bold=bool(count)))
        painter.setPen(QColor(c.on_accent if solid else c.text if count else c.muted))
        painter.drawText(box, CENTRED, index.data())
        painter.restore()


class Matrix(KeepsArrows, QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.cells = _MatrixModel(self)
        self.setModel(self.cells)
        self.setItemDelegate(_Heat(self.cells))
        self.setAccessibleName("People's labels against the judge's")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setStyleSheet(
            "QHeaderView::section, QTableCornerButton::section"
            "{border: none; padding: 4px; background: transparent}"
        )
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        for header, least in ((self.horizontalHeader(), 56), (self.verticalHeader(), 30)):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setMinimumSectionSize(px(least))
            header.setSectionsClickable(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)

    def show_confusion(self, confusion: Confusion) -> None:
        if confusion != self.cells.confusion:
            row, column = self.currentIndex().row(), self.currentIndex().column()
            self.cells.show(confusion)
            last = len(self.cells.used) - 1
            self.setCurrentIndex(
                self.cells.index(max(0, min(row, last)), max(0, min(column, last)))
            )

    @property
    def chosen(self) -> tuple[int, int]:
        """People's label and the judge's, by their places."""
        index = self.currentIndex()
        return self.cells.used[index.row()], self.cells.used[index.column()]


class Scatter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.points: Sequence[Point] = ()
        self._bounds: tuple[float, float] = (0, 1)
        self.setAccessibleName("The judge's scores plotted against people's")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(px(200), px(160))

    def show_points(self, points: Sequence[Point], bounds: tuple[float, float]) -> None:
        self.points, self._bounds = points, bounds
        self.setVisible(bool(points))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, (low, high) = theme.colours, self._bounds
        plot = self.rect().adjusted(px(54), px(12), -px(14), -px(28))

        def at(people: float, judge: float) -> QPointF:
            x, y = ((value - low) / (high - low) for value in (people, judge))
            return QPointF(plot.left() + x * plot.width(), plot.bottom() - y * plot.height())

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(c.edge))
            painter.drawPolyline([at(low, high), at(low, low), at(high, low)])
            painter.setPen(QPen(QColor(c.edge), 1, Qt.PenStyle.DashLine))
            painter.drawLine(at(low, low), at(high, high))
            painter.setFont(theme.font(12))
            painter.setPen(QColor(c.muted))
            middle = (low + high) / 2
            for value in (low, middle, high):
                for name, centre in (
                    ("People", at(value, low) + QPointF(0, px(18))),
                    ("Judge", at(low, value) - QPointF(px(32), 0)),
                ):
                    box = QRect(0, 0, px(70), px(20))
                    box.moveCenter(centre.toPoint())
                    painter.drawText(box, CENTRED, name if value == middle else f"{value:g}")
            ink = QColor(c.accent_text)
            ink.setAlphaF(0.45)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            most = max((point.items for point in self.points), default=1)
            for point in self.points:
                radius = px(2) + px(7) * (point.items / max(most, 10)) ** 0.5
                painter.drawEllipse(at(point.people, point.judge), radius, radius)
