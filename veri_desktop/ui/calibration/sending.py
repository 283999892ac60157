"""Asks where a set of items should go, and starts the work."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.calibration import Judge
from veri_desktop.domain.errors import Invalid, VeriError
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.wording import counted
from veri_desktop.store import case_sending, datasets, queues
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.transfers import report_error
from veri_desktop.ui.widgets.dialogs import TextQuestion
from veri_desktop.ui.widgets.picker import Option, Picker, matching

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
    send = partial(_send, parent.window(), context, case_sending.to_queue, (config, target_ids))
    quick = len(target_ids) <= _QUICK_ITEMS
    _choose(parent, "queue", len(target_ids), names, lambda name: send(name, "item", quick))


def choose_dataset(
    parent: QWidget,
    context: Context,
    config: ScoreConfig,
    judge: Judge | None,
    target_ids: list[str],
) -> None:
    with context.database.read() as tx:
        names = [d.name for d in datasets.listing(tx, LOCAL) if d.format in (None, "eval")]
    send = partial(
        _send, parent.window(), context, case_sending.to_dataset, (config, judge, target_ids)
    )
    _choose(parent, "dataset", len(target_ids), names, lambda name: send(name, "row", False))


def _choose(
    parent: QWidget, noun: str, count: int, names: list[str], send: Callable[[str], object]
) -> None:
    def options(typed: str) -> list[Option]:
        found, name = matching([Option(n, partial(send, n)) for n in names], typed), typed.strip()
        if name and name.casefold() not in map(str.casefold, names):
            found.append(Option(name, partial(send, name), f"new {noun}"))
        return found

    title = f"Send {counted(count, 'item')} to which {noun}? Type a name to make a new one."
    Picker(parent.window(), title, options)


def _send(
    window: QWidget,
    context: Context,
    work: Callable[..., int],
    arguments: tuple[Any, ...],
    name: str,
    noun: str,
    quick: bool,
) -> None:
    def on_result(added: int) -> None:
        context.changed.emit()
        context.said.emit(f"Added {counted(added, noun)} to “{name}”.")

    on_error = partial(report_failure, window, context, f"They were not all added to “{name}”")
    context.jobs.start(
        Job(f"Adding to {name}", work, (name, *arguments), on_result, on_error, quick)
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
    TextQuestion(parent, "How many items to review?", hint, "100", draw).action_button.set_label(
        "Draw"
    )
