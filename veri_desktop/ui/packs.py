"""Review packs in the window: sending one out, opening one, and sending the answers back."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.wording import counted
from veri_desktop.formats import packs
from veri_desktop.store import queues
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.review.flow import unsaved_amendments
from veri_desktop.ui.transfers import choose_export, report_error
from veri_desktop.ui.widgets.dialogs import Question, TextQuestion, choose_file, offer_folder

_KINDS = ["Review pack (*.veripack)"]


def open_pack(parent: QWidget, context: Context, path: Path) -> None:
    def on_result(result: packs.PackResult) -> None:
        context.changed.emit()
        if result.holds == "items":
            context.review_offered.emit(result.queue_id)
            key = context.keymap.first_key("app.send_answers") or "the File menu"
            context.said.emit(
                f"{result.summary} When you finish, {key} saves your answers to send."
            )
        else:
            message = f"{result.summary}\n\nRead them under Traces or Scores, or export the queue."
            export = partial(choose_export, parent, context, result.queue_id)
            Question(parent, "The answers are in", message, "Export…", export, cancel="Close")

    on_error = partial(report_error, parent, context, f"{path.name} was not opened")
    context.jobs.start(Job(f"Opening {path.name}", packs.open_pack, (path,), on_result, on_error))


def save_pack(parent: QWidget, context: Context, queue_id: str) -> None:
    with context.database.read() as tx:
        name = queues.get(tx, queue_id).name
    advice = "The reviewer opens it in Veri Desktop and sends you a file of answers to open here."
    write = partial(_write, parent, context, queue_id, "The pack is ready to send", advice)
    choose_file(parent, "Save a review pack", _KINDS, write, name)


def save_answers(parent: QWidget, context: Context, queue_id: str) -> None:
    with context.database.read() as tx:
        name, left = queues.get(tx, queue_id).name, queues.counts(tx, queue_id).open
        unsaved = len(unsaved_amendments(tx, queue_id, context.reviewer.id))
    hint = "Your answers go back under this name."
    if unsaved:
        hint += (
            f"\n\n{counted(unsaved, 'completed item has', 'completed items have')} changes that "
            "you have not saved, so the earlier answers would be sent. To see them, choose "
            "Review → Go to the next item with unsaved changes."
        )
    advice = "Send that file to whoever sent you the pack."
    if left:
        advice += f" {counted(left, 'item is', 'items are')} still to do; you can send again later."
    write = partial(_write, parent, context, queue_id, "Your answers are ready to send", advice)
    asking = TextQuestion(
        parent, "Your name", hint, context.reviewer.name, context.rename_me, "Continue"
    )
    asking.accepted.connect(
        partial(choose_file, parent, "Save your answers", _KINDS, write, f"{name}-answers")
    )


def _write(
    parent: QWidget, context: Context, queue_id: str, title: str, advice: str, path: Path
) -> None:
    context.jobs.start(
        Job(
            f"Saving {path.name}",
            packs.write_pack,
            (queue_id, path),
            lambda done: offer_folder(parent, title, f"{done.summary}\n\n{advice}", path.parent),
            partial(report_error, parent, context, f"{path.name} was not saved"),
        )
    )
