"""A trace's spans as a tree with duration bars, and the selected span beside or beneath it."""

from PySide6.QtCore import QAbstractListModel, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QListView,
    QScrollBar,
    QSplitter,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabWidget,
    QWidget,
)

from veri_desktop.domain import spans
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.spans import Span
from veri_desktop.domain.targets import ABSENT
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.ui import theme
from veri_desktop.ui.content.conversation_view import ConversationView
from veri_desktop.ui.content.figures import dollars, duration, summary_line
from veri_desktop.ui.content.json_view import JsonView
from veri_desktop.ui.keys import ARROWS, KeepsArrows
from veri_desktop.ui.theme import px
from veri_desktop.ui.widgets.basics import LineLabel, Notice, column, frame
from veri_desktop.ui.widgets.buttons import draw_box
from veri_desktop.ui.widgets.table import ROOT, Index

_MIDDLE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class SpanModel(QAbstractListModel):
    """One row for each span, in tree order."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.spans: list[Span] = []
        self.summary = spans.summary([])

    def show(self, outline: list[Span]) -> None:
        self.beginResetModel()
        self.spans, self.summary = outline, spans.summary(outline)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.spans)

    def data(self, index: Index, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole or not index.isValid():
            return None
        span = self.spans[index.row()]
        words = (printable(span.name), span.status, duration(span.latency_ms), dollars(span.cost))
        return ", ".join(filter(None, words))


class _SpanRow(QStyledItemDelegate):
    def __init__(self, model: SpanModel) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, px(26))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        c, span, whole = theme.colours, self._model.spans[index.row()], self._model.summary
        box, failed = QRect(option.rect), span.status == "error"
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(c.selected))
        box.adjust(22, 0, -10, 0)
        painter.setFont(theme.font(12))
        painter.setPen(QColor(c.muted))
        for text, width in (
            (dollars(span.cost), 66 if whole.cost else 0),
            (duration(span.latency_ms), 62),
        ):
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | _MIDDLE, text)
            box.setRight(box.right() - px(width))
        track = QRect(box.right() - box.width() // 3, box.center().y() - 3, box.width() // 3, 7)
        box.setRight(track.left() - 8)
        for level in range(min(span.depth, 10)):
            painter.fillRect(
                box.left() + px(4 + 12 * level), box.top(), 1, box.height(), QColor(c.border)
            )
        box.setLeft(box.left() + px(12) * min(span.depth, 10))
        painter.setFont(theme.font(bold=span.kind == "llm"))
        painter.setPen(QColor(c.bad if failed else c.text))
        name = ("⚠ " if failed else "") + printable(shortened(span.name, 200))
        painter.drawText(
            box,
            _MIDDLE,
            painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, box.width()),
        )
        if span.start_ns and whole.start_ns and whole.latency_ms and span.latency_ms is not None:
            scale = track.width() / whole.latency_ms
            left = track.left() + round((span.start_ns - whole.start_ns) / 1e6 * scale)
            bar = QRect(left, track.top(), max(3, round(span.latency_ms * scale)), track.height())
            colour = c.bad if failed else c.accent if span.kind == "llm" else c.edge
            draw_box(painter, bar, colour, colour, 2)


class _SpanList(KeepsArrows, QListView):
    own_keys = ARROWS - {"Left", "Right"}


class SpanView(QSplitter):
    """`scores` is the page for the selected span's scores, which its owner fills."""

    selected = Signal()

    def __init__(self, scores: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._record: Json = None
        self.model = SpanModel(self)
        self.summary, self.failure = LineLabel(look="muted"), Notice()
        self.summary.setContentsMargins(22, 8, 10, 2)
        self.list = _SpanList()
        self.list.setAccessibleName("Spans")
        self.list.setModel(self.model)
        self.list.setItemDelegate(_SpanRow(self.model))
        self.list.setUniformItemSizes(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.list.selectionModel().currentChanged.connect(self._show_span)
        self.preview, self.attributes = ConversationView(), JsonView()
        self.tabs = QTabWidget()
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBar().setDrawBase(False)
        for page, title in (
            (self.preview, "Preview"),
            (scores, "Scores"),
            (self.attributes, "Attributes"),
        ):
            self.tabs.addTab(page, title)
        self.tabs.currentChanged.connect(self._show_span)
        self.addWidget(frame(column(self.summary, self.list, spacing=4)))
        self.addWidget(frame(column(self.failure, self.tabs, spacing=0)))
        self.setHandleWidth(1)
        self.setChildrenCollapsible(False)
        self.setSizes([4000, 6000])
        self.setFocusProxy(self.list)

    @property
    def span(self) -> Span | None:
        row = self.list.currentIndex().row()
        return self.model.spans[row] if row >= 0 else None

    def show_trace(self, record: Json, outline: list[Span], span_id: str | None) -> None:
        self._record = record
        self.model.show(outline)
        self.summary.setText(summary_line(self.model.summary))
        row = next((row for row, span in enumerate(outline) if span.id == span_id), 0)
        self.list.setCurrentIndex(self.model.index(row))

    def next_tab(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def _show_span(self) -> None:
        if span := self.span:
            detail = spans.detail(self._record, span)
            self.failure.say(
                shortened(detail.status_message, 300) if span.status == "error" else ""
            )
            if self.tabs.currentWidget() is self.preview:
                parts = spans.parts_of(self._record, span)
                if parts.input is ABSENT and parts.output is ABSENT and parts.documents is ABSENT:
                    self.preview.show_nothing("This step has no input or output. See Attributes.")
                else:
                    self.preview.show_parts(parts)
            elif self.tabs.currentWidget() is self.attributes:
                self.attributes.show_value({"attributes": detail.attributes})
            self.selected.emit()

    def verticalScrollBar(self) -> QScrollBar:
        showing_tree = self.tabs.currentWidget() is self.attributes
        return (self.attributes if showing_tree else self.preview).verticalScrollBar()

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() > px(900)
        self.setOrientation(Qt.Orientation.Horizontal if wide else Qt.Orientation.Vertical)
        super().resizeEvent(event)
