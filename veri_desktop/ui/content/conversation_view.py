"""An item as a conversation."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent, QTextFrame

from veri_desktop.domain import conversation
from veri_desktop.domain.targets import Parts
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser, find_in, restart_find
from veri_desktop.ui.content.transcript import Folds, Transcript
from veri_desktop.ui.widgets.buttons import draw_box


class ConversationView(Browser):
    title = "Conversation"

    def __init__(self, *, reviewing: bool = False) -> None:
        super().__init__("Conversation")
        # A bar that came and went would change the width, and so lay the text out twice.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().rangeChanged.connect(self._show_bar_if_needed)
        self.verticalScrollBar().actionTriggered.connect(self._let_go)
        self.unfolded, self._reviewing = False, reviewing
        self._folds = Folds()
        self._turns: list[conversation.Turn] = []
        self._transcript = Transcript([], self._folds)
        self._following_output = False
        self._picture: QPixmap | None = None

    def prepare(self, parts: Parts) -> None:
        """Lays out and paints while hidden, so that appearing costs only a copy of pixels."""
        self.show_parts(parts)
        self.grab(QRect(0, 0, 1, 1))  # A hidden widget takes on its size only when drawn.
        self._picture = self.viewport().grab()

    def show_parts(self, parts: Parts) -> None:
        self._turns, self._folds = conversation.turns_of(parts), Folds(self.unfolded)
        self._redraw()
        self._scroll_to_output()

    def set_unfolded(self, unfolded: bool) -> None:
        self.unfolded, self._folds = unfolded, Folds(unfolded)
        self._redraw()
        self._scroll_to_output()

    def follow(self, action: str, subject: str) -> None:
        if action == "open":
            super().follow(action, subject)
            return
        bar = self.verticalScrollBar()
        from_top, from_bottom = bar.value(), bar.maximum() - bar.value()
        self._folds.follow(action, subject)
        self._redraw()
        self._let_go()
        bar.setValue(bar.maximum() - from_bottom if subject == "earlier" else from_top)

    def find_text(self, text: str, *, backwards: bool = False, again: bool = True) -> bool:
        if not self._folds.everything:
            self._folds = Folds(everything=True)
            self._redraw()
        if not again:
            restart_find(self)
        self._let_go()
        return find_in(self, text, backwards=backwards, wrap=True)

    def _redraw(self) -> None:
        self._picture = None
        transcript = Transcript(self._turns, self._folds, reviewing=self._reviewing)
        self.setDocument(transcript)
        # PySide ties a document to its cursors and frames in a way that Python cannot collect.
        self._transcript.deleteLater()
        self._transcript = transcript
        transcript.documentLayout().documentSize()  # Finishes the layout, so the bar has its range.

    def _box(self, frame: QTextFrame) -> QRectF:
        box = self._transcript.documentLayout().frameBoundingRect(frame)
        return box.adjusted(theme.px(12), 0, 0, 0)

    def output_box(self) -> QRectF | None:
        """Where the output under review is, in the document."""
        frames = [frame for frame, look in self._transcript.cards if look == "output"]
        return self._box(frames[0]).united(self._box(frames[-1])) if frames else None

    def _scroll_to_output(self) -> None:
        """Shows as much of what led up to the output as still leaves its start in view."""
        self._following_output, box, height = True, self.output_box(), self.viewport().height()
        top = 0.0 if box is None else min(box.bottom() + 14 - height, box.top() - height / 4)
        self.verticalScrollBar().setValue(max(0, round(top)))

    def _let_go(self) -> None:
        self._following_output, self._picture = False, None

    def _show_bar_if_needed(self, _least: int, most: int) -> None:
        self.verticalScrollBar().setEnabled(most > 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._picture = None
        if self._following_output:
            self._transcript.documentLayout().documentSize()
            self._scroll_to_output()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, offset = theme.colours, self.verticalScrollBar().value()
        picture, self._picture = self._picture, None
        with QPainter(self.viewport()) as painter:
            if picture:
                painter.drawPixmap(0, 0, picture)
                return
            for frame, look in self._transcript.cards:
                box = self._box(frame).translated(0, -offset).toRect()
                if not box.intersects(event.rect()):
                    continue
                if look == "outlined":
                    draw_box(painter, box, "transparent", c.border, 8)
                    continue
                fill = c.accent_wash if look == "output" else c.sunken
                draw_box(painter, box, fill, fill, 8)
                if look == "output":
                    painter.fillRect(
                        box.left(), box.top() + 5, 3, box.height() - 10, QColor(c.accent)
                    )
        super().paintEvent(event)
