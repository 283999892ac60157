"""What macOS needs of the window. This runs on any system, with a made-up event."""

import subprocess
import sys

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


def test_a_file_open_event_opens_the_pack_but_not_a_word_of_the_command_line(
    workspace, tmp_path, monkeypatch
):
    write_pack(workspace, make_queue(workspace, 5).id, tmp_path / "sent.veripack")
    write_pack(workspace, make_queue(workspace, 2, name="b").id, tmp_path / "word.veripack")
    monkeypatch.setenv("VERI_DESKTOP_HOME", str(tmp_path / "expert"))
    files = [tmp_path / "word.veripack", tmp_path / "sent.veripack"]
    printed = subprocess.check_output([sys.executable, "-c", OPEN_BY_EVENT, *files], timeout=90)
    assert printed.split() == [b"review", b"5"]
