from functools import partial

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from tests.support.build import add_items, exchanges, make_queue
from tests.support.screens import settle, until
from veri_desktop.ui.screens import SCREENS
from veri_desktop.ui.widgets.picker import Picker


def test_the_palette_is_as_tall_as_its_matches_and_says_when_there_are_none(ui):
    ui.press("Ctrl+K")
    picker = ui.window.findChild(Picker)
    whole = picker.geometry()
    assert ui.window.rect().contains(whole)
    ui.type("larger")
    assert (picker.box.list.count(), picker.box.list.verticalScrollBar().maximum()) == (1, 0)
    assert picker.y() == whole.y()
    assert picker.height() < whole.height() / 2
    ui.type("x")
    shown = [label.text() for label in picker.findChildren(QLabel) if label.isVisible()]
    assert shown[-1] == "Nothing matches."


@pytest.mark.parametrize("place", [*SCREENS, "an item", "the last page", "the last page, refilled"])
def test_news_from_elsewhere_never_turns_typing_in_the_palette_into_commands(ui, workspace, place):
    if place in SCREENS:
        ui.window.go(place)  # Its first load is still under way.
    else:
        queue = make_queue(workspace, 2 if place == "an item" else 1)
        ui.review(queue)
        ui.press("s")
    ui.press("Ctrl+K")
    picker = ui.window.findChild(Picker)
    if place == "the last page, refilled":
        with workspace.write() as tx:
            add_items(tx, queue, exchanges(1))
    ui.window.context.review_offered.emit(make_queue(workspace, name="new").id)
    ui.window.refresh()
    settle(ui)
    assert ui.focused is picker.box
    ui.type("us")
    assert picker.box.text() == "us"
    ui.press("Esc")
    assert ui.screen is ui.focused or ui.screen.isAncestorOf(ui.focused)


def test_the_palette_has_the_keys_again_when_its_window_comes_back(ui, workspace, qtbot):
    ui.review(make_queue(workspace, 0))
    ui.press("Ctrl+K")
    qtbot.addWidget(elsewhere := QWidget())
    elsewhere.show()
    elsewhere.activateWindow()
    until(elsewhere.isActiveWindow)
    ui.screen.take_focus()
    ui.window.activateWindow()
    until(ui.window.isActiveWindow)
    assert ui.focused is ui.window.findChild(Picker).box


def test_a_click_elsewhere_or_another_screen_closes_the_palette(ui, workspace):
    queue = make_queue(workspace)
    for leave in (
        partial(ui.window.review, queue.id),
        lambda: QTest.mouseClick(
            ui.window.windowHandle(), Qt.MouseButton.LeftButton, pos=QPoint(1100, 520)
        ),
    ):
        ui.press("Ctrl+K")
        assert isinstance(ui.focused.parent(), Picker)
        leave()
        assert ui.focused is ui.screen
        assert not any(picker.isVisible() for picker in ui.window.findChildren(Picker))


def test_news_leaves_the_keys_in_the_last_pages_list_of_items(ui, workspace):
    screen = ui.review(make_queue(workspace, 1))
    ui.press("s i")
    ui.window.refresh()
    assert ui.focused is screen.items.list


def test_a_finished_import_leaves_someone_who_is_searching_alone(ui, workspace):
    queue = make_queue(workspace)
    ui.window.go("traces")
    settle(ui)
    ui.press("/")
    ui.window.context.review_offered.emit(queue.id)
    ui.type("us")
    assert ui.screen.search.text() == "us"
