"""Fills a queue with the traces that match, or a sample of them, after showing how many."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues, score_configs
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.traces import local_fill
from veri_desktop.ui.traces.filter_dialog import FilterDialog, filters_label
from veri_desktop.ui.transfers import report_error
from veri_desktop.ui.widgets.basics import (
    Label,
    choice_box,
    column,
    count_box,
    field,
    frame,
    line_box,
    row,
    set_choices,
    tick_box,
)
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog

_WAYS = {
    "all": "Every match",
    "random": "A random sample",
    "stratified": "A random sample from each group",
}
_GROUPS = {"status": "Status", "name": "Name", "application": "Application", "day": "Day"}


class FillDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        wanted: TraceFilter,
        *,
        queue: Queue | None = None,
        few: bool = False,
    ) -> None:
        """Given a `queue`, it asks for the filter instead, and may be a server's own traces that it
        adds. With `few` targets in the workspace, counting needs no child process."""
        self._server = context.sync.server(queue.connection_id) if queue else None
        where = f" on {self._server.name}" if self._server else ""
        title = f"Add traces to “{queue.name}”{where}" if queue else "Add these to a queue"
        super().__init__(parent, title, "Add")
        self._window, self._context, self._wanted, self._few = parent.window(), context, wanted, few
        self._counted: tuple[Any, ...] | None = None
        self._jobs = JobRunner(context.database, self)
        self._recount = QTimer(self, singleShot=True, interval=150)
        self._recount.timeout.connect(self._count)
        self.finished.connect(self._stop_counting)

        self.queue = choice_box("Queue", {queue.id: queue.name} if queue else {})
        self.queue.setPlaceholderText("There is no queue for these yet")
        self._new = Button("New queue…", self._new_queue)
        self.search = line_box("Search", wanted.search, "Optional")
        self.search.setMaxLength(1000)
        self._filters = Button("Filters", self._edit_filter)
        into = field("Queue", row(self.queue, self._new))
        among = field("Only those with the words", row(self.search, self._filters))
        self.way = choice_box("Which of them", _WAYS)
        self.amount, self.seed = count_box("How many", 100, 1_000_000), count_box("Seed", 1, 10**9)
        with context.database.read() as tx:
            configs = score_configs.latest(
                tx, connection_id=queue.connection_id if queue else LOCAL
            )
        by_score = {f"score:{c.name}": f"Score: {c.name}" for c in configs}
        self.group = choice_box("Grouped by", _GROUPS | by_score)
        self.group.setEditable(True)
        self.equal = tick_box("The same number from each group, rather than its share", False)
        self.count = Label(look="strong", wrap=True)
        seed = field("Seed (the same seed draws the same sample)", self.seed)
        self._sample = frame(row(field("How many", self.amount), seed))
        group = field("Grouped by (or type a metadata field)", self.group)
        self._groups = frame(column(group, self.equal))
        way = field("Which of them", self.way)
        parts = (into, among, way, self._sample, self._groups, None, self.count)
        for hidden in (into if queue else among, self._sample, self._groups):
            hidden.hide()
        for signal in (
            self.queue.currentIndexChanged,
            self.search.textChanged,
            self.way.currentIndexChanged,
            self.amount.valueChanged,
            self.seed.valueChanged,
            self.group.currentTextChanged,
            self.equal.toggled,
        ):
            signal.connect(self._on_change)
        self.count.setText("Counting…")
        self.present(column(*parts, spacing=12), 600)
        if queue is None:
            context.changed.connect(self._list_queues)
            self._list_queues()
        self._on_change()
        (self.search if queue else self.queue if self.queue.count() else self._new).setFocus()

    def _stop_counting(self) -> None:
        self._recount.stop()
        self._jobs.stop()

    def _new_queue(self) -> None:
        from veri_desktop.ui.queues.editor import QueueEditor

        editor = QueueEditor(self, self._context)
        editor.target_type.setCurrentIndex(editor.target_type.findData(self._wanted.kinds[0]))
        editor.accepted.connect(self.way.setFocus)

    def _list_queues(self) -> None:
        if self.isHidden():
            return
        with self._context.database.read() as tx:
            every = [summary.queue for summary in queues.summaries(tx, connection_id=LOCAL)]
        fitting = {q.id: q.name for q in reversed(every) if q.takes(self._wanted.kinds[0])}
        is_new = len(fitting) > self.queue.count()
        set_choices(self.queue, fitting, None if is_new else self.queue.currentData())

    def _edit_filter(self) -> None:
        def use(wanted: TraceFilter) -> None:
            self._wanted = wanted
            self._filters.set_label(filters_label(wanted))
            self._on_change()

        FilterDialog(
            self, self._context, self._wanted, use, self._server.id if self._server else None
        )

    def _asked(self) -> tuple[str | None, TraceFilter, Sample | None]:
        way, sample = self.way.currentData(), None
        if way != "all":
            place = self.group.findText(self.group.currentText())
            group = self.group.itemData(place) or self.group.currentText().strip()
            by = group if way == "stratified" else None
            equal = bool(by) and self.equal.isChecked()
            sample = Sample(
                size=self.amount.value(), seed=self.seed.value(), stratify_by=by, equal=equal
            )
        return self.queue.currentData(), self._wanted.changed(search=self.search.text()), sample

    def _on_change(self) -> None:
        # Enter in a number box reports its value again, which must not take the count away.
        if self._asked() == self._counted:
            return
        self._counted = self._asked()
        self._sample.setVisible(self.way.currentData() != "all")
        self._groups.setVisible(self.way.currentData() == "stratified")
        self._stop_counting()
        self.notice.say("")
        self.action_button.setEnabled(False)
        self.count.setText("Counting…" if self.queue.count() else "Make a queue for them first.")
        if self.queue.count():
            self._recount.start()

    def _job(
        self,
        title: str,
        on_result: Callable[[Any], object],
        on_error: Callable[[VeriError], object],
    ) -> Job:
        """A job with no title only counts."""
        arguments = (*self._asked(), not title)
        if self._server is None:
            return Job(
                title,
                local_fill.fill_queue,
                arguments,
                on_result,
                on_error,
                "place" if self._few else "process",
            )
        from veri_desktop.sync.managing import fill_queue

        return Job(title, fill_queue, (*arguments, self._context.sync.keys), on_result, on_error)

    def _count(self) -> None:
        self._jobs.start(self._job("", self._show_count, self._show_failure))

    def _show_failure(self, error: VeriError) -> None:
        self.count.setText("")
        self.notice.say(str(error))

    def _show_count(self, tally: local_fill.Tally) -> None:
        words = f"This adds {counted(tally.added, 'item')}, of {tally.matching:,} that match."
        if tally.already_present:
            words += f" {counted(tally.already_present, 'other is', 'others are')} already in it."
        self.count.setText(words if tally.matching else "Nothing matches.")
        self.action_button.setEnabled(tally.added > 0)

    def act(self) -> None:
        context, name = self._context, self.queue.currentText()

        def on_result(tally: local_fill.Tally) -> None:
            context.changed.emit()
            context.said.emit(f"Added {counted(tally.added, 'item')} to “{name}”.")

        on_error = partial(report_error, self._window, context, "Nothing was added")
        context.jobs.start(self._job(f"Filling {name}", on_result, on_error))
