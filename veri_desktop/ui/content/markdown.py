"""Markdown, drawn so that nothing a model wrote can vanish."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor, QTextCharFormat, QTextTableFormat

from veri_desktop.ui import theme
from veri_desktop.ui.content.images import write_image
from veri_desktop.ui.content.writer import BODY_SIZE, Writer, style

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode as Node

_MAY_BE_MARKDOWN = re.compile(r"[*`|~\[]|^ *(?:[-+>#=]|\d+[.)] )", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
# Asterisks with an operand on both sides are arithmetic, as in 2*3*4 or x**2.
_OPERATOR = re.compile(r"(?<=[A-Za-z0-9)\]])\*{1,2}(?=[A-Za-z0-9(\[])")
_HEADING_GROWTH = {"h1": 3, "h2": 2, "h3": 1}
_INDENT = 20
_MOST_TOKENS = 4000
_DEEPEST = 20


def write_markdown(writer: Writer, text: str, colour: str = "", size: float = BODY_SIZE) -> None:
    look = style(colour, size)
    root = _parse(text) if _MAY_BE_MARKDOWN.search(text) and "\0" not in text else None
    if root is None:
        writer.lines(text, look)
    else:
        _Renderer(writer, size).blocks(root, look, indent=0)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

    def literal(state: StateInline, silent: bool) -> bool:
        """Keeps the underscores of __init__ and the asterisks of arithmetic."""
        operator = _OPERATOR.match(state.src, state.pos)
        text = operator[0] if operator else "_" if state.src[state.pos] == "_" else ""
        if not silent:
            state.pending += text
        state.pos += len(text)
        return bool(text)

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("emphasis", "literal", literal)
    parser.normalizeLink = parser.normalizeLinkText = lambda link: link  # type: ignore[method-assign,assignment]
    # Each of these swallows characters: backslashes, &amp;, [1]: definitions, and indentation.
    return parser.disable(["escape", "entity", "reference", "code", "autolink"])


def _parse(text: str) -> Node | None:
    """None if the parser dropped a word, as it does with a table row's extra cells.

    Also for more structure than can be drawn quickly, such as a table of thousands of cells.
    """
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(text)
    if len(tokens) > _MOST_TOKENS or any(_nesting(token) > _DEEPEST for token in tokens):
        return None
    root = SyntaxTreeNode(tokens)
    kept = Counter(_WORD.findall(" ".join(_texts(root))))
    return None if Counter(_WORD.findall(text)) - kept else root


def _nesting(token: Token) -> int:
    return max(accumulate(child.nesting for child in token.children or ()), default=0)


def _texts(root: Node) -> Iterator[str]:
    for node in root.walk(include_self=False):
        if node.type in ("inline", "fence", "list_item"):
            yield f"{node.info} {node.content}"


class _Renderer:
    def __init__(self, writer: Writer, size: float) -> None:
        self._writer, self._size = writer, size

    def blocks(self, parent: Node, look: QTextCharFormat, indent: int, marker: str = "") -> None:
        """A list item's `marker` hangs before its first paragraph."""
        out, c = self._writer, theme.colours
        if marker and not (parent.children and parent.children[0].type == "paragraph"):
            out.paragraph(above=3, indent=indent - _INDENT)
            out.text(marker, look)
            marker = ""
        for node in parent.children:
            if node.type == "paragraph":
                hanging = _INDENT if marker else 0
                out.paragraph(above=3 if marker else 8, indent=indent - hanging, hanging=hanging)
                out.text(marker, look)
                self._inline(node, look, indent)
                marker = ""
            elif node.type == "heading":
                out.paragraph(above=10, indent=indent)
                self._inline(
                    node,
                    style("", self._size + _HEADING_GROWTH.get(node.tag, 0), bold=True),
                    indent,
                )
            elif node.type in ("bullet_list", "ordered_list"):
                for item in node.children:
                    # The model's own numbers, which a real list would replace.
                    own = f"{item.info}{item.markup} " if item.info else "•   "
                    self.blocks(item, look, indent + _INDENT, own)
            elif node.type == "blockquote":
                self.blocks(node, style(c.muted, self._size), indent + _INDENT, "▎  ")
            elif node.type == "fence":
                self._code(node, indent)
            elif node.type == "table":
                self._table(node, look)
            else:
                out.paragraph(above=8, indent=indent)
                out.text("―" * 12, style(c.edge))

    def _inline(self, parent: Node, look: QTextCharFormat, indent: int) -> None:
        out, c = self._writer, theme.colours
        for node in parent.children:
            inner = QTextCharFormat(look)
            if node.type == "text":
                out.text(node.content, look)
            elif node.type in ("softbreak", "hardbreak"):
                out.paragraph(indent=indent)
            elif node.type == "code_inline":
                out.text(node.content, style("", self._size, mono=True, background=c.border))
            elif node.type == "image":
                write_image(out, str(node.attrs["src"]))
                out.text(f" {node.content}", style(c.muted, self._size))
            elif node.type == "link":
                address = str(node.attrs["href"])
                inner.merge(style(c.accent_text, self._size, link=f"open:{address}"))
                inner.setFontUnderline(True)
                out.text("" if node.children else address, inner)
            inner.setFontWeight(600 if node.type == "strong" else inner.fontWeight())
            inner.setFontItalic(node.type == "em" or inner.fontItalic())
            inner.setFontStrikeOut(node.type == "s" or inner.fontStrikeOut())
            if node.type != "image":
                self._inline(node, inner, indent)
            if title := node.attrs.get("title"):
                out.text(f" ({title})", look)

    def _code(self, node: Node, indent: int) -> None:
        out, c = self._writer, theme.colours
        out.paragraph(above=8, indent=indent)
        out.text(node.info.strip() or "code", style(c.muted, 11))
        out.paragraph(indent=indent + 10)
        for colour, text in _highlighted(node.content.removesuffix("\n"), node.info):
            out.text(text, style(colour, self._size, mono=True))

    def _table(self, node: Node, look: QTextCharFormat) -> None:
        rows = [row for section in node.children for row in section.children]
        layout = QTextTableFormat()
        layout.setBorder(1)
        layout.setBorderBrush(QColor(theme.colours.edge))
        layout.setBorderCollapse(True)
        layout.setCellPadding(theme.px(5))
        layout.setTopMargin(theme.px(8))
        layout.setBottomMargin(theme.px(8))
        layout.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
        table = self._writer.cursor.insertTable(len(rows), len(rows[0].children), layout)
        for row_number, row in enumerate(rows):
            for column, cell in enumerate(row.children):
                writer = Writer(table.cellAt(row_number, column).firstCursorPosition())
                cell_look = style("", self._size, bold=True) if cell.type == "th" else look
                _Renderer(writer, self._size)._inline(cell, cell_look, 0)
        self._writer.resume_after(table.lastPosition())


def _highlighted(code: str, info: str) -> Iterator[tuple[str, str]]:
    from pygments import token
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    language = "".join(info.split()[:1]).lower()
    # Asking Pygments for an unknown name makes it scan every installed package for plugins.
    if not any(language in aliases for _, aliases, *_ in get_all_lexers(plugins=False)):
        yield "", code
        return
    c = theme.colours
    palette = {
        token.Comment: c.muted,
        token.Keyword: c.key,
        token.String: c.good,
        token.Number: c.number,
    }
    pieces = [
        (kind, text) for _, kind, text in get_lexer_by_name(language).get_tokens_unprocessed(code)
    ]
    if "".join(text for _, text in pieces) != code:
        pieces = [(token.Text, code)]  # Some lexers drop a last line that has no line break.
    for kind, text in pieces:
        yield (
            next(
                (
                    colour
                    for family, colour in palette.items()
                    if token.is_token_subtype(kind, family)
                ),
                "",
            ),
            text,
        )
