"""Looking after the workspace: its folder, backups and diagnostics."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import qVersion
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from veri_desktop.ui.context import Context
from veri_desktop.ui.help.diagnostics import write_diagnostics
from veri_desktop.ui.job_process import back_up_workspace
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.transfers import report_error
from veri_desktop.ui.widgets.dialogs import choose_file, offer_folder


def show_data_folder(parent: QWidget, context: Context) -> None:
    folder = Path(context.database.location).parent
    offer_folder(parent, "Your data folder", f"Your work is kept in:\n\n{folder}", folder)


def back_up_now(parent: QWidget, context: Context) -> None:
    def on_result(copy: Path) -> None:
        message = f"A copy of all your queues and reviews is in:\n\n{copy}"
        offer_folder(parent, "Backed up", message, copy.parent)

    on_error = partial(report_error, parent, context, "No backup was made")
    context.jobs.start(Job("Backing up", back_up_workspace, (), on_result, on_error))


def save_diagnostics(parent: QWidget, context: Context) -> None:
    def save(path: Path) -> None:
        screen = parent.screen()
        size = f"{screen.size().width()}x{screen.size().height()} at {screen.devicePixelRatio()}x"
        display = f"Qt {qVersion()}, {QGuiApplication.platformName()}, {size}"
        write_diagnostics(context.database, path, display)
        message = (
            f"{path}\n\nIt lists versions, counts and where errors happened. It holds none of "
            "your items, answers, names or keys."
        )
        offer_folder(parent, "Diagnostics saved", message, path.parent)

    choose_file(parent, "Save diagnostics", ["Text (*.txt)"], save, "veri-desktop-diagnostics")
