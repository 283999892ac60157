"""Fills a queue with the traces that match, or a sample of them, after showing how many."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.wording import counted
from veri_desktop.store import filling, queues, score_configs
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.widgets.basics import (
    Label,
    choice_box,
    column,
    count_box,
    field,
    frame,
    row,
    set_choices,
    tick_box,
)
from veri_desktop.ui.widgets.buttons import Button
from veri_desktop.ui.widgets.dialogs import Dialog, Question

_WAYS = {
    "all": "Every match",
    "random": "A random sample",
    "stratified": "A random sample from each group",
}
_GROUPS = {"status": "Status", "name": "Name", "application": "Application", "day": "Day"}


class FillDialog(Dialog):
    def __init__(
        self, parent: QWidget, context: Context, wanted: TraceFilter, *, few: bool
    ) -> None:
        """With `few` targets in the workspace, counting needs no child process."""
        super().__init__(parent, "Add these to a queue", "Add")
        self._owner, self._context, self._wanted, self._few = parent, context, wanted, few
        self._plan: filling.Plan | None = None
        self._jobs = JobRunner(context.database, self)
        self.finished.connect(lambda: self._jobs.stop())
        self.queue, self.way = choice_box("Queue", {}), choice_box("Which of them", _WAYS)
        self.amount, self.seed = count_box("How many", 100, 1_000_000), count_box("Seed", 1, 10**9)
        with context.database.read() as tx:
            by_score = {f"score:{c.name}": f"Score: {c.name}" for c in score_configs.latest(tx)}
        self.group = choice_box("Grouped by", _GROUPS | by_score)
        self.group.setEditable(True)
        self.equal = tick_box("The same number from each group, rather than its share", False)
        self.count = Label(look="strong", wrap=True)
        self._sample = frame(
            row(
                field("How many", self.amount),
                field("Seed (the same seed draws the same sample)", self.seed),
            )
        )
        self._groups = frame(
            column(field("Grouped by (or type a metadata field)", self.group), self.equal)
        )
        self._recount = QTimer(self, singleShot=True, interval=150)
        self._recount.timeout.connect(self._count)
        for signal in (
            self.queue.currentIndexChanged,
            self.way.currentIndexChanged,
            self.amount.valueChanged,
            self.seed.valueChanged,
            self.group.currentTextChanged,
            self.equal.toggled,
        ):
            signal.connect(self._on_change)
        new_queue = Button("New queue…", self._new_queue)
        context.changed.connect(self._list_queues)
        body = column(
            field("Queue", row(self.queue, new_queue)),
            field("Which of them", self.way),
            self._sample,
            self._groups,
            None,
            self.count,
            spacing=12,
        )
        self.present(body, 600, 480)
        self._list_queues()
        self.queue.setFocus()

    def _new_queue(self) -> None:
        from veri_desktop.ui.queues.editor import QueueEditor

        QueueEditor(self, self._context)

    def _list_queues(self) -> None:
        with self._context.database.read() as tx:
            every = [summary.queue for summary in queues.summaries(tx, connection_id=LOCAL)]
        fitting = {q.id: q.name for q in reversed(every) if q.takes(self._wanted.kinds[0])}
        set_choices(self.queue, fitting, None)
        self._on_change()

    def _on_change(self) -> None:
        self._sample.setVisible(self.way.currentData() != "all")
        self._groups.setVisible(self.way.currentData() == "stratified")
        self._jobs.stop()
        self.notice.say("")
        self.action_button.setEnabled(False)
        self.count.setText(
            "Counting…" if self.queue.count() else "There is no queue for these yet."
        )
        if self.queue.count():
            self._recount.start()

    def _count(self) -> None:
        way, sample = self.way.currentData(), None
        if way != "all":
            place = self.group.findText(self.group.currentText())
            group = self.group.itemData(place) or self.group.currentText().strip()
            by = group if way == "stratified" else None
            equal = bool(by) and self.equal.isChecked()
            sample = Sample(
                size=self.amount.value(), seed=self.seed.value(), stratify_by=by, equal=equal
            )
        arguments = (self.queue.currentData(), self._wanted, sample)
        self._jobs.start(
            Job("", filling.plan, arguments, self._show_plan, self._show_failure, self._few)
        )

    def _show_failure(self, error: VeriError) -> None:
        self.count.setText("")
        self.notice.say(str(error))

    def _show_plan(self, plan: filling.Plan) -> None:
        self._plan, new = plan, len(plan.target_ids) - plan.already_present
        there = f" {plan.already_present:,} more are already in it." if plan.already_present else ""
        self.count.setText(
            f"This adds {counted(new, 'item')}, of {plan.matching:,} that match.{there}"
        )
        self.action_button.setEnabled(new > 0)

    def act(self) -> None:
        context, owner, name = self._context, self._owner, self.queue.currentText()

        def on_result(added: int) -> None:
            context.changed.emit()
            context.said.emit(f"Added {counted(added, 'item')} to “{name}”.")

        context.changed.disconnect(self._list_queues)
        context.jobs.start(
            Job(
                f"Filling {name}",
                filling.fill,
                (self.queue.currentData(), self._plan),
                on_result,
                lambda error: Question(owner, "Nothing was added", str(error)),
                self._few,
            )
        )
