"""Lays out a conversation's turns as cards in a text document, within a budget of text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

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
from veri_desktop.domain.conversation import Block, Turn
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.messages import DETAILS
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.ui import theme
from veri_desktop.ui.content.images import is_data_url, take_images, write_image
from veri_desktop.ui.content.markdown import write_markdown
from veri_desktop.ui.content.values import summary
from veri_desktop.ui.content.writer import Writer, style

CardLook = Literal["filled", "outlined", "output"]

# Layout takes time in proportion to the text, so an item opens with this much and no more.
_TEXT_STEP = 6_000
_LINES_STEP = 40
_CARDS_STEP = 24
_CONTEXT_STEP = 16_000
_MOST_STEPS = 32
_HEADINGS = {
    "expected": "Expected answer",
    "record": "Whole record",
    "documents": "Retrieved documents",
}
_BLOCK_HEADINGS = {"reasoning": "Reasoning", "tool_call": "Tool call", "tool_result": "Tool result"}


@dataclass
class Folds:
    """What the reader has opened. The keys name cards, and the runs of cards left out."""

    everything: bool = False
    toggled: set[str] = field(default_factory=set)
    steps: dict[str, int] = field(default_factory=dict)

    def is_open(self, key: str, *, at_first: bool) -> bool:
        return (at_first or self.everything) != (key in self.toggled)

    def scale(self, key: str) -> int:
        return min(self.steps.get(key, 1) * (8 if self.everything else 1), _MOST_STEPS)

    def follow(self, action: str, key: str) -> None:
        if action == "fold":
            self.toggled ^= {key}
        else:
            self.steps[key] = self.steps.get(key, 1) * 4


@dataclass(frozen=True, slots=True)
class _Card:
    key: str
    turn: Turn
    blocks: tuple[Block, ...]


class Transcript(QTextDocument):
    def __init__(self, turns: list[Turn], folds: Folds, *, reviewing: bool = False) -> None:
        super().__init__()
        self._output_words = "the output under review" if reviewing else "the output"
        self.setUndoRedoEnabled(False)
        self.setDocumentMargin(theme.px(8))
        self.setDefaultFont(theme.font())
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(theme.px(28))
        self.setDefaultTextOption(option)
        self.cards: list[tuple[QTextFrame, CardLook]] = []
        self._folds = folds
        self._cursor = QTextCursor(self)
        self._cursor.beginEditBlock()
        self._write(list(_cards_of(turns)))
        self._gap()
        self._cursor.endEditBlock()

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """Content never loads a file or an address."""

    def _write(self, cards: list[_Card]) -> None:
        first = next((i for i, card in enumerate(cards) if card.turn.under_review), len(cards))
        before = self._within_budget(cards[:first][::-1], "earlier")[::-1]
        after = self._within_budget(cards[first:], "later")
        self._left_out(first - len(before), "earlier")
        for card in before + after:
            self._card(card)
        self._left_out(len(cards) - first - len(after), "later")

    def _within_budget(self, cards: list[_Card], key: str) -> list[_Card]:
        scale, spent = self._folds.scale(key), 0
        for count, card in enumerate(cards):
            if count >= _CARDS_STEP * scale or spent > _CONTEXT_STEP * scale:
                return cards[:count]
            sizes = (len(b.value) if isinstance(b.value, str) else 500 for b in card.blocks)
            spent += min(sum(sizes), _TEXT_STEP)
        return cards

    def _left_out(self, count: int, key: str) -> None:
        if count:
            self._more(self._open_card("outlined"), counted(count, f"{key} step"), key)

    def _gap(self) -> None:
        gap = QTextBlockFormat()
        gap.setLineHeight(theme.px(10), QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)
        self._cursor.setBlockFormat(gap)

    def _open_card(self, look: CardLook) -> Writer:
        self._gap()
        box = QTextFrameFormat()
        box.setPadding(theme.px(11))
        box.setLeftMargin(theme.px(14))
        box.setRightMargin(theme.px(3))
        frame = self._cursor.insertFrame(box)
        self.cards.append((frame, look))
        return Writer(frame.firstCursorPosition())

    def _card(self, card: _Card) -> None:
        c, turn = theme.colours, card.turn
        kind = card.blocks[0].kind if card.blocks else "text"
        foldable = kind in _BLOCK_HEADINGS or (turn.role == "system" and not turn.under_review)
        is_output = turn.under_review and kind not in ("reasoning", "tool_result")
        plain = turn.role in ("user", "input") and not foldable
        out = self._open_card("output" if is_output else "filled" if plain else "outlined")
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

    def _fold_line(self, out: Writer, card: _Card, kind: str) -> bool:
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
        value = block.value
        if block.name == DETAILS:
            is_open = self._folds.is_open(f"{key}.details", at_first=False)
            look = style(theme.colours.muted, 12, link=f"fold:{key}.details")
            out.lines(f"{'▾' if is_open else '▸'}  Details", look, above=4)
            if is_open:
                self._outline(out, value, key, scale)
        elif block.kind == "image" or is_data_url(value):
            out.paragraph(above=6)
            write_image(out, value)
        elif (inside := exact_json.embedded(value) if _is_short(value) else None) is not None:
            if block.kind not in ("tool_call", "tool_result"):
                out.lines("JSON held in a string", style(theme.colours.muted, 11), above=4)
            self._outline(out, inside, key, scale)
        elif not isinstance(value, str) or not value.strip():
            if block.name and block.kind not in _BLOCK_HEADINGS:
                out.lines(shortened(block.name, 200), style(theme.colours.muted, 12, bold=True))
            self._outline(out, value, key, scale)
        else:
            value, images = take_images(value)
            shown = value[: _TEXT_STEP * scale]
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

    def _outline(self, out: Writer, value: Json, key: str, scale: int) -> None:
        limit, key_look = _LINES_STEP * scale, style(theme.colours.key, mono=True)
        lines = list(islice(_outline_lines(value, 0), limit + 1))
        for number, (depth, name, child) in enumerate(lines[:limit]):
            out.paragraph(above=0 if number else 4, indent=16 * depth, hanging=16)
            if name is not None:
                out.text(f"{shortened(str(name), 200)}  ", key_look)
            if is_data_url(child):
                write_image(out, child)
                continue
            text, colour = summary(child, 300 * scale, line_breaks=True)
            out.text(text, style(colour, mono=True))
        if len(lines) > limit:
            self._more(out, "More lines", key)

    def _more(self, out: Writer, what: str, key: str) -> None:
        out.paragraph(above=6)
        if self._folds.scale(key) < _MOST_STEPS:
            link = style(theme.colours.accent_text, 13, link=f"more:{key}")
            out.text(f"▸  {what} not shown · Show more", link)
        else:
            out.text(
                f"{what} not shown here. Exact text has it all.", style(theme.colours.muted, 13)
            )


def _is_short(value: Json) -> bool:
    return isinstance(value, str) and len(value) < 200_000


def _cards_of(turns: list[Turn]) -> Iterator[_Card]:
    """Reasoning and tools get a card each; a turn's other blocks share one."""
    for number, turn in enumerate(turns):
        groups: list[list[Block]] = []
        for block in turn.blocks:
            joins = groups and _BLOCK_HEADINGS.keys().isdisjoint((block.kind, groups[-1][0].kind))
            if (joins and len(groups[-1]) < 8) or (groups and block.name == DETAILS):
                groups[-1].append(block)
            else:
                groups.append([block])
        for place, group in enumerate(groups or [[]]):
            yield _Card(f"{number}.{place}", turn, tuple(group))


def _outline_lines(value: Json, depth: int) -> Iterator[tuple[int, str | int | None, Json]]:
    if not (value and isinstance(value, dict | list)) and depth == 0:
        yield 0, None, value
    for name, child in exact_json.children(value):
        yield min(depth, 12), name, child
        yield from _outline_lines(child, depth + 1)
