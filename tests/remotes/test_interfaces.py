"""Langfuse and Phoenix through the commands and the window."""

import secrets
import subprocess

import pytest
from PySide6.QtCore import Qt

from tests.support.langfuse.server import KEYS
from tests.support.phoenix import trace
from tests.support.remotes import LangfuseSite, PhoenixSite
from tests.support.server import COMMAND
from tests.support.window import Driver
from veri_desktop.sync import connecting


def veri(*arguments, fails=False):
    done = subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert bool(done.returncode) == fails, done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def ui(qtbot, workspace):
    driver = Driver(workspace)
    yield driver
    driver.close()


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)


def take_offline(ui, until):
    until(lambda: ui.screen.table.model().rowCount())
    ui.press("Ctrl+T")
    assert "cannot hold items" in ui.dialog.warning.text()
    assert "Skips stay on this computer" in ui.dialog.warning.text()
    ui.press("Enter")
    until(lambda: ui.dialog.windowTitle() == "Ready to go offline")
    ui.press("Enter Enter")


@pytest.mark.langfuse
def test_langfuse_in_the_window(start_langfuse, ui, until):
    server = start_langfuse()
    site, server.stalled = LangfuseSite(server, 3), True
    ui.command("connect a server")
    ui.dialog.kind.setCurrentText("Langfuse")
    for text in (server.url, KEYS["public_key"]):
        ui.type(text)
        ui.press("Tab")
    ui.type(KEYS["secret_key"] + "\n")
    until(lambda: ui.dialog is None)
    take_offline(ui, until)
    ui.press("3 t 4 Enter S Ctrl+R")
    until(lambda: "1 sent, not yet confirmed" in ui.window.status.work.text())
    server.stalled = False
    until(lambda: "Nothing to send" in ui.window.status.work.text())
    assert (site.scores(0), site.scores(1)) == (["Good", 1, 4], [])


@pytest.mark.langfuse
def test_langfuse_by_commands(start_langfuse, monkeypatch):
    site = LangfuseSite(start_langfuse(), 3)
    for name, value in (KEYS | {"base_url": site.url}).items():
        monkeypatch.setenv(f"LANGFUSE_{name.upper()}", value)
    assert "It has 1 queue" in veri("connect", "langfuse", site.url)
    said = veri("checkout", "refunds", "--count", "2")
    assert "cannot hold items" in said
    assert "2 items are on this computer" in said


@pytest.mark.phoenix
def test_a_phoenix_queue_is_defined_in_the_window(phoenix, workspace, request, until):
    session = secrets.token_hex(4)
    site = PhoenixSite(phoenix, spans=trace(1, **{"session.id": session}))
    login = connecting.Login("phoenix", site.url, site.credentials, "lab", allow_file=True)
    connecting.connect(workspace, login)
    ui = request.getfixturevalue("ui")
    ui.command("new queue on")
    editor = ui.dialog
    ui.type("chats")
    project = editor.on_server.boxes["project"]
    project.setCurrentIndex(project.findData(site.project))
    editor.target_type.setCurrentIndex(editor.target_type.findData("thread"))
    (tone,) = editor.rubric.list.findItems(site.names[0], Qt.MatchFlag.MatchExactly)
    tone.setCheckState(Qt.CheckState.Checked)
    editor.on_server.boxes["filter"].setText("nonsense >")
    ui.press("Enter")
    until(lambda: "Filter: " in editor.notice.text())
    editor.on_server.boxes["filter"].clear()
    ui.press("Enter")
    until(lambda: ui.dialog is None)
    until(lambda: ui.screen.table.model().rowCount())
    shown = [ui.screen.table.model().index(0, column).data() for column in (3, 8)]
    assert shown == ["–", "Process now"]
    ui.press("Enter")
    until(lambda: ui.position == 1)
    ui.press("3 Enter Ctrl+R")
    until(lambda: site.on(session, "session"))
    assert [each["result"]["label"] for each in site.on(session, "session")] == ["Good"]


@pytest.mark.phoenix
def test_a_phoenix_queue_is_defined_by_command(phoenix, monkeypatch):
    site = PhoenixSite(phoenix, 2)
    monkeypatch.setenv("PHOENIX_API_KEY", site.credentials["key"])
    assert "queues define" in veri("connect", "phoenix", site.url, "--name", "lab")
    define = ("queues", "define", "calls", "--on", "lab")
    assert "project=… and filter=…" in veri(*define, "--set", "x=1", fails=True)
    assert "Project: choose from" in veri(*define, "--score-config", site.names[0], fails=True)
    veri(*define, "--score-config", site.names[0], "--set", f"project={site.project}")
    veri(*define, "--target-type", "span", "--set", "filter=span_kind:LLM")
    assert "2 items are on this computer" in veri("checkout", "calls", "--count", "9")
