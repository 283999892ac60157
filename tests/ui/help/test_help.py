import logging
import re
from contextlib import closing

import pytest
from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument

from tests.support.build import finish, make_queue
from veri_desktop import __version__
from veri_desktop.domain.remote import Account
from veri_desktop.store import connections, queues
from veri_desktop.store.workspace import open_workspace
from veri_desktop.ui import faults
from veri_desktop.ui.help import guide, licences


@pytest.fixture
def opened(monkeypatch):
    """What the desktop was asked to open."""
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", urls.append)
    return urls


def test_about_gives_the_version_and_the_licences(ui):
    ui.command("about veri")
    assert __version__ in ui.dialog.version.text()
    text = ui.dialog.notices.toPlainText()
    assert "GNU Lesser General Public License" in text
    assert "Permission is hereby granted" in text
    ui.press("Enter")
    assert ui.dialog is None


def test_licences_cover_what_libraries_require_and_no_development_tool():
    found = {library.name.lower(): library for library in licences.installed()}
    assert {"pyside6_essentials", "shiboken6", "mako", "psycopg-binary"} <= found.keys()
    assert not {"pytest", "ruff", "scipy"} & found.keys()
    assert all(library.licence or library.text for library in found.values())


def test_the_guide_shows_its_pictures_and_follows_its_links(ui):
    ui.command("guide")
    dialog, page = ui.dialog, ui.dialog.page
    assert "Score an item" in page.toPlainText()
    kind = QTextDocument.ResourceType.ImageResource
    assert page.document().resource(kind, QUrl("images/review.png")).width() > 500
    assert 'href="open:keys.md"' in page.toHtml()
    assert not dialog.back_button.isVisible()
    page.follow("open", "files.md#review-packs")
    assert page.toPlainText().startswith("Files")
    assert page.verticalScrollBar().value() > 0
    ui.click(dialog.back_button)
    assert page.toPlainText().startswith("Reviewing")
    page.follow("open", "https://example.org/keys.md")
    assert ui.dialog.windowTitle() == "Open this link?"


def test_what_the_guide_links_to_is_bundled_with_it():
    text = (guide.DOCS / guide.FIRST_PAGE).read_text(encoding="utf-8")
    names = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert names
    assert [name for name in names if not (guide.DOCS / name).is_file()] == []


def test_the_data_folder_is_named_and_opens(ui, home, opened):
    ui.command("data folder")
    assert str(home) in ui.dialog.message.text()
    ui.press("Enter")
    assert opened == [QUrl.fromLocalFile(home)]


def test_a_backup_holds_the_reviews(ui, workspace, home, qtbot):
    queue = make_queue(workspace)
    finish(workspace, queue, 1)
    ui.command("back up now")
    qtbot.waitUntil(lambda: ui.dialog is not None, timeout=60_000)
    (copy,) = (home / "backups").iterdir()
    assert str(copy) in ui.dialog.message.text()
    with closing(open_workspace(copy)) as restored, restored.read() as tx:
        assert queues.counts(tx, queue.id).completed == 1


def test_a_backup_that_fails_says_why(ui, home, qtbot):
    (home / "backups").touch()
    ui.command("back up now")
    qtbot.waitUntil(lambda: ui.dialog is not None, timeout=60_000)
    assert ui.dialog.windowTitle() == "No backup was made"
    assert "could not be created" in ui.dialog.message.text()


def test_diagnostics_say_where_an_error_happened_and_nothing_private(ui, workspace, home, tmp_path):
    finish(workspace, make_queue(workspace, name="secret"), 1, by="secret", note="secret")
    with workspace.write() as tx:
        account = Account("secret", "secret", frozenset())
        connections.create(tx, "secret", "veri", "http://127.0.0.1:1/secret", account)
    with closing(logging.FileHandler(home / faults.LOG_NAME)) as handler, workspace.read() as tx:
        handler.setFormatter(logging.Formatter(faults.LOG_FORMAT))
        with pytest.raises(Exception, match="secret") as raised:
            queues.find(tx, 'secret\nsecret\nSecretError: x\n  File "secret.py", line 1, in secret')
        failure = (raised.type, raised.value, raised.tb)
        handler.emit(faults.log.makeRecord(faults.log.name, 40, "", 0, "secret", (), failure))
    ui.command("diagnostics")
    ui.type(str(tmp_path / "report.txt"))
    ui.press("Enter")
    text = (tmp_path / "report.txt").read_text()
    assert "secret" not in text.lower()
    assert str(tmp_path) not in text
    for fact in (__version__, "Items: 3, 1 finished", "veri (", "ERROR", "queues.py", "NotFound"):
        assert fact in text
