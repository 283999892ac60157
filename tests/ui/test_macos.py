"""What macOS needs of the window. These run on any system, so they cannot see its menu bar."""

import subprocess
import sys

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from tests.support.build import make_queue
from veri_desktop.formats.packs import write_pack

# A process has one application object, and here pytest-qt has made it.
OPEN_BY_EVENT = """
import sys
from PySide6.QtGui import QFileOpenEvent
from veri_desktop.ui import app, window

pack = sys.argv.pop()

class Watched(window.MainWindow):
    def __init__(self, application, context):
        super().__init__(application, context)
        for file in (sys.argv[1], pack):
            application.postEvent(application, QFileOpenEvent(file))
        context.review_offered.connect(self.finish)

    def finish(self):
        print(self.current.name, self.current.flow.counts.total)
        self.close()

app.MainWindow = Watched
app.run()
"""


def test_about_and_quit_have_their_roles_before_any_menu_opens(launch, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    menus = [menu.menu() for menu in launch().window.menuBar().actions()]
    assert all(isinstance(menu, QMenu) and menu.actions() for menu in menus)
    roles = {action.text(): action.menuRole() for menu in menus for action in menu.actions()}
    assert {text: role for text, role in roles.items() if role != QAction.MenuRole.NoRole} == {
        "Quit\t⌘Q": QAction.MenuRole.QuitRole,
        "About Veri Desktop\t": QAction.MenuRole.AboutRole,
    }


def test_a_file_open_event_opens_the_pack_but_not_a_word_of_the_command_line(
    workspace, tmp_path, monkeypatch
):
    write_pack(workspace, make_queue(workspace, 5).id, tmp_path / "sent.veripack")
    write_pack(workspace, make_queue(workspace, 2, name="b").id, tmp_path / "word.veripack")
    monkeypatch.setenv("VERI_DESKTOP_HOME", str(tmp_path / "expert"))
    files = [tmp_path / "word.veripack", tmp_path / "sent.veripack"]
    printed = subprocess.check_output([sys.executable, "-c", OPEN_BY_EVENT, *files], timeout=90)
    assert printed.split() == [b"review", b"5"]
