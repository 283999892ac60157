"""Everything that has been imported, as a table to search, filter and open."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget

from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import Report
from veri_desktop.domain.wording import counted
from veri_desktop.store import browsing, search
from veri_desktop.store.browsing import TraceRow
from veri_desktop.store.database import Database
from veri_desktop.ui.commands import Actions
from veri_desktop.ui.content.figures import dollars, duration
from veri_desktop.ui.context import Context, Screen
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.traces.detail import TraceDetail
from veri_desktop.ui.traces.fill_dialog import FillDialog
from veri_desktop.ui.traces.filter_dialog import FilterDialog, conditions_in
from veri_desktop.ui.widgets.basics import (
    Label,
    LineLabel,
    centred,
    choice_box,
    column,
    date_and_time,
    frame,
    line_box,
    row,
    set_choices,
)
from veri_desktop.ui.widgets.table import PAGE_ROWS, Cell, Table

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


class TracesScreen(Screen):
    name = "traces"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.wanted = TraceFilter()
        self.rows: list[TraceRow] = []
        self._totals: dict[str, int] | None = None
        self.loader, self.side_loader = (
            Loader(context.database, self),
            Loader(context.database, self),
        )
        self._indexer = JobRunner(context.database, self)
        self._indexer.changed.connect(self._show_count)

        self.search = line_box("Search", placeholder='Search for words or "a phrase"')
        self.search.setMaxLength(1000)
        self.application, self.kind = choice_box("Application", {}), choice_box("Kind", _KINDS)
        self._filters = context.button("Filters", "traces.filter")
        self.count = LineLabel(look="muted")
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._read_bar)
        self.search.textChanged.connect(lambda: self._pause.start())
        self.application.activated.connect(self._read_bar)
        self.kind.activated.connect(self._read_bar)
        self.table = Table("Traces", _HEADERS, stretch=(0,), row_height=38)
        self.table.doubleClicked.connect(self._open)
        self.table.near_end.connect(self._load_more)
        self._empty_title, self._empty_hint = Label(look="hero"), Label(look="muted")
        self._empty = centred(self._empty_title, self._empty_hint)
        self._results = QStackedWidget()
        self._results.addWidget(self.table)
        self._results.addWidget(self._empty)

        fill = context.button("Add to a queue", "traces.fill", "primary")
        header = row(
            Label("Traces", "title"), self.count, fill, spacing=12, margins=(22, 12, 22, 4)
        )
        header.setStretch(1, 1)
        bar = row(self.search, self.application, self.kind, self._filters, margins=(22, 6, 22, 12))
        for place, share in enumerate((5, 2, 2)):
            bar.setStretch(place, share)
        self._list = frame(
            column(frame(column(header, bar, spacing=0), "header"), self._results, spacing=0)
        )
        self.detail = TraceDetail(context)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._list)
        self._pages.addWidget(self.detail)
        self.setLayout(column(self._pages))

    @property
    def _in_detail(self) -> bool:
        return self._pages.currentWidget() is self.detail

    def commands(self) -> Actions:
        if self._in_detail:
            return {
                **self.detail.commands(),
                "traces.back": self._close_detail,
                "traces.previous": partial(self._step, -1),
                "traces.next": partial(self._step, 1),
            }
        few = self._totals is not None and sum(self._totals.values()) <= _FEW
        return {
            "traces.open": self._open,
            "view.find": self.search.setFocus,
            "traces.filter": lambda: FilterDialog(self, self.context, self.wanted, self._use),
            "traces.fill": lambda: FillDialog(self, self.context, self.wanted, few=few),
            "traces.judge": self._judge,
        }

    def _judge(self) -> None:
        from veri_desktop.ui.calibration.run_dialog import choose_judge

        choose_judge(self, self.context, self.wanted)

    def take_focus(self) -> None:
        viewer = self.detail.viewer
        if not self._in_detail:
            (self.table if self.rows else self).setFocus()
        elif self.window().focusWidget() is self.detail and viewer.shows_content:
            self._close_detail()
        else:
            self.detail.setFocus()
            viewer.close_find()
            viewer.back_to_content()

    def leave(self) -> None:
        self._close_detail()
        self.loader.cancel()
        self._indexer.stop()
        self._totals = None

    def refresh(self) -> None:
        self.side_loader.load(_applications, self._show_applications)
        if self._totals is None:
            self._use(self.wanted)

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
            self._use(self.wanted)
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

    def _use(self, wanted: TraceFilter) -> None:
        self.wanted, used = wanted, conditions_in(wanted)
        self._filters.set_label(f"Filters: {used} on" if used else "Filters")
        self._load(after=None)

    def _load_more(self) -> None:
        if not self.loader.busy and self.rows and len(self.rows) % PAGE_ROWS == 0:
            self._load(after=self.rows[-1].id)

    def _load(self, after: str | None) -> None:
        wanted = self.wanted
        self.loader.load(
            lambda database, report: browsing.page(database, wanted, after, PAGE_ROWS, report),
            self._append if after else self._replace,
        )
        self._show_count()

    def _replace(self, rows: list[TraceRow]) -> None:
        had_focus = self.window().focusWidget() in (self, self.table)
        self.rows = rows
        self.table.show_rows([_cells(trace) for trace in rows])
        self._results.setCurrentWidget(self.table if rows else self._empty)
        filtered = self.wanted != TraceFilter()
        self._empty_title.setText("Nothing matches" if filtered else "No traces yet")
        self._empty_hint.setText(
            "Try fewer words or filters."
            if filtered
            else "Drop a file on this window to bring some in."
        )
        self._show_count()
        if had_focus:
            self.take_focus()

    def _append(self, rows: list[TraceRow]) -> None:
        self.rows += rows
        self.table.cells.add_rows([_cells(trace) for trace in rows])
        self._show_count()

    def _show_count(self) -> None:
        more = "+" if self.rows and len(self.rows) % PAGE_ROWS == 0 else ""
        words = "Looking…" if self.loader.busy else f"{len(self.rows):,}{more} listed"
        if self._totals:
            words += f" · {counted(sum(self._totals.values()), 'record')} in all"
        if self._indexer.running:
            words += f" · preparing search ({self._indexer.progress.fraction:.0%})"
        self.count.setText(words)

    def _open(self) -> None:
        if (place := self.table.currentIndex().row()) >= 0:
            trace = self.rows[place]
            self._pages.setCurrentWidget(self.detail)
            self.detail.setFocus()
            self.detail.open(trace.id, trace.name or trace.preview or trace.external_id)

    def _step(self, offset: int) -> None:
        self.detail.post_comment()
        self.table.selectRow(
            max(0, min(self.table.currentIndex().row() + offset, len(self.rows) - 1))
        )
        self._open()

    def _close_detail(self) -> None:
        if self._in_detail:
            self.detail.post_comment()
            self._pages.setCurrentWidget(self._list)
            self.take_focus()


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
