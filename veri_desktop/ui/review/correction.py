"""The correction editor, with what it changes shown beside it."""

import re

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame

from veri_desktop.domain.word_diff import word_diff
from veri_desktop.domain.wording import counted
from veri_desktop.ui import theme
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.context import Context
from veri_desktop.ui.review.sheet import Sheet
from veri_desktop.ui.widgets.basics import LineLabel, TextBox, column, row

_DIFF_DELAY_MS = 120
_LONGEST_PIECE = 2000
_PROMPT = "Write the answer the model should have given."
# Past these, each key in the editor would take a noticeable time, or seconds.
_LONGEST_TO_EDIT = 300_000
_UNBROKEN = re.compile(r"(?<!\S)\S{20000}")
_WORDS = re.compile(r"\s*(?!true\s*$|false\s*$|null\s*$)[^\W\d]\w*\W")  # No JSON starts this way.


class CorrectionPane(QFrame):
    edited = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setObjectName("footer")
        self._sheet: Sheet | None = None
        self._untouched = ""
        self._edited_for: Sheet | None = None
        self._corrections_go_to: str | None = None
        self.caption = LineLabel(look="caption")
        self._format = context.button("", "review.correction_format", "quiet")
        discard = context.button("Discard", "review.discard_correction", "quiet")
        self.editor = TextBox("Correction")
        self.editor.textChanged.connect(self._on_edit)
        self.diff = Browser("What the correction changes")
        self.diff.setProperty("look", "card")
        self._diff_timer = QTimer(self, singleShot=True, interval=_DIFF_DELAY_MS)
        self._diff_timer.timeout.connect(self.show_diff)
        both = row(self.editor, self.diff, spacing=10)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        heading = row(self.caption, None, self._format, discard)
        self.setLayout(column(heading, both, spacing=6, margins=(22, 8, 22, 14)))
        self.hide()

    def show_sheet(
        self, sheet: Sheet, corrections_go_to: str | None, *, editing: bool = False
    ) -> None:
        """Stays out of the way unless there is a correction, or one is being started."""
        self._sheet, draft = sheet, sheet.draft
        self.setVisible(editing or draft.correction is not None)
        if self.isHidden():
            return
        original, is_json = sheet.original
        fits = len(original) <= _LONGEST_TO_EDIT and not _UNBROKEN.search(original)
        self.editor.setPlaceholderText(
            _PROMPT if fits else f"The output is too long to edit. {_PROMPT}"
        )
        original, is_json = (original, is_json) if fits else ("", False)
        if draft.correction is None:
            draft.correction_is_json = is_json
        # The editor normalises line ends, which must not count as a correction.
        if sheet is not self._edited_for:
            self.editor.document().clearUndoRedoStacks()  # They hold another item's correction.
            self.editor.show_text(original)
            self._untouched, self._edited_for = self.editor.text(), sheet
        self.editor.show_text(self._untouched if draft.correction is None else draft.correction)
        self.show_settings(corrections_go_to)
        self.show_diff()

    def show_settings(self, corrections_go_to: str | None) -> None:
        assert self._sheet
        draft, self._corrections_go_to = self._sheet.draft, corrections_go_to
        dataset = draft.dataset or corrections_go_to
        kind = "YOUR CORRECTION, AS JSON" if draft.correction_is_json else "YOUR CORRECTION"
        self.caption.setText(f"{kind} · GOES TO DATASET “{dataset}”" if dataset else kind)
        self._format.set_label("Use plain words" if draft.correction_is_json else "Use JSON")
        self.editor.setFont(
            theme.font(12.5, mono=True) if draft.correction_is_json else theme.font(14)
        )
        self.setFixedHeight(min(theme.px(230), self.window().height() * 2 // 5))

    def switch_format(self) -> None:
        assert self._sheet
        draft = self._sheet.draft
        draft.correction_is_json ^= True
        self.show_settings(self._corrections_go_to)
        if draft.correction is None and self._sheet.original[1]:
            self.editor.selectAll()  # So that typing replaces the JSON.

    def discard(self) -> None:
        """As an edit, so that the editor's own undo brings the correction back."""
        self.editor.selectAll()
        self.editor.insertPlainText(self._untouched)

    def _on_edit(self) -> None:
        if self._sheet:
            text = self.editor.text()
            replaced_with_words = self._untouched.startswith(("{", "[")) and _WORDS.match(text)
            if replaced_with_words and self._sheet.draft.correction_is_json:
                self._sheet.draft.correction_is_json = False
                self.show_settings(self._corrections_go_to)
            self._sheet.draft.correction = None if text == self._untouched else text
            self._diff_timer.start()
            self.edited.emit()

    def show_diff(self) -> None:
        c, mono = theme.colours, bool(self._sheet and self._sheet.draft.correction_is_json)
        self.diff.clear()
        out = Writer(QTextCursor(self.diff.document()))
        if self.editor.text() == self._untouched:
            out.text("Your changes will show here.", style(c.muted))
            return
        looks = {
            "same": style(mono=mono),
            "removed": style(c.bad, mono=mono, background=c.bad_wash),
            "added": style(c.good, mono=mono, background=c.good_wash),
        }
        looks["removed"].setFontStrikeOut(True)
        out.cursor.beginEditBlock()
        first_change, previous = None, "same"
        for change, text in word_diff(self._untouched, self.editor.text()):
            if change != "same" and first_change is None:
                first_change = out.cursor.position()
            if (previous, change) == ("removed", "added"):
                out.text("\N{THIN SPACE}", style())  # Otherwise old and new read as one word.
            previous = change
            if len(text) > _LONGEST_PIECE:
                half = _LONGEST_PIECE // 2
                out.text(text[:half], looks[change])
                out.text(f" … {counted(len(text) - 2 * half, 'character')} … ", style(c.muted))
                text = text[-half:]
            out.text(text, looks[change])
        out.cursor.endEditBlock()
        out.cursor.setPosition(first_change or 0)
        self.diff.setTextCursor(out.cursor)
