"""Needs attention: work that a server would not take, and what can be done about it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QTextCursor

from veri_desktop.domain.reviews import correction_text
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.store import attention
from veri_desktop.store.attention import Unsent
from veri_desktop.ui import theme
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.browser import Browser
from veri_desktop.ui.content.writer import Writer, style
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.pickers import pick_dataset
from veri_desktop.ui.widgets.basics import Label, column, frame, row, short_date
from veri_desktop.ui.widgets.dialogs import Question, choose_file
from veri_desktop.ui.widgets.list_screen import EmptyState, ListScreen
from veri_desktop.ui.widgets.table import Cell, Table

_HEADERS = ("What", "Why it was not sent", "Made", "")
_MOST_LISTED = 100
_MOST_SHOWN = 2000


class AttentionScreen(ListScreen[Unsent]):
    name = "attention"

    def __init__(self, context: Context) -> None:
        hint = "If a server ever refuses a review, it waits here with nothing lost."
        empty = EmptyState("Nothing needs attention", hint)
        self._for_all = [
            context.button("Export all", "attention.export"),
            context.button("Retry all", "attention.retry_all"),
        ]
        table = Table("Needs attention", _HEADERS, (0, 1))
        super().__init__(context, "Needs attention", self._for_all, table, empty)
        self.work = Browser("Your work")
        self.work.setFixedHeight(theme.px(130))
        self._fix = context.button("Fix", "attention.fix", "primary")
        buttons = row(
            Label("Your work, kept on this computer", "strong"),
            None,
            context.button("Discard", "attention.discard", "danger"),
            context.button("Retry", "attention.retry"),
            self._fix,
        )
        self._footer = frame(column(buttons, self.work, margins=(22, 12, 22, 8)), "footer")
        self.add_footer(self._footer)
        self._shown: Unsent | None = None
        self._fixable = False
        self.on_button_or_double_click("attention.fix")
        table.selectionModel().currentRowChanged.connect(self._show_selected)
        context.restyled.connect(self._draw)

    def commands(self) -> Actions:
        if (unsent := self.selected) is None:
            return {}
        actions: dict[str, Callable[[], object]] = {
            "attention.retry": partial(self._retry, [unsent.number]),
            "attention.retry_all": partial(self._retry, None),
            "attention.export": self._export,
            "attention.discard": partial(self._ask_to_discard, unsent),
        }
        return (
            {"attention.fix": partial(self._open, unsent)} | actions if self._fixable else actions
        )

    def refresh(self) -> None:
        with self.context.database.read() as tx:
            found = attention.listing(tx, _MOST_LISTED)
        total = sum(status.refused for status in self.context.sync.statuses.values())
        self.subtitle.setText(
            f"The first {len(found)} of {total:,}" if total > _MOST_LISTED else ""
        )
        numbers, selected = [unsent.number for unsent in found], self.selected
        place = numbers.index(selected.number) if selected and selected.number in numbers else None
        self.show_entries(found, [_cells(unsent) for unsent in found], place)
        for widget in (*self._for_all, self._footer):
            widget.setVisible(bool(found))
        self._show_selected()

    def _show_selected(self) -> None:
        if (unsent := self.selected) and unsent != self._shown:
            with self.context.database.read() as tx:
                self._shown, self._fixable = unsent, attention.can_fix(tx, unsent)
            self._fix.setVisible(self._fixable)
            self._draw()

    def _draw(self) -> None:
        self.work.clear()
        out = Writer(QTextCursor(self.work.document()))
        for heading, text in _said(self._shown) if self._shown else ():
            out.lines(f"{heading}  ", style(theme.colours.muted), above=3)
            out.text(shortened(text, _MOST_SHOWN), style())

    def _retry(self, numbers: list[int] | None) -> None:
        with self.context.database.write() as tx:
            count = attention.retry(tx, numbers)
        self._changed(f"Trying {counted(count, 'change')} again.")

    def _changed(self, message: str) -> None:
        self.context.changed.emit()
        self.context.said.emit(message)

    def _open(self, unsent: Unsent) -> None:
        def redirect(dataset: str) -> None:
            with self.context.database.write() as tx:
                attention.redirect_row(tx, unsent.number, dataset)
            self._changed(f"Sending it to “{dataset}”.")

        if unsent.review is None:
            question, where = "Send it to which dataset?", unsent.connection_id
            pick_dataset(self, self.context, question, redirect, connection_id=where)
            return
        with self.context.database.write() as tx:
            attention.reopen(tx, unsent)
        self.context.review_requested.emit(unsent.queue_id)
        self.context.said.emit("Change what is needed, then mark it completed to send it again.")

    def _export(self) -> None:
        from veri_desktop.sync.unsent_work import export

        def start(path: Path) -> None:
            self.context.jobs.start(
                Job(
                    "Exporting",
                    export,
                    (path,),
                    lambda count: self._changed(f"Exported {counted(count, 'change')} to {path}"),
                    lambda error: Question(self, "It was not exported", str(error)),
                )
            )

        choose_file(self, "Export", ["JSON lines (*.jsonl)"], start, "needs-attention")

    def _ask_to_discard(self, unsent: Unsent) -> None:
        def discard() -> None:
            with self.context.database.write() as tx:
                attention.discard(tx, unsent.number)
            self._changed("Discarded.")

        message = "It will never be sent. This cannot be undone, so export first to keep a copy."
        Question(
            self, f"Discard this {unsent.noun.lower()}?", message, "Discard", discard, "danger"
        )


def _cells(unsent: Unsent) -> list[Cell]:
    where = f"{unsent.noun} in {unsent.queue}, on {unsent.connection}"
    return [
        Cell(unsent.preview or unsent.external_id, where, bold=True),
        Cell(unsent.problem),
        Cell(short_date(unsent.created_at), muted=True),
        Cell("···", muted=True),
    ]


def _said(unsent: Unsent) -> list[tuple[str, str]]:
    review = unsent.review
    correction = review and review.correction
    lines = {
        "Item": " · ".join(filter(None, (unsent.preview, unsent.external_id))),
        "Answers": " · ".join(f"{name}: {answer}" for name, answer in unsent.answers.items()),
        "Note": review and review.note,
        "Correction": correction and correction_text(correction),
        unsent.noun: unsent.body,
        "Dataset": unsent.dataset,
        "The server said": unsent.detail,
    }
    return [(heading, text) for heading, text in lines.items() if text]
