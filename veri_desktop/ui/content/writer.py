"""Writes text into a document through a cursor, so that content is never parsed as HTML."""

from functools import cache

from PySide6.QtGui import QColor, QFont, QTextBlockFormat, QTextCharFormat, QTextCursor

from veri_desktop.domain.wording import printable
from veri_desktop.ui import theme

BODY_SIZE = 14
# Qt gives these a structural meaning inside a document.
_STRUCTURAL = {0xFDD0: "\\ufdd0", 0xFDD1: "\\ufdd1", 0xFFFC: "\\ufffc"}


def style(
    colour: str = "",
    size: float = BODY_SIZE,
    *,
    bold: bool = False,
    mono: bool = False,
    background: str = "",
    link: str = "",
) -> QTextCharFormat:
    result = QTextCharFormat(_font_style(theme.px(size), size, bold, mono))
    result.setForeground(QColor(colour or theme.colours.text))
    if background:
        result.setBackground(QColor(background))
    if link:
        result.setAnchor(True)
        result.setAnchorHref(link)
    return result


@cache
def _font_style(_pixels: int, size: float, bold: bool, mono: bool) -> QTextCharFormat:
    """`_pixels` is here to key the cache by zoom."""
    font: QFont = theme.font(size - 1.5 if mono else size, bold=bold, mono=mono)
    result = QTextCharFormat()
    result.setFont(font)
    return result


class Writer:
    def __init__(self, cursor: QTextCursor) -> None:
        self.cursor = cursor
        self._block_is_unused = True

    def paragraph(
        self, *, above: float = 0, indent: float = 0, hanging: float = 0, background: str = ""
    ) -> None:
        block = QTextBlockFormat()
        block.setTopMargin(0 if self._block_is_unused else theme.px(above))
        block.setLeftMargin(theme.px(indent + hanging))
        block.setTextIndent(-theme.px(hanging))
        if background:
            block.setBackground(QColor(background))
        else:
            block.setLineHeight(112, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        if self._block_is_unused:
            self.cursor.setBlockFormat(block)
        else:
            self.cursor.insertBlock(block)
        self._block_is_unused = False

    def resume_after(self, position: int) -> None:
        """Carries on in the empty block that Qt puts after a table."""
        self.cursor.setPosition(position + 1)
        self._block_is_unused = True

    def text(self, text: str, look: QTextCharFormat) -> None:
        if not text.isascii():
            text = text.translate(_STRUCTURAL)
        self.cursor.insertText(printable(text), look)

    def lines(self, text: str, look: QTextCharFormat, *, above: float = 6) -> None:
        """Each line is a paragraph of its own, so each runs in its own direction."""
        first, more, rest = text.partition("\n")
        self.paragraph(above=above)
        self.text(first.removesuffix("\r"), look)
        if more:
            self.paragraph()
            self.text(rest, look)
