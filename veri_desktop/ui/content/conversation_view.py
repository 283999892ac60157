"""An item as a conversation."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent, QTextFrame

from veri_desktop.domain import conversation
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.domain.wording import counted
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser, find_in, restart_find
from veri_desktop.ui.content.folds import Card, Folds, cards_of, is_long
from veri_desktop.ui.content.transcript import Transcript
from veri_desktop.ui.widgets.basics import LineLabel, frame, row
from veri_desktop.ui.widgets.buttons import Button, draw_box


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
        self._cards: list[Card] = []
        self._transcript = Transcript([], self._folds)
        self._following_output = False
        self._picture: QPixmap | None = None
        # A long exchange opens at its end, so a strip above it says what it was about.
        self.opening = LineLabel(look="muted")
        self.start_button = Button("", self.go_to_start, "quiet")
        strip = row(self.opening, self.start_button, margins=(22, 0, 14, 0))
        strip.setStretch(0, 1)
        self._strip = frame(strip, "strip")
        self._strip.setParent(self)
        self._strip.hide()

    def prepare(self, parts: Parts) -> None:
        """Lays out and paints while hidden, so that appearing costs only a copy of pixels."""
        self.show_parts(parts)
        self.grab(QRect(0, 0, 1, 1))  # A hidden widget takes on its size only when drawn.
        self._picture = self.viewport().grab()

    def show_parts(self, parts: Parts) -> None:
        self._cards, self._folds = cards_of(conversation.turns_of(parts)), Folds(self.unfolded)
        if is_long(self._cards):
            opening = parts.output if parts.input is ABSENT else parts.input
            self.opening.setText(f"Began with: {conversation.gist_of(opening)}")
            self.start_button.set_label(f"Read all {counted(len(self._cards), 'step')}")
        self._redraw()
        self.go_to_output()

    def show_nothing(self, why: str) -> None:
        self._cards = []
        self._redraw()
        self._transcript.say(why)

    def set_unfolded(self, unfolded: bool) -> None:
        self.unfolded = self._folds.everything = unfolded
        self._folds.toggled.clear()
        if self._following_output:
            self._redraw()
            self.go_to_output()
        else:
            self._redraw_in_place()

    def follow(self, action: str, subject: str) -> None:
        if action == "open":
            super().follow(action, subject)
        else:
            self._folds.follow(action, subject)
            self._redraw_in_place()

    def go_to_start(self) -> None:
        if self._transcript.gaps and not self._folds.from_start:
            self._folds.from_start = True
            self._redraw()
        self._let_go()
        self.verticalScrollBar().setValue(0)

    def fill_gaps_ahead(self, *, up: bool) -> None:
        """Lays out steps that were left out, before the next page of scrolling reaches them."""
        top, height = self.verticalScrollBar().value(), self.viewport().height()
        ahead = QRectF(0, top - (height if up else 0), self.width(), 2 * height)
        for gap, place in self._transcript.gaps:
            run = gap.below if up else gap.above
            if self._folds.can_grow(run) and ahead.intersects(self._box(place)):
                self.follow("more", run)
                return

    def _redraw_in_place(self) -> None:
        """The first card in view stays where it is, whatever grows or shrinks above it."""
        bar = self.verticalScrollBar()
        boxes = ((card.key, self._box(card.frame)) for card in self._transcript.cards if card.key)
        key, was = next((b for b in boxes if b[1].bottom() > bar.value()), ("", QRectF()))
        into_card = bar.value() - was.top()
        self._redraw()
        self._let_go()
        for card in self._transcript.cards:
            if key and card.key == key:
                box = self._box(card.frame)
                bar.setValue(round(box.top() + (into_card if into_card < box.height() else 0)))

    def find_text(self, text: str, *, backwards: bool = False, again: bool = True) -> bool:
        if not self._folds.everything:
            self._folds.everything, self._folds.toggled = True, set()
            self._redraw()
        if not again:
            restart_find(self)
        self._let_go()
        return find_in(self, text, backwards=backwards, wrap=True)

    def _redraw(self) -> None:
        self._picture, long = None, is_long(self._cards)
        self._strip.setVisible(long)
        self.setViewportMargins(0, theme.px(32) if long else 0, 0, 0)
        transcript = Transcript(self._cards, self._folds, reviewing=self._reviewing)
        self.setDocument(transcript)
        # PySide ties a document to its cursors and frames in a way that Python cannot collect.
        self._transcript.deleteLater()
        self._transcript = transcript
        transcript.documentLayout().documentSize()  # Finishes the layout, so the bar has its range.

    def _box(self, card: QTextFrame) -> QRectF:
        box = self._transcript.documentLayout().frameBoundingRect(card)
        return box.adjusted(theme.px(12), 0, 0, 0)

    def output_box(self) -> QRectF | None:
        """Where the output under review is, in the document."""
        frames = [card.frame for card in self._transcript.cards if card.look == "output"]
        return self._box(frames[0]).united(self._box(frames[-1])) if frames else None

    def go_to_output(self) -> None:
        """Shows as much of what led up to the output as still leaves its start in view."""
        self._picture = None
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
        self._strip.setGeometry(0, 0, self.width(), theme.px(32))
        if self._following_output:
            self._transcript.documentLayout().documentSize()
            self.go_to_output()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, offset = theme.colours, self.verticalScrollBar().value()
        picture, self._picture = self._picture, None
        with QPainter(self.viewport()) as painter:
            if picture:
                painter.drawPixmap(0, 0, picture)
                return
            for _, card, look in self._transcript.cards:
                box = self._box(card).translated(0, -offset).toRect()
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
