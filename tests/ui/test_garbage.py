import gc
import threading
import weakref

import shiboken6
from PySide6.QtWidgets import QWidget

from tests.support.build import make_queue
from veri_desktop.ui.loader import Loader
from veri_desktop.ui.screens import SCREENS


def test_a_widget_in_a_cycle_is_freed_on_the_windows_thread_however_busy_another_is(ui, qtbot):
    freed_on, read = [], []
    stray = QWidget()
    stray.itself = stray
    weakref.finalize(stray, lambda: freed_on.append(threading.current_thread()))
    del stray
    Loader(ui.database, ui.window).load(lambda *_: [[] for _ in range(200_000)], read.append)
    qtbot.waitUntil(lambda: bool(read and freed_on), timeout=30_000)
    assert freed_on == [threading.main_thread()]


def test_every_widget_goes_with_the_window(launch, workspace):
    def widgets():
        return {w for w in gc.get_objects() if isinstance(w, QWidget) and shiboken6.isValid(w)}

    before, ui = widgets(), launch()
    ui.review(make_queue(workspace))
    for name in SCREENS:
        ui.window.go(name)
    made = widgets() - before
    launch()
    assert [widget for widget in made if shiboken6.isValid(widget)] == []
