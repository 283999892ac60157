"""The review screen. It draws a `ReviewFlow`, and turns commands into its steps."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget

from veri_desktop.domain.errors import Invalid, StorageError, VeriError
from veri_desktop.domain.queues import ItemStatus
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.figures import description_of
from veri_desktop.ui.content.target_viewer import TargetViewer
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.pickers import pick_dataset
from veri_desktop.ui.review.answering import Answering
from veri_desktop.ui.review.correction import CorrectionPane
from veri_desktop.ui.review.flow import ReviewFlow
from veri_desktop.ui.review.item_list import ItemList
from veri_desktop.ui.review.origin import explain_origin
from veri_desktop.ui.review.pages import EndPage
from veri_desktop.ui.review.panel import Panel
from veri_desktop.ui.review.sheet import BadCorrection, Sheet, Unanswered
from veri_desktop.ui.widgets.basics import LineLabel, TextBox, column, frame, row
from veri_desktop.ui.widgets.dialogs import TextQuestion
from veri_desktop.ui.widgets.picker import Option

# Saving a draft takes longer the more it holds, so a very long one is saved after a pause.
_SAVE_AT_ONCE_CHARACTERS = 50_000
_SAVE_PAUSE_MS = 400
_PREPARE_AFTER_MS = 20  # Long enough for the item on screen to be painted first.


class ReviewScreen(Screen):
    name = "review"
    flow: ReviewFlow

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAccessibleName("Review")
        self.title, self.details = LineLabel(look="title"), LineLabel(look="muted")
        self.status = LineLabel(look="badge")
        self.viewer, self.panel = TargetViewer(context, reviewing=True), Panel(context)
        self.scores, self.comments = self.viewer.scores, self.viewer.comments
        self.correction, self.end = CorrectionPane(context), EndPage(context)
        self.items = ItemList(context.database)

        items_button = context.button("Items", "review.items", "quiet")
        header = row(
            self.title,
            self.details,
            self.status,
            items_button,
            spacing=12,
            margins=(22, 11, 14, 11),
        )
        header.setStretchFactor(self.details, 1)
        middle = column(frame(header, "header"), self.viewer, self.correction, spacing=0)
        middle.setStretchFactor(self.viewer, 1)
        self._item_page = frame(row(middle, self.panel, spacing=0))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._item_page)
        self._pages.addWidget(self.end)
        self.setLayout(row(self.items, self._pages, spacing=0))

        self._save_timer = QTimer(self, singleShot=True, interval=_SAVE_PAUSE_MS)
        self._save_timer.timeout.connect(self._save)
        self._prepare_timer = QTimer(self, singleShot=True, interval=_PREPARE_AFTER_MS)
        self._prepare_timer.timeout.connect(self._prepare_next)
        self._answering = Answering(self, self.panel, lambda: self.sheet)
        self._answering.edited.connect(self._edit)
        self._answering.finished.connect(self._complete_if_rapid)
        self.panel.note.textChanged.connect(lambda: self._edit(note=self.panel.note.text()))
        self.comments.box.textChanged.connect(lambda: self._edit(comment=self.comments.box.text()))
        self.correction.edited.connect(self._edit)
        self.items.opened.connect(lambda position: self._step(partial(self.flow.open, position)))
        context.restyled.connect(self._redraw)
        context.focus_moved.connect(self._follow_focus)
        self._always = self._queue_commands()
        self._on_item = {**self._always, **self._item_commands()}

    def _queue_commands(self) -> Actions:
        return {
            "review.undo": self._undo,
            "review.previous": partial(self._browse, -1),
            "review.items": self._toggle_items,
            "review.go_to": self._ask_position,
            "review.unfinished": lambda: self._step(self.flow.open_unsaved, typing=False),
            "review.rapid": partial(self._switch, "rapid", default=False),
            "review.origin": lambda: explain_origin(self, self.context, self.flow.queue),
            "review.edit_queue": self._edit_queue,
        }

    def _item_commands(self) -> Actions:
        return {
            **self._answering.commands(),
            "review.complete": self._complete,
            "review.skip": self._skip,
            "review.later": lambda: self._step(self.flow.later, "Left for later."),
            "review.next": partial(self._browse, 1),
            "review.note": self.panel.focus_note,
            "review.correct": self._correct,
            "review.correction_format": self._switch_correction_format,
            "review.discard_correction": self._discard_correction,
            "target.post_comment": self._post_comment,
            "target.verdicts": self._reveal_verdicts,
            **self.viewer.commands(),
            "target.dataset": self._pick_dataset,
            "review.instructions": partial(self._switch, "instructions", default=True),
        }

    def commands(self) -> Actions:
        return self._on_item if self.flow.sheet else self._always

    def ticked(self) -> set[str]:
        return {"review.rapid"} if self.context.preference("rapid", False) else set()

    @property
    def sheet(self) -> Sheet:
        assert self.flow.sheet
        return self.flow.sheet

    def open(self, flow: ReviewFlow) -> None:
        self.flow = flow
        server = self.context.sync.server(flow.queue.connection_id)
        self.comments.box.setPlaceholderText(
            f"{server.name} takes no comments, so this one stays on your computer"
            if server and not server.can("comments")
            else "Leave a comment for other reviewers"
        )
        self.items.hide()
        self._show_item()

    def queue_id(self) -> str:
        return self.flow.queue.id

    def leave(self) -> None:
        self._save_timer.stop()
        self.flow.save()
        try:
            self.flow.release()
        except VeriError:
            self.context.said.emit("The item stays reserved for you until its time runs out.")

    def refresh(self) -> None:
        before, awaited = self.flow.sheet, self.flow.awaits_verdicts
        had_content = before and before.target.content is not None
        self.flow.refresh()
        sheet = self.flow.sheet
        if sheet is not before or (sheet and had_content != (sheet.target.content is not None)):
            self._show_item()
            return
        self._show_surroundings()
        if sheet:
            if not self.panel.shows(sheet.questions):
                self.panel.show_sheet(sheet)
            if awaited and not self.flow.awaits_verdicts:
                self._reveal_verdicts()

    def take_focus(self) -> None:
        self.setFocus()
        self.viewer.close_find()
        self.viewer.back_to_content()
        if self.flow.sheet:
            self.sheet.leave_text_answer()
            self.panel.show_sheet(self.sheet)
            if self.sheet.draft.correction is None:
                self.correction.hide()

    def show_error(self, error: VeriError) -> bool:
        unsaved = isinstance(error, StorageError)
        self.panel.notice.say(
            f"Not saved. {error} Your answers are still here." if unsaved else str(error)
        )
        return self.flow.sheet is not None

    def _follow_focus(self, focused: object) -> None:
        self.panel.show_complete_key(typing=isinstance(focused, TextBox))

    def _step(self, step: Callable[[], object], said: str = "", *, typing: bool = True) -> None:
        """Moves to another item. Without `typing`, no text box there catches the arrows."""
        before = self.flow.sheet
        step()
        if self.flow.sheet is not before:
            self._show_item(typing=typing)
            self.context.said.emit(said)

    def _show_item(self, *, typing: bool = True) -> None:
        sheet = self.flow.sheet
        self.setFocus()
        self.panel.notice.say("")
        self._pages.setCurrentWidget(self._item_page if sheet else self.end)
        try:
            # Before the rest, so that no fault leaves the last item beside this one's questions.
            if sheet:
                self.panel.show_sheet(sheet)
                self.correction.hide()
                self.viewer.show_target(sheet.target, sheet.parts)
                self.correction.show_sheet(sheet, self.flow.queue.settings.dataset)
        finally:
            self._show_surroundings()
        if sheet:
            if typing and sheet.answer(sheet.active) is None:
                self._answering.focus_active()
            self._prepare_timer.start()

    def _prepare_next(self) -> None:
        if self.isVisible() and (parts := self.flow.upcoming()):
            self.viewer.prepare(parts)

    def _show_surroundings(self) -> None:
        queue, counts, sheet = self.flow.queue, self.flow.counts, self.flow.sheet
        self.context.counts_changed.emit(queue.id, self.flow.left)
        if not self.items.isHidden():
            self.items.follow(counts, sheet.item.position if sheet else 0)
        if sheet is None:
            self.end.show_state(queue, counts, self.flow.shown)
            return
        self.title.setText(queue.name)
        self.status.setText(_status_of(sheet))
        shown = self.context.preference("instructions", True)
        self.panel.show_instructions(queue.settings.instructions, shown=shown)
        self.panel.show_progress(sheet.item.position, self.flow.ahead, self.flow.seconds_left)
        self.comments.show_comments(sheet.comments, sheet.draft.comment)
        self.viewer.show_comment_count(len(sheet.comments))
        self.details.setText(description_of(sheet.target))

    def _redraw(self) -> None:
        if self.isVisible() and self.flow.sheet:
            self.viewer.redraw()
            self.comments.show_comments(self.sheet.comments, self.sheet.draft.comment, redraw=True)
            editing = not self.correction.isHidden()
            self.correction.show_sheet(
                self.sheet, self.flow.queue.settings.dataset, editing=editing
            )

    def _edit(self, **fields: str) -> None:
        draft = self.sheet.draft
        for name, value in fields.items():
            setattr(draft, name, value)
        self.flow.touch()
        if self.sheet.review:
            self.status.setText(_status_of(self.sheet))
        if len(draft.note) + len(draft.correction or "") > _SAVE_AT_ONCE_CHARACTERS:
            self._save_timer.start()
        else:
            self._save()

    def _save(self) -> None:
        try:
            self.flow.save()
        except VeriError as error:
            self.show_error(error)
        else:
            self.panel.notice.say("")

    def _complete_if_rapid(self) -> None:
        if self.context.preference("rapid", False):
            self.context.command.emit("review.complete")

    def _complete(self) -> None:
        amending = self.sheet.review is not None and self.sheet.review.outcome == "completed"
        try:
            self._step(
                partial(self.flow.complete, self.items.neighbour(1)),
                "Changes saved." if amending else "",
            )
        except Unanswered as error:
            self._answering.focus_active()
            self.panel.notice.say(str(error), "info")
        except BadCorrection:
            self._correct()
            raise

    def _skip(self) -> None:
        self._step(
            partial(self.flow.skip, self.items.neighbour(1)), "Skipped. Undo brings it back."
        )

    def _browse(self, offset: int) -> None:
        listed = self.items.neighbour(offset)
        step = partial(self.flow.open, listed) if listed else partial(self.flow.browse, offset)
        left_unsaved = self.flow.sheet is not None and self.sheet.has_unsaved_changes
        said = (
            "Your changes to that item are not saved yet. Go back and save them to make them count."
        )
        self._step(step, said * left_unsaved, typing=False)

    def _ask_position(self) -> None:
        def go(text: str) -> None:
            digits, total = "".join(filter(str.isdecimal, text))[:12], self.flow.counts.total
            if not 1 <= int(digits or 0) <= total:
                raise Invalid(f"Type a number from 1 to {total:,}.")
            self._step(partial(self.flow.open, int(digits)))

        TextQuestion(self, "Go to an item", "Its number in this queue", "", go, "Go")

    def _undo(self) -> None:
        outcome = self.flow.undo()
        self._show_item(typing=False)
        self.context.said.emit(
            "Nothing to undo." if outcome is None else _undone(self.sheet, outcome)
        )

    def _switch(self, preference: str, *, default: bool) -> None:
        on = not self.context.preference(preference, default)
        self.context.set_preference(preference, on)
        self._show_surroundings()
        if preference == "rapid":
            self.context.said.emit(f"Rapid mode is {'on' if on else 'off'}.")

    def _toggle_items(self) -> None:
        if self.items.isHidden():
            sheet, counts = self.flow.sheet, self.flow.counts
            status: ItemStatus | None = "skipped" if sheet is None and counts.skipped else None
            self.items.open(self.queue_id(), counts, sheet.item.position if sheet else 0, status)
        else:
            self.setFocus()
            self.items.hide()

    def _edit_queue(self) -> None:
        from veri_desktop.ui.queues.editor import QueueEditor

        QueueEditor(self, self.context, self.flow.queue)

    def _correct(self) -> None:
        if self.correction.isHidden():
            self.correction.show_sheet(self.sheet, self.flow.queue.settings.dataset, editing=True)
        self.correction.editor.focus_at_end()

    def _switch_correction_format(self) -> None:
        self._correct()
        self.correction.switch_format()
        self._edit()

    def _discard_correction(self) -> None:
        if self.sheet.draft.correction is not None:
            self.correction.discard()
            self.context.said.emit("Discarded. To get it back, open the correction and undo there.")
        self.take_focus()

    def _pick_dataset(self) -> None:
        if self.viewer.span_id:
            self.viewer.pick_dataset()
            return
        queue = self.flow.queue
        in_use = queue.settings.dataset or self.sheet.draft.dataset
        pick_dataset(
            self,
            self.context,
            "Add this item, and later corrections, to which dataset?",
            self._use_dataset,
            connection_id=queue.connection_id,
            first=queue.settings.dataset,
            more=[Option("No dataset", partial(self._use_dataset, None))] if in_use else [],
        )

    def _use_dataset(self, name: str | None) -> None:
        self.flow.use_dataset(name)
        self._show_surroundings()
        if not self.correction.isHidden():
            self.correction.show_settings(self.flow.queue.settings.dataset)

    def _post_comment(self) -> None:
        self.flow.post_comment()
        self._show_surroundings()

    def _reveal_verdicts(self) -> None:
        found = self.flow.reveal_verdicts()
        waiting = self.flow.awaits_verdicts and not found
        self.panel.notice.say(
            "Other scores show here once the server sends them." * waiting, "info"
        )
        if not waiting:
            self.viewer.reveal(found, self.sheet.parts)


def _undone(sheet: Sheet, outcome: str) -> str:
    if sheet.review:
        return "Undone: what you saved before stands again. The undone answers are a draft."
    return f"Undone: no longer {outcome}."


def _status_of(sheet: Sheet) -> str:
    notes = []
    if sheet.has_unsaved_changes:
        notes.append("Changes not saved yet")
    elif sheet.review:
        notes.append(f"You {sheet.review.outcome} this")
    elif sheet.item.status in ("completed", "skipped"):
        notes.append(f"{sheet.item.status.capitalize()} by someone else")
    elif sheet.other_holders:
        notes.append(f"Held by {', '.join(sheet.other_holders)}")
    if sheet.draft.dataset:
        notes.append(f"Goes to “{sheet.draft.dataset}”")
    return " · ".join(notes)
