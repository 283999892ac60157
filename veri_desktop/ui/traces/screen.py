"""Everything that has been imported, as a table to search, filter and open."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent

from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import Report
from veri_desktop.domain.wording import counted
from veri_desktop.store import browsing, search
from veri_desktop.store.browsing import TraceRow
from veri_desktop.store.database import Database
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.figures import dollars, duration
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.traces.filter_dialog import FilterDialog, filters_label
from veri_desktop.ui.widgets.basics import (
    choice_box,
    date_and_time,
    frame,
    line_box,
    row,
    set_choices,
)
from veri_desktop.ui.widgets.list_screen import EmptyState
from veri_desktop.ui.widgets.paged_screen import PagedScreen
from veri_desktop.ui.widgets.table import Cell, Table

if TYPE_CHECKING:
    from veri_desktop.ui.traces.detail import TraceDetail

_HEADERS = ("Input", "Name", "Id", "Time", "Status", "Latency", "Tokens", "Cost")
_KINDS = {
    "trace": "Traces",
    "span": "Spans",
    "thread": "Threads",
    "experiment_item": "Experiment items",
}
_FEW = 2000  # Targets that can be gone through without anyone noticing.


def _applications(database: Database, _report: Report) -> dict[str, int]:
    with database.read() as tx:
        return browsing.applications(tx)


class TracesScreen(PagedScreen[TraceRow]):
    name = "traces"

    def __init__(self, context: Context) -> None:
        self._fill = context.button("Add to a queue", "traces.fill", "primary")
        table = Table("Traces", _HEADERS, stretch=(0,), row_height=38, optional=(1, 4, 5, 6, 7))
        empty = EmptyState("", "", context.button("Open a file", "app.open", "primary"))
        super().__init__(context, "Traces", [self._fill], table, empty)
        self.wanted = TraceFilter()
        self._in_detail = False
        self._totals: dict[str, int] | None = None
        self._counter = Loader(context.database, self, lambda _: None)  # The list tells of faults.
        self._indexer = JobRunner(context.database, self)
        self._indexer.changed.connect(self._show_count)

        self.search = line_box("Search", placeholder='Search for words or "a phrase"')
        self.search.setMaxLength(1000)
        self.application = choice_box("Application", {None: "All applications"})
        self.kind = choice_box("Kind", _KINDS)
        self._filters = context.button("Filters", "traces.filter")
        bar = row(self.search, self.application, self.kind, self._filters)
        for place, share in enumerate((5, 2, 2)):
            bar.setStretch(place, share)
        self.add_to_header(frame(bar))
        self._pause = QTimer(self, singleShot=True, interval=50)
        self._pause.timeout.connect(self._read_bar)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.application.activated.connect(self._read_bar)
        self.kind.activated.connect(self._read_bar)
        table.doubleClicked.connect(self._open)

    @cached_property
    def detail(self) -> TraceDetail:
        """Built when the first trace is opened, so that the list shows sooner."""
        from veri_desktop.ui.traces.detail import TraceDetail

        detail = TraceDetail(self.context)
        self.add_footer(detail)
        return detail

    def commands(self) -> Actions:
        if self._in_detail:
            return {
                **self.detail.commands(),
                "traces.back": self._close_detail,
                "traces.previous": partial(self._step, -1),
                "traces.next": partial(self._step, 1),
            }
        return {
            "traces.open": self._open,
            "view.find": self.search.setFocus,
            "traces.filter": lambda: FilterDialog(self, self.context, self.wanted, self._use),
            "traces.fill": self._fill_queue,
            "traces.judge": self._judge,
        }

    def row_commands(self) -> list[str]:
        return ["traces.open"]

    def _fill_queue(self) -> None:
        from veri_desktop.ui.traces.fill_dialog import FillDialog

        few = self._totals is not None and sum(self._totals.values()) <= _FEW
        FillDialog(self, self.context, self.wanted, few=few)

    def _judge(self) -> None:
        from veri_desktop.ui.calibration.run_dialog import choose_judge

        choose_judge(self, self.context, self.wanted)

    def take_focus(self) -> None:
        if not self._in_detail:
            super().take_focus()
        elif self.window().focusWidget() is self.detail and self.detail.viewer.shows_content:
            self._close_detail()
        else:
            self.detail.setFocus()
            self.detail.viewer.close_find()
            self.detail.viewer.back_to_content()

    def leave(self) -> None:
        self._close_detail()
        self.loader.cancel()
        self._counter.cancel()
        self._indexer.stop()
        self._totals = None

    def refresh(self) -> None:
        if not self._counter.busy:
            if self._totals is None:
                self._use(self.wanted)
            self._counter.load(_applications, self._show_applications)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter or Down in the search box goes to the results."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down):
            self.table.setFocus()
        else:
            super().keyPressEvent(event)

    def _show_applications(self, totals: dict[str, int]) -> None:
        before, self._totals = self._totals, totals
        if totals == before:
            return
        names = {name: f"{name or 'No application'} ({n:,})" for name, n in totals.items()}
        set_choices(self.application, {None: "All applications", **names}, self.wanted.application)
        self._show_count()
        # New arrivals show at once, unless that would move the row being looked at.
        if before is not None and not self._in_detail and self.table.currentIndex().row() <= 0:
            self._use(self.wanted, keep_place=True)
        if (
            not self._indexer.running
            and sum(totals.values()) > _FEW
            and search.backlog(self.context.database)
        ):
            self._indexer.start(Job("", search.update_index, (), lambda _: None, lambda _: None))

    def _read_bar(self) -> None:
        self._use(
            self.wanted.changed(
                search=self.search.text(),
                application=self.application.currentData(),
                kinds=(self.kind.currentData(),),
            )
        )

    def _use(self, wanted: TraceFilter, *, keep_place: bool = False) -> None:
        def read(
            database: Database, report: Report, last: TraceRow | None, limit: int
        ) -> list[TraceRow]:
            return browsing.page(database, wanted, last.id if last else None, limit, report)

        self.wanted = wanted
        self._filters.set_label(filters_label(wanted))
        self.load(read, keep_place=keep_place)
        self._show_count()

    def cells(self, entries: Sequence[TraceRow]) -> Sequence[Sequence[Cell]]:
        return [_cells(trace) for trace in entries]

    def describe(self) -> None:
        if self.wanted == TraceFilter():
            hint = "Open a file of chats or traces, or have an app send them to your team server."
            if self.context.sync.able_to("fill"):
                hint = (
                    "A server’s traces stay on the server until they are reviewed.\n"
                    "To sample them, select its queue and choose File → Add traces to this queue."
                )
            self.empty.say("No traces yet", hint, with_buttons=True)
        elif self.wanted == TraceFilter(kinds=self.wanted.kinds):
            self.empty.say(f"No {self.kind.currentText().lower()} here")
        else:
            self.empty.say("Nothing matches", "Try fewer words or filters.")
        self._fill.setVisible(bool(self.entries))
        self._show_count()

    def _show_count(self) -> None:
        listed = f"{len(self.entries):,}{'+' * self.has_more} listed" if self.entries else ""
        total, indexing = sum((self._totals or {}).values()), self._indexer.running
        parts = (
            "Looking…" if self.loader.busy else listed,
            total > len(self.entries) and f"{counted(total, 'record')} in all",
            indexing and f"preparing search ({self._indexer.progress.fraction:.0%})",
        )
        self.subtitle.setText(" · ".join(str(part) for part in parts if part))

    def _open(self) -> None:
        if trace := self.selected:
            self.open_trace(trace.id, trace.name or trace.preview or trace.external_id)

    def open_trace(self, target_id: str, title: str) -> None:
        self._show_detail(shown=True)
        self.detail.open(target_id, title)

    def _step(self, offset: int) -> None:
        self.detail.post_comment()
        place = self.table.currentIndex().row() + offset
        self.table.selectRow(max(0, min(place, len(self.entries) - 1)))
        self._open()

    def _close_detail(self) -> None:
        if self._in_detail:
            self.detail.post_comment()
            self._show_detail(shown=False)

    def _show_detail(self, *, shown: bool) -> None:
        self._in_detail = shown
        self.header.setVisible(not shown)
        self.body.setVisible(not shown)
        self.detail.setVisible(shown)
        (self.detail if shown else self.table).setFocus()


def _cells(trace: TraceRow) -> Sequence[Cell]:
    return (
        Cell(trace.preview),
        Cell(trace.name or "", widest=150),
        Cell(trace.external_id, muted=True, widest=110),
        Cell(date_and_time(trace.time), muted=True),
        Cell(
            {"error": "⚠ Error", "ok": "OK"}.get(trace.status or "", ""), muted=trace.status == "ok"
        ),
        Cell(duration(trace.latency_ms)),
        Cell(f"{trace.tokens:,}" if trace.tokens else ""),
        Cell(dollars(trace.cost)),
    )
