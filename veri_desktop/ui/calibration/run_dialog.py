"""Runs a judge: first shows what would go where, and sends it only when asked again."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QWidget

from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.store import queues
from veri_desktop.store.judging import Choice
from veri_desktop.ui import preloading
from veri_desktop.ui.calibration.parts import BoxRow, text_box
from veri_desktop.ui.calibration.reading import comparable
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job, JobRunner
from veri_desktop.ui.widgets.basics import choice_box, column, field, line_box, row, tick_box
from veri_desktop.ui.widgets.dialogs import Dialog, Question
from veri_desktop.ui.widgets.picker import Option, Picker, matching

if TYPE_CHECKING:
    from veri_desktop.judge.run import Outcome, Plan

_LABELLED, _MATCHING = "labelled", "matching"
_keys: dict[str, str] = {}  # By address, until the program ends.


def choose_judge(parent: QWidget, context: Context, wanted: TraceFilter) -> None:
    with context.database.read() as tx:
        judges = [config for config in comparable(tx) if prompt_of(config.spec)]
    if not judges:
        raise Invalid("No score config has a judge's prompt yet. Write one under Calibration.")
    options = [Option(c.name, partial(RunDialog, parent, context, c, wanted)) for c in judges]
    Picker(parent.window(), "Run which judge on what is listed?", partial(matching, options))


class RunDialog(Dialog):
    """With `wanted`, it starts on the traces that match that filter."""

    def __init__(
        self,
        parent: QWidget,
        context: Context,
        config: ScoreConfig,
        wanted: TraceFilter | None = None,
    ) -> None:
        super().__init__(parent, f"Run version {config.version} of “{config.name}”", "Check")
        preloading.preload(preloading.JUDGING)
        self._context, self._config, self._window = context, config, parent.window()
        threads = config.spec.scope == "thread"
        self._wanted = wanted or TraceFilter(kinds=("thread" if threads else "trace",))
        self.plan: Plan | None = None
        self._planner = JobRunner(context.database, self)  # It need not wait for other jobs.
        address, model = context.preference("judge_endpoint", ("", ""))
        self.address = line_box("Address", address, "http://localhost:11434/v1")
        self.model = line_box("Model", model)
        self.key = line_box("Key", _keys.get(address, ""), "If it needs one. It is never saved.")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        everything = f"All {'threads' if threads else 'traces'}"
        choices = {
            _LABELLED: "The items that people have labelled",
            _MATCHING: "What the filter matches" if wanted else everything,
        }
        with context.database.read() as tx:
            choices |= {s.queue.id: f"The queue “{s.queue.name}”" for s in queues.summaries(tx)}
        self.items = choice_box("Items", choices, _MATCHING if wanted else _LABELLED)
        self.items.setSizePolicy(self.model.sizePolicy())
        self.items.setMinimumContentsLength(24)
        self.search = line_box("Words to look for", self._wanted.search, "Optional")
        self.retry = tick_box("Also resend items that ended in an error", False)
        self._example = BoxRow()
        body = column(
            field("Address of an OpenAI-compatible endpoint", self.address),
            row(field("Model", self.model), field("Key", self.key), spacing=12),
            row(
                field("Items to judge", self.items),
                field("Only those with the words", self.search),
                spacing=12,
            ),
            self.retry,
            self._example,
            spacing=12,
        )
        body.setStretch(4, 1)
        for box in (self.address, self.model, self.key, self.search):
            box.textEdited.connect(self._forget_plan)
        # A key that was typed for one address is never carried to another.
        self.address.textEdited.connect(self._drop_remembered_key)
        self.items.currentIndexChanged.connect(self._forget_plan)
        self.retry.toggled.connect(self._forget_plan)
        self.finished.connect(lambda: self._planner.stop())
        self._forget_plan()
        self.present(body, 680, 600)
        self.address.setFocus()

    def _drop_remembered_key(self) -> None:
        if self.key.text() in _keys.values():
            self.key.clear()

    def _forget_plan(self) -> None:
        self._planner.stop()
        self.plan = None
        self.search.setEnabled(self.items.currentData() == _MATCHING)
        self._show_example("")
        self.action_button.set_label("Show what will be sent")
        self.action_button.setEnabled(True)
        self.notice.say("Nothing is sent until you have seen what goes where.", "info")

    def confirm(self) -> None:
        if self.plan:
            super().confirm()
        elif not self._planner.running:
            try:
                self._start_plan()
            except VeriError as error:
                self._show_error(error)

    def _start_plan(self) -> None:
        from veri_desktop.judge import run

        endpoint = Endpoint.checked(self.address.text(), self.model.text(), self.key.text())
        chosen = self.items.currentData()
        choice = Choice(
            None if chosen in (_LABELLED, _MATCHING) else chosen,
            self._wanted.changed(search=self.search.text()) if chosen == _MATCHING else None,
            self.retry.isChecked(),
        )
        self.notice.say("Counting the items…", "info")
        arguments = (self._config, endpoint, choice)
        self._planner.start(Job("", run.plan, arguments, self._show_plan, self._show_error))

    def _show_error(self, error: VeriError) -> None:
        self.notice.say(str(error))

    def _show_plan(self, plan: Plan) -> None:
        self.notice.say(plan.disclosure, "info" if plan.endpoint.is_local else "warning")
        if plan.target_ids:
            self.plan = plan
            self.action_button.set_label(f"Send {counted(len(plan.target_ids), 'item')}")
            self._show_example(plan.example)

    def _show_example(self, text: str) -> None:
        box = text_box("The first message", "as it will be sent", text, "It will show here.")
        self._example.show_boxes([box])

    def act(self) -> None:
        from veri_desktop.judge import run
        from veri_desktop.ui.calibration.sending import report_failure

        assert self.plan
        context, window, endpoint = self._context, self._window, self.plan.endpoint
        context.set_preference("judge_endpoint", (endpoint.address, endpoint.model))
        _keys[endpoint.address] = self.key.text()

        def on_result(outcome: Outcome) -> None:
            context.changed.emit()
            if outcome.unreached or not outcome.verdicts:
                Question(window, "The judge did not score every item", outcome.summary)
            else:
                context.said.emit(outcome.summary)

        on_error = partial(report_failure, window, context, "The judge stopped")
        context.jobs.start(
            Job(f"Judging {self._config.name}", run.run, (self.plan,), on_result, on_error)
        )
