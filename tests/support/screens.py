"""Waiting for a screen's background work, and reading its table."""

from PySide6.QtTest import QTest

from tests.support.server import wait_until
from veri_desktop.ui.jobs import JobRunner
from veri_desktop.ui.loader import Loader


def until(condition):
    wait_until(lambda: condition() or QTest.qWait(5), seconds=60)


def settle(ui, keys=""):
    """Presses any keys, then waits for the reads and jobs that are under way."""
    ui.press(keys)

    def is_idle():
        runners = (ui.window.context.jobs, *ui.window.findChildren(JobRunner))
        loading = any(loader.busy for loader in ui.window.findChildren(Loader))
        return not loading and not any(runner.running for runner in runners)

    until(is_idle)


def column(ui, number):
    return [cells[number].text for cells in ui.screen.table.cells.rows]


def table(ui):
    model = ui.screen.table.model()
    columns = range(model.columnCount())
    return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]
