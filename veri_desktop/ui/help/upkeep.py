"""Looking after the workspace: its folder, backups and diagnostics."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QWidget

from veri_desktop.domain.errors import VeriError
from veri_desktop.store.workspace import back_up
from veri_desktop.ui.context import Context
from veri_desktop.ui.help.diagnostics import write_diagnostics
from veri_desktop.ui.job_process import without_workspace
from veri_desktop.ui.jobs import Job
from veri_desktop.ui.widgets.dialogs import Question, choose_file


def show_data_folder(parent: QWidget, context: Context) -> None:
    folder = Path(context.database.location).parent
    _offer_folder(parent, "Your data folder", f"Your work is kept in:\n\n{folder}", folder)


def back_up_now(parent: QWidget, context: Context) -> None:
    def on_result(copy: Path) -> None:
        message = f"A copy of all your queues and reviews is in:\n\n{copy}"
        _offer_folder(parent, "Backed up", message, copy.parent)

    def on_error(error: VeriError) -> None:
        Question(parent, "No backup was made", str(error))

    arguments = (back_up, Path(context.database.location), "manual")
    context.jobs.start(Job("Backing up", without_workspace, arguments, on_result, on_error))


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
        _offer_folder(parent, "Diagnostics saved", message, path.parent)

    choose_file(parent, "Save diagnostics", ["Text (*.txt)"], save, "veri-desktop-diagnostics")


def _offer_folder(parent: QWidget, title: str, message: str, folder: Path) -> None:
    show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(folder))
    Question(parent, title, message, "Open the folder", show).cancel_button.set_label("Close")
