"""Text exactly as it is, in parts small enough to show at once."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QScrollBar, QWidget

from veri_desktop.domain import conversation, exact_json
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import find_in, restart_find
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.widgets.basics import Label, column, frame, row
from veri_desktop.ui.widgets.buttons import Button

PAGE_CHARACTERS = 30_000


class PagedText(QWidget):
    """Headed sections of plain text. Past one page, a footer says so and turns pages."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.box = QPlainTextEdit()
        self.box.setAccessibleName(name)
        self.box.setReadOnly(True)
        self.box.setUndoRedoEnabled(False)
        self.box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.where = Label(look="muted")
        back = Button("Previous part", lambda: self.turn(-1), "quiet")
        forward = Button("Next part", lambda: self.turn(1), "quiet")
        self._footer = frame(row(self.where, None, back, forward, margins=(14, 4, 14, 4)), "footer")
        self.setLayout(column(self.box, self._footer, spacing=0))
        self._sections: list[tuple[str, str]] = []
        self._text, self._folded, self._start = "", "", 0
        self.show_sections([])

    def show_sections(self, sections: list[tuple[str, str]]) -> None:
        self._sections, self._text = sections, "".join(text for _, text in sections)
        self._folded = ""
        self._show_from(0)

    def verticalScrollBar(self) -> QScrollBar:
        return self.box.verticalScrollBar()

    def turn(self, pages: int) -> bool:
        start = max(0, self._start + pages * PAGE_CHARACTERS)
        if start == self._start or start >= len(self._text):
            return False
        self._show_from(start)
        return True

    def _show_from(self, start: int) -> None:
        self._start, stop, offset = start, start + PAGE_CHARACTERS, 0
        self.box.clear()
        self.box.document().setDocumentMargin(theme.px(16))
        out = Writer(QTextCursor(self.box.document()))
        out.cursor.beginEditBlock()
        for heading, text in self._sections:
            if start <= offset + len(text) and offset < stop:
                if heading:
                    gap = "" if out.cursor.atStart() else "\n"
                    out.lines(
                        gap + heading.upper(), style(theme.colours.accent_text, 11, bold=True)
                    )
                out.lines(text[max(0, start - offset) : stop - offset], style(mono=True))
            offset += len(text)
        out.cursor.endEditBlock()
        self.box.moveCursor(QTextCursor.MoveOperation.Start)
        self._footer.setVisible(offset > PAGE_CHARACTERS)
        self.where.setText(f"Characters {start + 1:,} to {min(stop, offset):,} of {offset:,}")

    def find_text(self, text: str, *, backwards: bool = False, again: bool = True) -> bool:
        if not again:
            restart_find(self.box)
        if find_in(self.box, text, backwards=backwards, wrap=False):
            return True
        if (place := self._beyond_page(text, backwards=backwards)) is None:
            return False
        last_start = max(0, len(self._text) - PAGE_CHARACTERS)
        wanted = place + len(text) - PAGE_CHARACTERS if backwards else place
        self._show_from(max(0, min(wanted, last_start)))
        if backwards:
            self.box.moveCursor(QTextCursor.MoveOperation.End)
        return find_in(self.box, text, backwards=backwards, wrap=True)

    def _beyond_page(self, text: str, *, backwards: bool) -> int | None:
        """Where the next match is, going round from the page on screen."""
        whole, text = self._folded or _folded(self._text), _folded(text)
        self._folded = whole
        if backwards:
            places = whole.rfind(text, 0, self._start + len(text) - 1), whole.rfind(text)
        else:
            edge = self._start + PAGE_CHARACTERS - len(text) + 1
            places = whole.find(text, edge), whole.find(text)
        return next((place for place in places if place >= 0), None)


def _folded(text: str) -> str:
    """Lower case in which every character keeps its place, as `casefold` would not."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


class ExactView(PagedText):
    title = "Exact text"

    def __init__(self) -> None:
        super().__init__("Exact text")

    def go_to_start(self) -> None:
        self._show_from(0)

    go_to_output = go_to_start  # The output comes first here.

    def show_parts(self, parts: Parts) -> None:
        named = (
            ("The output", conversation.answer_of(parts.output)),
            ("Expected answer", parts.expected),
        )
        sections = [(name, _exact(value)) for name, value in named if value is not ABSENT]
        for turn in conversation.turns_of(parts):
            if not turn.under_review and turn.role not in ("expected", "record"):
                text = "\n".join(_exact(block.value) for block in turn.blocks)
                sections.append((turn.role[:40], text))
        self.show_sections([*sections, ("The record, as stored", parts.source)])


def _exact(value: exact_json.Json) -> str:
    return '""' if value == "" else exact_json.as_text(value)
