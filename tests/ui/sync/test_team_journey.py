"""A team lead's whole job, from a window that is connected to a real server."""

import json
import re
from contextlib import ExitStack, closing

import pytest
from PySide6.QtWidgets import QApplication

from tests.support.calibrating import item_number, model_endpoint, verdict
from tests.support.screens import column, settle, until
from tests.support.server import server_thread
from tests.support.window import Driver
from veri_desktop.store.workspace import open_workspace
from veri_desktop.sync import connecting
from veri_desktop.ui.content.browser import Browser


def span(number):
    said = {"input.value": f"question {number}", "output.value": f"answer {number}"}
    return {
        "traceId": f"{number + 1:032x}",
        "spanId": f"{number + 1:016x}",
        "name": "chat",
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in said.items()],
    }


@pytest.fixture
def server(tmp_path):
    with closing(open_workspace(tmp_path / "team.sqlite3")) as team, server_thread(team) as running:
        yield running


@pytest.fixture
def laptop(qtbot, tmp_path, server):
    with ExitStack() as exits:

        def laptop(name, key):
            database = open_workspace(tmp_path / name / "workspace.sqlite3")
            exits.callback(database.close)
            login = connecting.Login("veri", server.url, {"key": key}, "team", allow_file=True)
            connecting.connect(database, login)
            ui = Driver(database)
            exits.callback(ui.close)
            return ui

        yield laptop


def review(ui, passes):
    for position in range(1, 13):
        until(lambda: ui.position == position)  # noqa: B023
        number = int(ui.screen.sheet.parts.output.split()[1])
        ui.press(f"{int(passes(position, number))} Enter")


def test_from_traces_to_a_calibrated_judge_and_a_dataset(server, laptop, tmp_path):
    traces = {"resourceSpans": [{"scopeSpans": [{"spans": [span(n) for n in range(40)]}]}]}
    server.client("shop", "app").post("/v1/traces", json=traces).raise_for_status()

    lead = laptop("ana", server.key("ana", "admin"))
    lead.command("people and keys")
    settle(lead)
    lead.type("ben\n")
    until(lambda: lead.dialog.windowTitle() == "The key for ben")
    lead.press("Enter Esc")
    bens_key = QApplication.clipboard().text()
    lead.command("new queue on a server")
    lead.type("refunds")
    lead.dialog.reviews.setValue(2)
    lead.dialog.dataset.setText("golden")
    lead.dialog.rubric.list.setFocus()
    settle(lead, "Space Enter")
    lead.command("add traces")
    lead.press("Tab Tab Down Tab 1 2")
    until(lead.dialog.action_button.isEnabled)
    assert lead.dialog.count.text() == "This adds 12 items, of 40 that match."
    settle(lead, "Enter")

    cleo = laptop("cleo", server.key("cleo"))
    settle(cleo, "Ctrl+T Enter")
    cleo.window.context.sync.stop()
    cleo.press("Enter Enter")
    review(cleo, lambda position, number: (number % 2 == 0) != (position <= 2))

    ben = laptop("ben", bens_key)
    ben.press("Enter")
    until(lambda: ben.position == 1)
    ben.press("C")
    ben.type(", corrected")
    ben.press("Esc")
    review(ben, lambda position, number: number % 2 == 0)
    cleo.window.context.sync.resume()
    for ui in (ben, cleo):
        ui.window.refresh()
    for sync in (ui.window.context.sync for ui in (ben, cleo)):
        until(lambda: sync.heard)  # noqa: B023
        sync.hurry()
        until(lambda: not sync.unsent)  # noqa: B023

    lead.window.activateWindow()
    settle(lead, "Ctrl+5")
    settle(lead, "T")
    assert lead.status.startswith("This computer has the team’s 24 reviews of 12 items.")
    settle(lead, "S")
    shown = []
    for _ in range(2):
        shown += [
            box.toPlainText()
            for box in lead.screen.walker.said.findChildren(Browser)
            if box.isVisible()
        ]
        bens, cleos = lead.screen.walker.case.people
        assert (bens.name, cleos.name, bens.answer) == ("ben", "cleo", not cleos.answer)
        lead.press(str(int(bens.answer)))
    assert re.fullmatch(r"Corrected to: answer \d+, corrected", min(shown))
    assert sorted(shown)[1:] == ["No note."] * 3
    settle(lead, "Esc")
    settle(lead, "J Ctrl+Enter")
    with model_endpoint(lambda body: verdict(item_number(body) % 2 == 0)) as model:
        for text in (model.address, "stand-in"):
            lead.type(text)
            lead.press("Tab")
        settle(lead, "Enter")
        settle(lead, "Enter")
    assert lead.screen.overview.judge.cards.cards[0].value == "100%"
    assert lead.screen.loaded.found.figures.n == 12

    settle(lead, "Ctrl+4")
    (expected,) = column(lead, 2)
    lead.press("X Enter")
    lead.type(str(tmp_path / "golden"))
    settle(lead, "Enter")
    assert expected.endswith(", corrected")
    assert json.loads((tmp_path / "golden.jsonl").read_text())["expected"] == expected
