"""The right-hand panel: instructions, the questions, the note, and progress."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QProgressBar, QScrollArea, QSizePolicy, QWidget

from veri_desktop.domain.queues import Counts
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.ui import theme
from veri_desktop.ui.commands import is_chord
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.markdown import write_markdown
from veri_desktop.ui.content.writer import Writer
from veri_desktop.ui.context import Context
from veri_desktop.ui.keys import key_cap
from veri_desktop.ui.review.controls import Control
from veri_desktop.ui.review.sheet import Sheet
from veri_desktop.ui.widgets.basics import LineLabel, Notice, TextBox, column, frame, row
from veri_desktop.ui.widgets.buttons import Wrapped


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 60:
        return "under a minute left"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} min left"
    return f"about {round(seconds / 3600):,} h left"


class _Instructions(Browser):
    """As tall as its text, up to a limit that leaves the questions in view."""

    def __init__(self) -> None:
        super().__init__("Instructions")
        self.setProperty("look", "card")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def show_markdown(self, text: str) -> None:
        self.clear()
        write_markdown(Writer(QTextCursor(self.document())), text, theme.colours.muted, 13)
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def sizeHint(self) -> QSize:
        return QSize(100, min(round(self.document().size().height()) + 12, theme.px(130)))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class Panel(QFrame):
    chosen = Signal(int, object)
    typed = Signal(int, str)
    pressed = Signal(int)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setObjectName("panel")
        self._context = context
        self.controls: list[Control] = []
        self._instructions_text = ""
        self.instructions = _Instructions()
        self._instructions_button = context.button("Instructions", "review.instructions", "quiet")
        self._control_column = column(spacing=10)
        self.note = TextBox("Note", lines=2)
        self.dataset_button = context.button("Dataset", "target.dataset")
        self._extras = Wrapped(
            [
                context.button("Correct", "review.correct"),
                self.dataset_button,
                context.button("Comment", "target.comment"),
            ]
        )
        body = column(
            column(self._instructions_button, self.instructions, spacing=4),
            self._control_column,
            self.note,
            self._extras,
            None,
            spacing=10,
            margins=(14, 10, 14, 4),
        )
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(frame(body, "scrolled"))

        self.notice = Notice()
        self.counter, self.time_left = LineLabel(), LineLabel(look="muted")
        self.counter.setAccessibleName("Position in the queue")
        self.time_left.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.time_left.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress")
        self.complete_button = context.button("Mark completed", "review.complete", "primary")
        self.complete_button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        back, forward = (
            context.button("", f"review.{way}", "quiet") for way in ("previous", "next")
        )
        back.setAccessibleName("Previous item")
        forward.setAccessibleName("Next item")
        position = row(back, self.counter, forward, self.time_left, spacing=2)
        position.setStretchFactor(self.time_left, 1)
        steps = [
            context.button(step, f"review.{step.lower()}") for step in ("Undo", "Later", "Skip")
        ]
        for button in steps:
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        footer = column(
            self.notice,
            position,
            self.progress,
            row(*steps, spacing=6),
            self.complete_button,
            margins=(14, 6, 14, 12),
        )
        self.setLayout(column(self._scroll, frame(footer), spacing=0))
        context.restyled.connect(self._restyle)
        context.keys_changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self.setFixedWidth(min(theme.px(346), 470))
        key = key_cap(self._context.keymap.first_key("review.note"))
        self.note.setPlaceholderText(f"Note ({key})" if key else "Note")
        self.instructions.show_markdown(self._instructions_text)
        for wrapped in (self._extras, *(control.wrapped for control in self.controls)):
            if wrapped:
                wrapped.arrange()

    def show_complete_key(self, *, typing: bool) -> None:
        """In a text box, Enter starts a new line, so the button names the key that still works."""
        keys = self._context.keymap.keys("review.complete")
        self.complete_button.set_key(next((k for k in keys if is_chord(k) or not typing), ""))

    def show_instructions(self, text: str, *, shown: bool) -> None:
        if text != self._instructions_text:
            self._instructions_text = text
            self.instructions.show_markdown(text)
        self._instructions_button.setVisible(bool(text))
        self._instructions_button.set_label("Instructions ▾" if shown else "Instructions ▸")
        self.instructions.setVisible(bool(text) and shown)

    def shows(self, questions: list[ScoreConfig]) -> bool:
        return [c.config.version_id for c in self.controls] == [q.version_id for q in questions]

    def show_sheet(self, sheet: Sheet) -> None:
        if not self.shows(sheet.questions):
            self._build_controls(sheet.questions)
        for index, control in enumerate(self.controls):
            control.show_answer(sheet.typed(index))
        self.show_active(sheet.active)
        self.note.show_text(sheet.draft.note)
        amending = sheet.review is not None and sheet.review.outcome == "completed"
        self.complete_button.set_label("Save changes" if amending else "Mark completed")

    def show_active(self, active: int) -> None:
        for index, control in enumerate(self.controls):
            control.set_active(index == active)
        self._scroll.ensureWidgetVisible(self.controls[active], 0, 12)

    def show_progress(self, position: int, counts: Counts, seconds_left: float | None) -> None:
        self.counter.setText(f"{position:,} of {counts.total:,}")
        self.time_left.setText(time_left(seconds_left))
        self.progress.setValue(1000 * counts.finished // max(1, counts.total))

    def focus_note(self) -> None:
        self.note.focus_at_end()
        self._scroll.ensureWidgetVisible(self.note)

    def _build_controls(self, questions: list[ScoreConfig]) -> None:
        for control in self.controls:
            control.blockSignals(True)
            control.hide()
            control.deleteLater()
        self.controls = [Control(self._context, question) for question in questions]
        before: QWidget = self._instructions_button
        for index, control in enumerate(self.controls):
            control.chosen.connect(partial(self.chosen.emit, index))
            control.typed.connect(partial(self.typed.emit, index))
            control.pressed.connect(partial(self.pressed.emit, index))
            self._control_column.addWidget(control)
            control.show()  # At once, so that it can take the very next key.
            if control.box:
                self.setTabOrder(before, control.box)
                before = control.box
