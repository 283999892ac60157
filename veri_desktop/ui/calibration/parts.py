"""The boxes that the calibration pages are made of."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QBoxLayout, QLayout, QScrollArea, QSizePolicy, QWidget

from veri_desktop.domain.verdict import Card, Verdict
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.widgets.basics import Label, LineLabel, column, frame, row
from veri_desktop.ui.widgets.buttons import draw_box

MARGINS = (22, 14, 22, 14)

_LONGEST_TEXT = 20_000


class Box(QWidget):
    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.setLayout(layout)

    def colours(self) -> tuple[str, str]:
        return theme.colours.page, theme.colours.border

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_box(painter, self.rect(), *self.colours(), theme.px(8))


class Aside(LineLabel):
    """Takes whatever room its row has left, so it is the first to be cut short."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, "muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)


class Lead(QWidget):
    """A few bold words, and the sentence that follows: beside them if it fits, or else below."""

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.reason = Label(look="strong"), Label(wrap=True)
        for label in (self.headline, self.reason):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._box = row(self.headline, self.reason, spacing=6)
        self._box.setStretch(1, 1)
        self.setLayout(self._box)

    def say(self, headline: str, reason: str) -> None:
        self.headline.setText(headline)
        self.reason.setText(reason)
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        reason = self.reason.fontMetrics().horizontalAdvance(self.reason.text())
        fits = self.headline.sizeHint().width() + reason + 10 <= self.width()
        ways = QBoxLayout.Direction
        self._box.setDirection(ways.LeftToRight if fits else ways.TopToBottom)
        self._box.setSpacing(6 if fits else 1)

    def text(self) -> str:
        return f"{self.headline.text()} {self.reason.text()}"


class Banner(Box):
    def __init__(self) -> None:
        self.lead, self._level = Lead(), "unsure"
        super().__init__(row(self.lead, margins=(13, 11, 13, 11)))

    def show_verdict(self, verdict: Verdict) -> None:
        self._level = verdict.level
        self.lead.say(verdict.headline, verdict.reason)
        self.update()

    def colours(self) -> tuple[str, str]:
        c = theme.colours
        fill, ink = {
            "good": (c.good_wash, c.good),
            "unsure": (c.accent_wash, c.accent_text),
            "bad": (c.warning_wash, c.warning),
        }[self._level]
        return fill, f"#50{ink[1:]}"


class BoxRow(QWidget):
    """Boxes of equal width."""

    def __init__(self) -> None:
        super().__init__()
        self._row = row(spacing=12)
        self._boxes: Sequence[Box] = ()
        self.setLayout(self._row)

    def show_boxes(self, boxes: Sequence[Box]) -> None:
        for box in self._boxes:
            self._row.removeWidget(box)
            box.hide()
            box.deleteLater()
        self._boxes = boxes
        for box in boxes:
            self._row.addWidget(box, 1)
            box.show()
        self.setVisible(bool(boxes))


class Cards(BoxRow):
    def __init__(self) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self.hide()

    def show_cards(self, cards: list[Card]) -> None:
        if cards != self.cards:
            self.cards = cards
            self.show_boxes([_card(card) for card in cards])


def _card(card: Card) -> Box:
    value = Label(card.value, "title" if card.value[0].isalpha() else "hero")
    value.setMinimumHeight(theme.px(30))
    title, detail = Label(card.title, "muted"), Label(card.detail, "muted", wrap=True)
    return Box(column(title, value, detail, None, spacing=1, margins=(13, 10, 10, 10)))


def scrolled(layout: QLayout) -> QScrollArea:
    """Scrolls only when larger text leaves no room."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout, "scrolled"))
    return area


def text_box(heading: str, aside: str, text: str, if_empty: str) -> Box:
    """Someone's words, which scroll if they are long."""
    body = Browser(f"{heading}, {aside}")
    body.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    body.setMinimumHeight(theme.px(24))
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}\n[{len(text) - _LONGEST_TEXT:,} more characters not shown]"
    ink = theme.colours.text if text else theme.colours.muted
    Writer(QTextCursor(body.document())).lines(text or if_empty, style(ink, 13))
    body.moveCursor(QTextCursor.MoveOperation.Start)
    top = row(LineLabel(heading, "strong"), Aside(aside), margins=(4, 0, 0, 0))
    top.setStretch(1, 1)
    box = Box(column(top, body, spacing=2, margins=(9, 10, 6, 6)))
    box.setMinimumWidth(theme.px(190))
    return box
