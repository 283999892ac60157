import json

import pytest
from PySide6.QtCore import Qt

from tests.support.build import CORRECT, make_queue
from veri_desktop.domain.targets import Content
from veri_desktop.store import datasets

RUBRIC = {"correct": CORRECT}


def rows(workspace, name="golden"):
    with workspace.read() as tx:
        return [json.loads(row.body) for row in datasets.rows(tx, datasets.find(tx, name).id)]


def changes(screen):
    screen.correction.show_diff()
    found = screen.correction.diff.document().begin().textFormats()
    text = screen.correction.diff.toPlainText()
    return [text[f.start : f.start + f.length] for f in found if f.format.fontStrikeOut()], text


def test_a_correction_goes_to_the_dataset_and_undo_takes_it_out(ui, workspace):
    queue = make_queue(workspace, rubric=RUBRIC)
    screen = ui.review(queue)
    ui.press("0 c")
    assert screen.correction.editor.text() == "answer 1"
    ui.press("Backspace")
    ui.type("one")
    assert changes(screen) == (["1"], "answer 1\N{THIN SPACE}one")
    ui.press("Esc d Enter")
    assert "DATASET “golden”" in screen.correction.caption.text()
    ui.press("Enter")
    (row,) = rows(workspace)
    assert (row["input"], row["expected"]) == ("question 1", "answer one")
    assert row["metadata"]["queue"] == "refunds"
    assert row["metadata"]["reviewer"] == ui.window.context.reviewer.name

    ui.press("1 Enter 0 c x Ctrl+Enter")
    assert [row["expected"] for row in rows(workspace)] == ["answer one", "answer 3x"]
    ui.press("u")
    assert [row["expected"] for row in rows(workspace)] == ["answer one"]
    assert screen.correction.editor.text() == "answer 3x"


def test_opening_the_editor_without_changing_anything_is_no_correction(ui, workspace):
    queue = make_queue(workspace, [Content.of(input="q", output="a\r\nb\u00a0c")], RUBRIC)
    ui.review(queue)
    ui.press("1 c x Backspace Ctrl+Enter")
    assert ui.stored(queue, 1).correction is None


def test_a_json_correction_must_be_json_or_be_switched_to_text(ui, workspace):
    output = Content('{"o": {"p": 1.10}}', {"output": {"path": ["o"]}})
    queue = make_queue(workspace, [output, output], RUBRIC)
    screen = ui.review(queue)
    ui.press("0 c Backspace Backspace")
    ui.type(', "q": 2.50')
    ui.press("Ctrl+Enter")
    assert "not valid JSON" in screen.panel.notice.text()
    ui.type("}")
    ui.press("Ctrl+Enter")
    assert ui.stored(queue, 1).correction == '{"p": 1.10, "q": 2.50}'

    ui.press("0 c Ctrl+J")
    ui.type("42")
    ui.press("Ctrl+Enter")
    assert ui.stored(queue, 2).correction == '"42"'


@pytest.mark.parametrize(
    ("typed", "stored"), [("Ask first.", '"Ask first."'), ("null ", "null"), ("[1]", "[1]")]
)
def test_words_typed_over_a_json_output_are_saved_as_words(ui, workspace, typed, stored):
    queue = make_queue(workspace, [Content.of(input="q", output={"call": "refund"})], RUBRIC)
    button = ui.review(queue).panel.complete_button
    ui.press("0 c Ctrl+A")
    assert button.accessibleDescription() == "Key: Ctrl+Enter"
    ui.type(typed)
    ui.press("Esc")
    assert button.accessibleDescription() == "Key: Enter"
    ui.press("Enter")
    assert ui.stored(queue, 1).correction == stored


def test_discarding_a_saved_correction_removes_its_row(ui, workspace):
    queue = make_queue(workspace, rubric=RUBRIC, dataset="golden")
    ui.review(queue)
    ui.press("0 c x Ctrl+Enter Left")
    assert len(rows(workspace)) == 1
    ui.command("discard")
    ui.press("Enter")
    assert (rows(workspace), ui.stored(queue, 1).correction) == ([], None)


def test_a_note_keeps_each_paragraphs_direction(ui, workspace):
    note = ui.review(make_queue(workspace)).panel.note
    ui.press("n")
    ui.type("مرحبا API 123!\nhello")
    first = note.document().begin()
    assert first.textDirection() == Qt.LayoutDirection.RightToLeft
    assert first.next().textDirection() == Qt.LayoutDirection.LeftToRight
    assert first.layout().lineAt(0).cursorToX(0)[0] > note.width() / 2


def test_an_output_too_long_to_edit_starts_an_empty_correction(ui, workspace):
    queue = make_queue(workspace, [Content.of(input="q", output="A" * 200_000)], RUBRIC)
    editor = ui.review(queue).correction.editor
    ui.press("0 c")
    assert (editor.text(), "too long" in editor.placeholderText()) == ("", True)
    ui.press("x Ctrl+Enter")
    assert ui.stored(queue, 1).correction == '"x"'


@pytest.mark.parametrize("output", ["same\r\nwords", ""])
def test_a_discarded_correction_can_be_brought_back_on_its_own_item_only(ui, workspace, output):
    queue = make_queue(workspace, [Content.of(input=n, output=output) for n in "abc"], RUBRIC)
    ui.review(queue)
    ui.press("0 c Ctrl+A x Esc Ctrl+D")
    assert ui.screen.sheet.draft.correction is None
    ui.press("c Ctrl+Z Ctrl+Enter")
    ui.press("0 c y Esc Ctrl+D Enter")
    ui.press("0 c Ctrl+Z Ctrl+Enter")
    assert [ui.stored(queue, n).correction for n in (1, 2, 3)] == ['"x"', None, None]
