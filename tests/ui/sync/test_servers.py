"""Servers in the window: a real server process, and the window's real sync process."""

import json
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support.build import TONE, make_queue
from tests.support.network import counts_on, reviews_on, rows_on
from tests.support.screens import until
from tests.support.server import server_process
from veri_desktop.domain.reviews import NewScore
from veri_desktop.store import items, queues, score_configs, scores, users
from veri_desktop.store.server_tables import users as user_table
from veri_desktop.sync import connecting, engine

ANSWERS = "3 t 4 Enter"


@pytest.fixture
def server(tmp_path):
    with server_process(tmp_path / "team.sqlite3") as running:
        running.queue = make_queue(running.database, 30)
        yield running


def connected(workspace, server, name="ana", role="reviewer", offline=0):
    key = {"key": server.key(name, role)}
    connecting.connect(
        workspace, connecting.Login("veri", server.url, key, "team", allow_file=True)
    )
    with workspace.read() as tx:
        queue = queues.find(tx, "refunds", on_server=True)
    if offline:
        engine.check_out(workspace, queue.id, offline, 600, {})
    return queue


def bar(ui):
    status = ui.window.status
    return " | ".join(part.text() for part in (status.state, status.remedy, status.work))


def test_the_whole_trip(launch, server, clock):
    ui = launch()
    ui.command("connect a server")
    ui.type(server.url)
    ui.press("Tab")
    ui.type("vk_wrong\n")
    until(lambda: "did not accept the key" in ui.dialog.notice.text())
    ui.press("Ctrl+A")
    ui.type(server.key("ana"))
    ui.press("Tab Space Enter")
    until(lambda: ui.dialog is None)
    assert ui.status == "Connected to localhost as ana."

    ui.press("Ctrl+T")
    ui.type("12\n")
    until(lambda: ui.dialog.windowTitle() == "Ready to go offline")
    assert "12 items are on this computer, held until" in ui.dialog.message.text()
    ui.press("Enter")
    server.stop()

    ui.press("Ctrl+R Enter")
    for _ in range(6):
        ui.press(ANSWERS)
    ui.press("U 1 f 0 Enter S C")
    ui.type(" but better")
    ui.press("Esc D Enter")
    ui.press(ANSWERS)
    until(
        lambda: "Offline" in bar(ui) and "8 reviews saved here, sent when you reconnect" in bar(ui)
    )
    ui.window.status.say("")
    assert ui.status.startswith("4 items held until")
    ui.press("Ctrl+Q")
    assert "safe to quit" in ui.dialog.message.text()
    ui.press("Enter")
    assert not ui.window.isVisible()

    ui = launch()
    ui.press("Enter")
    for _ in range(4):
        ui.press(ANSWERS)
    until(lambda: ui.screen.end.heading.text() == "No more items on this computer")
    server.start()
    until(lambda: "Online" in bar(ui) and "Nothing to send" in bar(ui) and ui.position == 13)
    answers = [list(review.answers.values()) for review in reviews_on(server)]
    assert answers == [["Good", True, 4]] * 5 + [["Bad", False, 0], []] + [["Good", True, 4]] * 5
    assert [json.loads(row)["expected"] for row in rows_on(server)] == ["answer 8 but better"]

    ui.press(f"{ANSWERS} Ctrl+Q")
    assert not ui.window.isVisible(), "Online, what waits is sent on the way out."
    assert (counts_on(server).completed, counts_on(server).reserved) == (12, 0)


def test_a_refused_review_is_fixed_and_a_new_key_is_asked_for_once(launch, workspace, server):
    queue = connected(workspace, server, offline=3)
    with server.database.write() as tx:
        pins = [*server.queue.pins, score_configs.create(tx, "style", TONE)]
        queues.update(tx, server.queue.id, server.queue.settings, pins)
    ui = launch()
    ui.window.context.sync.stop()
    ui.review(queue)
    ui.press(f"{ANSWERS} {ANSWERS}")
    ui = launch()
    until(lambda: "2 need attention" in bar(ui))
    ui.press("Ctrl+8")
    assert "tone: Good" in ui.screen.work.toPlainText()
    ui.press("Del Tab Enter Enter")
    assert ui.position == 2, "The first is discarded, and the second is opened to be fixed."
    ui.press("1 Enter Ctrl+8 Ctrl+R")
    until(lambda: "Nothing to send" in bar(ui))
    assert [len(review.answers) for review in reviews_on(server)] == [4]

    with server.database.write() as tx:
        saved = tx.scalar(user_table.select().with_only_columns(user_table.c.key_hash))
        tx.run(user_table.update().values(key_hash="another"))
    ui.press("Ctrl+R")
    until(lambda: ui.dialog)
    assert ui.dialog.windowTitle() == "The key for team"
    ui.press("Esc")
    ui.window.refresh()
    assert (ui.dialog, "Key needed | Give the key" in bar(ui)) == (None, True)
    with server.database.write() as tx:
        tx.run(user_table.update().values(key_hash=saved))
    ui.press("Ctrl+R")
    ui.type(server.key("ana") + "\n")
    until(lambda: "Online" in bar(ui))


def test_a_key_given_by_a_command_is_picked_up_and_verdicts_come_when_asked(
    launch, workspace, server
):
    with server.database.write() as tx:
        judged = NewScore(server.queue.pins[0], "Bad", "judge", "a-judge")
        scores.add(tx, items.at(tx, server.queue.id, 1).target_id, judged)
    login = connecting.Login("veri", server.url, {"key": server.key("ana")})
    connecting.connect(workspace, login)
    ui = launch()
    until(lambda: ui.dialog)
    ui.press("Esc")
    connected(workspace, server)
    ui.press("Enter")
    until(lambda: ui.position == 1)
    ui.press(f"{ANSWERS} Left J Ctrl+R")
    until(lambda: "a-judge" in ui.screen.scores.list.toPlainText())


def test_an_admin_manages_and_publishes(launch, workspace, server):
    server.key("bo")
    make_queue(workspace, 5, name="mine")
    connected(workspace, server, "root", "admin")
    ui = launch()
    ui.press("Down")
    ui.command("publish this queue")
    ui.press("Enter")
    until(lambda: ui.status == "Published 5 items.")

    ui.command("new queue on a server")
    ui.type("fresh")
    editor = ui.dialog
    for listed in (editor.rubric.list, editor.on_server.people.list):
        listed.setFocus()
        ui.press("Space")
    ui.press("Ctrl+Enter")
    until(lambda: ui.dialog is None)
    ui.press("E")
    ui.dialog.description.setText("Edited")
    ui.press("Ctrl+Enter")
    until(lambda: ui.dialog is None)
    ui.command("new score config on a server")
    ui.type("plain")
    ui.dialog.type.setCurrentIndex(3)
    ui.press("Ctrl+Enter")
    until(lambda: ui.dialog is None)
    with server.database.read() as tx:
        fresh = queues.find(tx, "fresh")
        assert [user.name for user in users.assigned(tx, fresh.id)] == ["bo"]
        assert score_configs.find(tx, "plain").spec.type == "text"
    assert fresh.settings.description == "Edited"


def test_a_reviewer_is_offered_no_managing_and_removing_saves_unsent_work(
    launch, workspace, server, tmp_path
):
    connected(workspace, server, offline=2)
    server.stop()
    ui = launch()
    offered = ui.window.available().keys()
    assert {"app.take_offline", "app.give_back"} <= offered
    assert not {"queues.edit", "queues.delete", "app.new_server_queue", "app.pack"} & offered
    ui.press(f"Enter {ANSWERS} Ctrl+7 Del")
    ui.dialog.erase.setChecked(True)
    ui.press("Ctrl+Enter")
    chooser = ui.window.findChild(QFileDialog)
    chooser.setDirectory(str(tmp_path))
    chooser.accept()
    until(lambda: ui.status == "Removed team.")
    assert json.loads((tmp_path / "team-unsent.jsonl").read_text())["scores"]["tone"] == "Good"
    assert (ui.window.sidebar.queue_names, ui.window.status.state.isVisible()) == ({}, False)


def test_with_no_server_nothing_starts_or_is_loaded(ui, qtbot):
    qtbot.wait(400)
    assert ui.window.context.sync._child is None
    script = "import sys, veri_desktop.ui.app, veri_desktop.ui.queues.screen; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "veri_desktop.ui.window" in loaded
    assert not {"httpx", "keyring", "veri_desktop.sync.link"} & set(loaded.split())
