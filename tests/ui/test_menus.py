import sys

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from tests.support.build import make_queue


def test_menus_run_the_same_commands(ui, workspace):
    queue = make_queue(workspace)
    ui.review(queue)
    (menu,) = (menu for menu in ui.window.findChildren(QMenu) if menu.title() == "&Review")
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == "Skip\tS").trigger()
    assert ui.stored(queue, 1).outcome == "skipped"


def test_the_palette_opens_from_a_text_box_and_returns_to_it(ui, workspace):
    note = ui.review(make_queue(workspace)).panel.note
    ui.press("n a Home Ctrl+K Esc b")
    assert note.text() == "ba"


def test_about_and_quit_have_their_roles_before_any_menu_opens(launch, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    menus = [menu.menu() for menu in launch().window.menuBar().actions()]
    assert all(isinstance(menu, QMenu) and menu.actions() for menu in menus)
    roles = {action.text(): action.menuRole() for menu in menus for action in menu.actions()}
    assert {text: role for text, role in roles.items() if role != QAction.MenuRole.NoRole} == {
        "Quit\t⌘Q": QAction.MenuRole.QuitRole,
        "About Veri Desktop\t": QAction.MenuRole.AboutRole,
    }
