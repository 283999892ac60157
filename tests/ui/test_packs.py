import json
from contextlib import closing

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support.build import finish, make_queue
from tests.support.screens import settle
from veri_desktop.formats.export import export_queue
from veri_desktop.formats.packs import open_pack, write_pack
from veri_desktop.store import queues
from veri_desktop.store.workspace import open_workspace


@pytest.fixture
def other(tmp_path):
    with closing(open_workspace(tmp_path / "other" / "workspace.sqlite3")) as database:
        yield database


def test_an_expert_reviews_a_pack_mends_mistakes_and_sends_the_answers_back(ui, other, tmp_path):
    queue = make_queue(other, 3)
    write_pack(other, queue.id, tmp_path / "out.veripack")
    ui.window.open_file(tmp_path / "out.veripack")
    settle(ui)
    assert "Ctrl+S saves your answers" in ui.status
    assert "app.pack" not in ui.window.available()
    ui.press("3 1 5 Enter s u 1 0 1 c x Ctrl+Enter Left Left 2 Right")
    assert "not saved yet" in ui.status
    ui.press("Right s")
    assert ui.screen.end.heading.text() == "Nearly done"
    ui.press("Ctrl+S")
    assert "1 completed item has changes" in ui.dialog.hint.text()
    ui.press("Esc")
    ui.command("unsaved changes")
    assert ui.position == 1
    ui.press("Enter")
    assert ui.screen.end.heading.text() == "All done"

    ui.press("Ctrl+S")
    ui.type("Night shift\n")
    ui.type(f"{tmp_path / 'back'}\n")
    settle(ui)
    assert ui.dialog.windowTitle() == "Your answers are ready to send"
    open_pack(other, tmp_path / "back.veripack")
    export_queue(other, queue.id, tmp_path / "all.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text().splitlines()]
    assert [line["status"] for line in lines] == ["completed", "completed", "skipped"]
    first, second = (line["reviews"][0] for line in lines[:2])
    assert (first["reviewer"], first["scores"]["tone"]) == ("Night shift", "Average")
    assert (second["scores"]["tone"], second["correction"]) == ("Bad", "answer 2x")


def test_the_lead_reads_the_notes_and_corrections_that_came_back(ui, workspace, other, tmp_path):
    write_pack(workspace, make_queue(workspace, 1).id, tmp_path / "out.veripack")
    theirs = open_pack(other, tmp_path / "out.veripack").queue_id
    with other.read() as tx:
        queue = queues.get(tx, theirs)
    finish(other, queue, 1, by="expert", note="<b>Too curt</b>", correction='"Say sorry"')
    write_pack(other, theirs, tmp_path / "back.veripack")
    ui.window.open_file(tmp_path / "back.veripack")
    settle(ui)
    ui.press("Esc Ctrl+2")
    settle(ui)
    ui.press("Enter j")
    shown = ui.screen.detail.viewer.scores.list.toPlainText()
    assert shown.endswith("Note   expert\n<b>Too curt</b>\nCorrection   expert\nSay sorry")


def test_a_queues_name_never_spoils_the_file_name_and_the_folder_is_remembered(
    ui, workspace, tmp_path
):
    ui.review(make_queue(workspace, name="v1.2: a*b"))
    ui.press("Ctrl+E")
    ui.type(f"{tmp_path / 'first'}\n")
    settle(ui)
    ui.command("review pack for")
    assert isinstance(ui.dialog, QFileDialog)
    ui.press("Enter")
    settle(ui)
    assert [path.name for path in tmp_path.glob("*.veripack")] == ["v1-2- a-b.veripack"]
