"""Lays out a conversation's turns as cards in a text document, within a budget of text."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import (
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFrame,
    QTextFrameFormat,
    QTextOption,
)

from veri_desktop.domain import exact_json
from veri_desktop.domain.conversation import Block
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.messages import DETAILS
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.ui import theme
from veri_desktop.ui.content.folds import LINES_STEP, TEXT_STEP, Card, Folds, Gap, is_long
from veri_desktop.ui.content.images import is_data_url, take_images, write_image
from veri_desktop.ui.content.markdown import write_markdown
from veri_desktop.ui.content.values import summary
from veri_desktop.ui.content.writer import Writer, style

CardLook = Literal["filled", "outlined", "output"]

# In a long exchange, tools' results would bury what was said.
_BRIEF_LINES, _BRIEF_CHARACTERS = 5, 400
_HEADINGS = {
    "expected": "Expected answer",
    "record": "Whole record",
    "documents": "Retrieved documents",
}
_BLOCK_HEADINGS = {"reasoning": "Reasoning", "tool_call": "Tool call", "tool_result": "Tool result"}


class Drawn(NamedTuple):
    key: str
    frame: QTextFrame
    look: CardLook


class Transcript(QTextDocument):
    def __init__(self, cards: list[Card], folds: Folds, *, reviewing: bool = False) -> None:
        super().__init__()
        self._output_words = "the output under review" if reviewing else "the output"
        self.setUndoRedoEnabled(False)
        self.setDocumentMargin(theme.px(8))
        self.setDefaultFont(theme.font())
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(theme.px(28))
        self.setDefaultTextOption(option)
        self.cards: list[Drawn] = []
        self.gaps: list[tuple[Gap, QTextFrame]] = []
        self._folds, self._is_long = folds, is_long(cards)
        self._cursor = QTextCursor(self)
        self._cursor.beginEditBlock()
        for piece in folds.within_budget(cards):
            if isinstance(piece, Gap):
                self._left_out(piece)
            else:
                self._card(piece)
        self._space()
        self._cursor.endEditBlock()

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Content never loads a file or an address."""

    def say(self, remark: str) -> None:
        self._open_card("", "outlined").lines(remark, style(theme.colours.muted))

    def _left_out(self, gap: Gap) -> None:
        self._more(self._open_card("", "outlined"), counted(gap.count, gap.noun), gap.key)
        self.gaps.append((gap, self.cards[-1].frame))

    def _space(self) -> None:
        gap = QTextBlockFormat()
        gap.setLineHeight(theme.px(10), QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._cursor.setBlockFormat(gap)

    def _open_card(self, key: str, look: CardLook) -> Writer:
        self._space()
        box = QTextFrameFormat()
        box.setPadding(theme.px(11))
        box.setLeftMargin(theme.px(14))
        box.setRightMargin(theme.px(3))
        frame = self._cursor.insertFrame(box)
        self.cards.append(Drawn(key, frame, look))
        return Writer(frame.firstCursorPosition())

    def _card(self, card: Card) -> None:
        c, turn = theme.colours, card.turn
        kind = card.blocks[0].kind if card.blocks else "text"
        foldable = kind in _BLOCK_HEADINGS or (turn.role == "system" and not turn.under_review)
        is_output = turn.under_review and kind not in ("reasoning", "tool_result")
        plain = turn.role in ("user", "input") and not foldable
        out = self._open_card(
            card.key, "output" if is_output else "filled" if plain else "outlined"
        )
        if is_output or not foldable:
            words = [
                _HEADINGS.get(turn.role, shortened(turn.role, 40)),
                shortened(turn.speaker, 40),
            ]
            words += [self._output_words] if is_output else []
            caption = " · ".join(filter(None, words)).removeprefix("output · ").upper()
            out.paragraph()
            out.text(caption, style(c.accent_text if is_output else c.muted, 11, bold=True))
        if foldable and not self._fold_line(out, card, kind):
            return
        for block in card.blocks:
            self._block(out, block, card.key, 3 if is_output else 1)
        if not card.blocks:
            out.lines("This message has no content.", style(c.muted))

    def _fold_line(self, out: Writer, card: Card, kind: str) -> bool:
        """Writes the line that opens and closes the card, and says whether it is open."""
        c, link = theme.colours, f"fold:{card.key}"
        is_open = self._folds.is_open(card.key, at_first=kind in ("tool_call", "tool_result"))
        heading = _BLOCK_HEADINGS.get(kind, "System prompt")
        out.paragraph(above=4)
        out.text(f"{'▾' if is_open else '▸'}  {heading}", style(c.muted, 13, link=link))
        name = (card.blocks[0].name if kind in _BLOCK_HEADINGS else "") or card.turn.speaker
        if name:
            out.text(f"  {shortened(name, 200)}", style(c.text, 13, bold=True, link=link))
        if kind not in ("tool_call", "tool_result"):
            words = sum(len(b.value.split()) for b in card.blocks if isinstance(b.value, str))
            out.text(f" · {counted(words, 'word')}", style(c.muted, 13, link=link))
        return is_open

    def _block(self, out: Writer, block: Block, key: str, allowance: int) -> None:
        scale = self._folds.scale(key) * allowance
        value, lines, characters = block.value, LINES_STEP * scale, TEXT_STEP * scale
        if self._is_long and block.kind == "tool_result" and scale == 1:
            lines, characters = _BRIEF_LINES, _BRIEF_CHARACTERS
        if block.name == DETAILS:
            is_open = self._folds.is_open(f"{key}.details", at_first=False)
            look = style(theme.colours.muted, 12, link=f"fold:{key}.details")
            out.lines(f"{'▾' if is_open else '▸'}  Details", look, above=4)
            if is_open:
                self._outline(out, value, key, lines)
        elif block.kind == "image" or is_data_url(value):
            out.paragraph(above=6)
            write_image(out, value)
        elif (inside := exact_json.embedded(value) if _is_short(value) else None) is not None:
            if block.kind not in ("tool_call", "tool_result"):
                out.lines("JSON held in a string", style(theme.colours.muted, 11), above=4)
            self._outline(out, inside, key, lines)
        elif not isinstance(value, str) or not value.strip():
            if block.name and block.kind not in _BLOCK_HEADINGS:
                out.lines(shortened(block.name, 200), style(theme.colours.muted, 12, bold=True))
            self._outline(out, value, key, lines)
        else:
            value, images = take_images(value)
            shown = value[:characters]
            if block.kind in ("text", "reasoning", "document"):
                if block.name:
                    out.lines(shortened(block.name, 200), style(theme.colours.muted, 12, bold=True))
                write_markdown(out, shown)
            else:
                label = f"{block.name}: " if block.kind == "data" and block.name else ""
                out.lines(label + shown, style(mono=True))
            if len(shown) < len(value):
                self._more(out, counted(len(value) - len(shown), "more character"), key)
            for image in images:
                out.paragraph(above=6)
                write_image(out, image)

    def _outline(self, out: Writer, value: Json, key: str, limit: int) -> None:
        key_look, width = style(theme.colours.key, mono=True), 300 * max(1, limit // LINES_STEP)
        lines = list(islice(_outline_lines(value, 0), limit + 1))
        for number, (depth, name, child) in enumerate(lines[:limit]):
            out.paragraph(above=0 if number else 4, indent=16 * depth, hanging=16)
            if name is not None:
                label = f"#{name + 1}" if isinstance(name, int) else shortened(name, 200)
                out.text(f"{label}  ", key_look)
            if is_data_url(child):
                write_image(out, child)
            elif not (child and isinstance(child, dict)):  # Its keys follow.
                text, colour = summary(child, width, line_breaks=True)
                out.text(text, style(colour, mono=True))
        if len(lines) > limit:
            self._more(out, "More lines", key)

    def _more(self, out: Writer, what: str, key: str) -> None:
        out.paragraph(above=6)
        if self._folds.can_grow(key):
            link = style(theme.colours.accent_text, 13, link=f"more:{key}")
            out.text(f"▸  {what} not shown · Show more", link)
        else:
            out.text(
                f"{what} not shown here. Exact text has it all.", style(theme.colours.muted, 13)
            )


def _is_short(value: Json) -> bool:
    return isinstance(value, str) and len(value) < 200_000


def _outline_lines(value: Json, depth: int) -> Iterator[tuple[int, str | int | None, Json]]:
    if not (value and isinstance(value, dict | list)) and depth == 0:
        yield 0, None, value
    for name, child in exact_json.children(value):
        yield min(depth, 12), name, child
        yield from _outline_lines(child, depth + 1)
