"""Starts the long work that moves items in and out, and tells the reviewer how it ended.

`formats` is imported only when needed, to keep it off the start-up path.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import Cancelled, VeriError
from veri_desktop.domain.wording import counted
from veri_desktop.store import bulk, queues
from veri_desktop.ui import preloading
from veri_desktop.ui.context import Context
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.widgets.dialogs import Question, choose_file

if TYPE_CHECKING:
    from veri_desktop.formats.importing import ImportOptions, ImportResult

_READABLE = [
    "Review packs and model data (*.jsonl *.json *.ndjson *.csv *.tsv *.xlsx *.gz *.veripack)",
    "Any file (*)",
]
_WRITABLE = ["JSON lines (*.jsonl)", "Excel workbook (*.xlsx)", "Comma-separated values (*.csv)"]
_SMALL_BYTES = 200_000


def is_small(path: Path) -> bool:
    return (
        path.is_file()
        and path.suffix.lower() not in (".gz", ".xlsx", ".veripack")
        and path.stat().st_size < _SMALL_BYTES
    )


def choose_import(parent: QWidget, context: Context, queue_id: str | None = None) -> None:
    preloading.preload(preloading.FILES)
    choose_file(parent, "Open a file", _READABLE, lambda p: open_file(parent, context, p, queue_id))


def open_file(parent: QWidget, context: Context, path: Path, queue_id: str | None = None) -> None:
    from veri_desktop.formats.atomic import refuse_workspace
    from veri_desktop.formats.packs import is_pack
    from veri_desktop.ui.importing.dialog import ImportDialog
    from veri_desktop.ui.packs import open_pack

    try:
        refuse_workspace(path, context.database)
    except VeriError as error:
        report_error(parent, context, f"{path.name} was not opened", error)
        return
    if is_pack(path):
        open_pack(parent, context, path)
    else:
        ImportDialog(parent, context, path, queue_id)


def start_import(
    parent: QWidget,
    context: Context,
    path: Path,
    queue_id: str | None,
    options: ImportOptions,
    *,
    is_new: bool,
) -> None:
    """A queue that `is_new` was made for this file, and goes again if nothing comes of it."""
    from veri_desktop.formats.importing import import_file

    def give_up() -> None:
        if is_new and queue_id:
            with context.database.read() as tx:
                unused = not queues.counts(tx, queue_id).total
            if unused:
                delete_queue(context, queue_id)

    def skip_bad_lines() -> None:
        start_import(
            parent, context, path, queue_id, replace(options, skip_bad_lines=True), is_new=is_new
        )

    def on_result(result: ImportResult) -> None:
        context.changed.emit()
        if queue_id:
            context.review_offered.emit(queue_id)
        context.said.emit(result.summary.partition("\n")[0])

    def on_error(error: VeriError) -> None:
        if error.code == "bad_lines":
            question = Question(
                parent,
                "Some lines are broken",
                str(error),
                "Skip them and import the rest",
                skip_bad_lines,
            )
            question.rejected.connect(give_up)
            return
        report_error(parent, context, f"{path.name} was not imported", error)
        give_up()

    job = Job(f"Importing {path.name}", import_file, (path, queue_id, options), on_result, on_error)
    context.jobs.start(replace(job, runs_in="thread") if is_small(path) else job)


def choose_export(parent: QWidget, context: Context, queue_id: str) -> None:
    from veri_desktop.formats.export import export_queue

    with context.database.read() as tx:
        name = queues.get(tx, queue_id).name

    def start(path: Path) -> None:
        context.jobs.start(
            Job(
                f"Exporting {name}",
                export_queue,
                (queue_id, path),
                lambda count: context.said.emit(f"Exported {counted(count, 'item')} to {path}"),
                lambda error: report_error(parent, context, f"“{name}” was not exported", error),
            )
        )

    choose_file(parent, f"Export “{name}”", _WRITABLE, start, save_as=f"{name}-reviews")


def delete_queue(context: Context, queue_id: str) -> None:
    with context.database.write() as tx:
        queues.delete(tx, queue_id)
    context.changed.emit()
    sweep_if_needed(context)


def sweep_if_needed(context: Context) -> None:
    """What it removes is already hidden, so a failure can wait for the next start."""
    with context.database.read() as tx:
        needed = bulk.needs_sweep(tx)
    if needed:
        context.jobs.start(Job("", bulk.sweep, (), lambda _: None, lambda _: None))


def report_error(parent: QWidget, context: Context, title: str, error: VeriError) -> None:
    if isinstance(error, Cancelled):
        context.said.emit(str(error))
    else:
        Question(parent, title, str(error))
