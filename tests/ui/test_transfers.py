"""Files in and out, through the window."""

import json
from pathlib import Path

import pytest
import xlsxwriter
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from tests.support.build import make_queue
from veri_desktop.store import queues


def write_lines(path, records):
    path.write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in records))
    return path


def drop(ui, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    details = (
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(ui.window, kind(QPointF(400, 300), *details))


@pytest.fixture
def settle(ui, qtbot):
    return lambda: qtbot.waitUntil(lambda: not ui.window.context.jobs.running, timeout=120_000)


def totals(workspace):
    with workspace.read() as tx:
        return {s.queue.name: s.counts.total for s in queues.summaries(tx)}


def test_one_key_leads_from_a_first_launch_to_the_sample_queues_first_item(ui, workspace, settle):
    ui.press("Enter")
    settle()
    assert (ui.position, totals(workspace)) == (1, {"sample": 30})
    assert "invented" in ui.screen.panel.instructions.toPlainText()
    ui.press("1 1 1 Enter")
    ui.command("sample queue")
    settle()
    assert (ui.position, totals(workspace)) == (2, {"sample": 30})


def test_a_real_file_is_reviewed_and_exported_without_the_mouse(ui, samples, tmp_path, settle):
    ui.press("Ctrl+O")
    ui.type(str(samples / "openai-chat-tool-calls.jsonl"))
    ui.press("Enter")
    assert "get_last_nday_stock_price" in ui.dialog.view.toPlainText()
    ui.press("Down Space Enter")
    settle()
    for number in range(86):
        ui.press(f"{number % 2} {number % 4 + 1} Enter")
    assert ui.screen.end.heading.text() == "All done"

    ui.press("Ctrl+E")
    ui.type(str(tmp_path / "out"))
    ui.press("Enter")
    settle()
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    labels = ["Bad", "Average", "Good", "Excellent"]
    assert [line["reviews"][0]["scores"] for line in lines] == [
        {"correct": bool(n % 2), "quality": labels[n % 4]} for n in range(86)
    ]
    assert ui.status.startswith("Exported 86 items")


def test_a_dropped_file_is_previewed_and_its_fields_can_be_chosen(ui, tmp_path, settle):
    drop(ui, write_lines(tmp_path / "chat.jsonl", [{"input": "q", "output": "a", "draft": "b"}]))
    box = ui.dialog.fields["output_field"]
    assert box.currentText() == "output (found)"
    box.setFocus()
    ui.press("End")
    assert ui.dialog.view.toPlainText().split()[-1] == "b"
    ui.press("Enter")
    settle()
    assert (ui.screen.flow.queue.name, ui.screen.sheet.parts.output) == ("chat", "b")


@pytest.mark.parametrize(("key", "imported"), [("Esc", {}), ("Enter", {"bad": 2})])
def test_a_broken_line_is_named_and_skipped_only_by_choice(
    ui, workspace, tmp_path, settle, key, imported
):
    good = {"input": "q", "output": "a"}
    drop(ui, write_lines(tmp_path / "bad.jsonl", [good, '{"input": ', good]))
    ui.press("Enter")
    settle()
    assert "Line 2" in ui.dialog.message.text()
    ui.press(key)
    settle()
    assert totals(workspace) == imported
    assert ui.screen.name == ("review" if imported else "queues")


def test_a_file_that_is_not_data_says_so(ui, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    drop(ui, tmp_path / "empty.jsonl")
    assert "empty.jsonl" in ui.dialog.notice.text()
    assert not ui.dialog.action_button.isEnabled()


@pytest.mark.parametrize("cancel", [False, True])
def test_reviewing_goes_on_during_a_long_import_which_can_be_cancelled(
    ui, workspace, tmp_path, settle, cancel
):
    queue = make_queue(workspace)
    ui.review(queue)
    drop(
        ui,
        write_lines(
            tmp_path / "big.jsonl", ({"input": n, "output": "a" * 99} for n in range(5000))
        ),
    )
    ui.press("Enter 1 1 1 Enter")
    assert (ui.position, totals(workspace)["big"]) == (2, 0)
    if cancel:
        ui.command("cancel")
    settle()
    assert totals(workspace) == ({"refunds": 3} if cancel else {"refunds": 3, "big": 5000})
    assert (ui.screen.flow.queue.id, ui.position) == (queue.id, 2)


def test_a_file_in_another_encoding_opens_once_that_is_chosen(ui, tmp_path, settle):
    (tmp_path / "excel.csv").write_bytes("input;output\r\nCafé?;Très bien\r\n".encode("cp1252"))
    drop(ui, tmp_path / "excel.csv")
    assert "UTF-8" in ui.dialog.notice.text()
    ui.dialog.encoding.setFocus()
    ui.press("Down Enter")
    settle()
    assert ui.screen.sheet.parts.output == "Très bien"


def test_a_workbooks_sheet_can_be_chosen(ui, tmp_path, settle, qtbot):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for name in ("March", "April"):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["input", "q"])
            sheet.write_column(0, 1, ["output", name])
    drop(ui, tmp_path / "book.xlsx")
    qtbot.waitUntil(ui.dialog.sheet.isVisible, timeout=60_000)
    ui.dialog.sheet.setFocus()
    ui.press("End Enter")
    settle()
    assert ui.screen.sheet.parts.output == "April"


def test_the_workspaces_own_files_are_not_opened_as_data(ui, workspace):
    drop(ui, Path(f"{workspace.location}-shm"))
    assert "is the workspace itself" in ui.dialog.message.text()
