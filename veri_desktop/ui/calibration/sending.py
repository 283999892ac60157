"""Asks where a set of items should go, and starts the work."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.calibration import Judge
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.store import case_sending, queues
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.pickers import pick_dataset, pick_name
from veri_desktop.ui.transfers import report_error
from veri_desktop.ui.widgets.dialogs import TextQuestion

_QUICK_ITEMS = 200


def report_failure(window: QWidget, context: Context, title: str, error: VeriError) -> None:
    """Unlike an import, this work may have changed something before it failed."""
    context.changed.emit()
    report_error(window, context, title, error)


def choose_queue(
    parent: QWidget, context: Context, config: ScoreConfig, target_ids: list[str]
) -> None:
    with context.database.read() as tx:
        names = [summary.queue.name for summary in queues.summaries(tx, connection_id=LOCAL)]
    quick, arguments = len(target_ids) <= _QUICK_ITEMS, (config, target_ids)
    send = partial(_send, parent.window(), context, case_sending.to_queue, arguments, "item", quick)
    question = f"Send {counted(len(target_ids), 'item')} to which queue?"
    pick_name(parent, question, names, send, noun="queue", usual="second-look")


def choose_dataset(
    parent: QWidget,
    context: Context,
    config: ScoreConfig,
    judge: Judge | None,
    target_ids: list[str],
) -> None:
    arguments = (config, judge, target_ids)
    send = partial(
        _send, parent.window(), context, case_sending.to_dataset, arguments, "row", False
    )
    pick_dataset(
        parent, context, f"Send {counted(len(target_ids), 'item')} to which dataset?", send
    )


def _send(
    window: QWidget,
    context: Context,
    work: Callable[..., int],
    arguments: tuple[Any, ...],
    noun: str,
    quick: bool,
    name: str,
) -> None:
    def on_result(added: int) -> None:
        context.changed.emit()
        context.said.emit(f"Added {counted(added, noun)} to “{name}”.")

    on_error = partial(report_failure, window, context, f"They were not all added to “{name}”")
    context.jobs.start(
        Job(
            f"Adding to {name}",
            work,
            (name, *arguments),
            on_result,
            on_error,
            "place" if quick else "process",
        )
    )


def ask_for_sample(parent: QWidget, context: Context, config: ScoreConfig) -> None:
    def on_result(queue_id: str) -> None:
        context.changed.emit()
        context.review_offered.emit(queue_id)

    def draw(typed: str) -> None:
        digits = typed.strip().replace(",", "")
        if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
            raise Invalid("Type a whole number, such as 100.")
        on_error = partial(report_failure, parent.window(), context, "No sample was drawn")
        work = case_sending.sample_to_queue
        context.jobs.start(
            Job("Drawing a sample", work, (config, int(digits)), on_result, on_error)
        )

    hint = "They are drawn at random from everything here, into a new queue. 100 is a good start."
    TextQuestion(parent, "How many items to review?", hint, "100", draw, "Draw")
