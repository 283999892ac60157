import base64
import gc
import json

import pytest
from PySide6.QtCore import QBuffer, QEvent, Qt
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from tests.support.build import CORRECT, make_queue
from veri_desktop.domain import exact_json
from veri_desktop.domain.targets import Content, Parts
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.ui.content.json_model import JsonModel, Node
from veri_desktop.ui.content.transcript import Transcript

NUMBERS = '{"id":9007199254740993,"p":1.10,"x":0.1234567890123456789}'


@pytest.fixture
def show(ui, workspace):
    def show(*contents):
        return ui.review(make_queue(workspace, list(contents), {"correct": CORRECT})).viewer

    return show


def reply(content, before=({"role": "user", "content": "hello"},), **fields):
    return Content.of(
        input=list(before), output={"role": "assistant", "content": content, **fields}
    )


def call(arguments):
    return {"type": "function", "function": {"name": "look_up", "arguments": arguments}}


def visible_rows(viewer):
    tree, rows = viewer.json.tree, []
    index = tree.model().index(0, 0)
    while index.isValid():
        rows.append(index.data())
        index = tree.indexBelow(index)
    return rows


def click_on(view, text):
    cursor = view.document().find(text)
    cursor.setPosition(cursor.selectionStart() + 1)
    view.setTextCursor(cursor)
    point = view.cursorRect(cursor).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)


def png():
    image, buffer = QImage(3, 2, QImage.Format.Format_RGB32), QBuffer()
    image.fill(0)
    image.save(buffer, "PNG")
    return base64.b64encode(buffer.data().data()).decode()


def test_a_chat_opens_as_a_conversation_and_structured_data_as_a_tree(ui, show):
    viewer = show(reply("hi"), Content.of(input={"a": 1}, output={"b": 2}))
    assert viewer.current is viewer.conversation
    ui.press("Right")
    assert viewer.current is viewer.json
    ui.press("r")
    assert viewer.current is viewer.exact
    ui.press("r Left")
    assert viewer.current is viewer.conversation
    ui.press("v Right Left")
    assert viewer.current is viewer.json


def test_an_item_prepared_ahead_looks_the_same_as_one_drawn_on_the_spot(ui, show, qtbot):
    viewer = show(reply("first"), reply("second " * 900), reply("third"))
    first_view = viewer.conversation
    qtbot.waitUntil(lambda: viewer._spare_parts is not None)
    ui.press("1 Enter")
    assert viewer.conversation is not first_view
    shown = ui.window.screen().grabWindow(ui.window.winId()).toImage()
    viewer.redraw()
    QApplication.processEvents()
    assert ui.window.screen().grabWindow(ui.window.winId()).toImage() == shown
    viewer.prepare(ui.screen.flow.upcoming())  # Redrawing dropped any that was ready.
    ui.press("Left")
    assert "first" in viewer.conversation.toPlainText()


@pytest.mark.parametrize(
    ("output", "shown"), [(0, "0"), (False, "false"), ("", '""'), ([], "[]"), (None, "null")]
)
def test_falsy_outputs_are_each_visible(ui, show, output, shown):
    viewer = show(Content.of(input="q", output=output))
    viewer.choose(viewer.conversation)
    assert viewer.conversation.toPlainText().split()[-1] == shown
    ui.press("v")
    assert f"output  {shown}" in visible_rows(viewer)
    ui.press("v")
    assert viewer.exact.box.toPlainText().splitlines()[1] == shown


def test_numbers_keep_every_digit_in_the_tree_and_when_copied(ui, show):
    viewer = show(Content(f'{{"output": {NUMBERS}}}', {"output": {"path": ["output"]}}))
    assert visible_rows(viewer)[1:4] == [
        "id  9007199254740993",
        "p  1.10",
        "x  0.1234567890123456789",
    ]
    ui.press("g Ctrl+C")
    assert "".join(QApplication.clipboard().text().split()) == NUMBERS
    ui.press("Down Down Ctrl+C")
    assert QApplication.clipboard().text() == "1.10"
    ui.press("Ctrl+Shift+C")
    assert QApplication.clipboard().text() == "output.p"


def test_json_in_a_string_can_be_browsed_and_open_branches_are_remembered(ui, show):
    viewer = show(*(Content.of(input={"a": n}, output={"s": f'{{"deep": {n}}}'}) for n in (1, 2)))
    ui.press("g Down Right Up Up Up Left")
    assert visible_rows(viewer)[:4] == [
        "input  1 key",
        "output  1 key",
        's  "{\\"deep\\": 1}"',
        "deep  1",
    ]
    ui.press("1 Enter")
    assert visible_rows(viewer)[:4] == [
        "input  1 key",
        "output  1 key",
        's  "{\\"deep\\": 2}"',
        "deep  2",
    ]


def test_the_json_model_passes_qts_tester(qtmodeltester):
    model = JsonModel()
    model.show(
        exact_json.loads('{"a": 1, "a": [%s], "s": "[1, {}]", "": null}' % ("0," * 250 + "1"))
    )
    qtmodeltester.check(model)
    repeated = model.root.children[1]
    assert [node.label for node in model.root.children] == ["a", "a", "s", '""']
    assert [node.label for node in repeated.children] == ["0 … 99", "100 … 199", "200 … 250"]
    assert repeated.children[2].children[50].path == "a[250]"


def test_find_reaches_closed_branches_folded_cards_and_text_past_the_cut(ui, show):
    system = {"role": "system", "content": "the Needle is here"}
    viewer = show(
        reply("x " * 200_000 + "haystack", [system], extra={"k": [{"deep": "needle two"}]})
    )
    ui.press("/")
    ui.type("needle")
    assert viewer.conversation.textCursor().selectedText() == "Needle"
    ui.press("Ctrl+A")
    ui.type("haystack")
    assert viewer.exact.box.textCursor().selectedText() == "haystack"
    ui.type("!")
    assert viewer.find_result.text() == "No match"
    ui.press("Esc g /")
    ui.press("Ctrl+A")
    ui.type("needle")
    ui.press("Enter Shift+Enter")
    assert viewer.json.model.node(viewer.json.tree.currentIndex()).path == "output.extra.k[0].deep"
    ui.press("Shift+Enter")
    assert viewer.json.model.node(viewer.json.tree.currentIndex()).path == "input[0].content"


def test_system_prompt_and_reasoning_are_folded_until_asked_for(ui, show):
    viewer = show(reply("ok", [{"role": "system", "content": "be brief"}], reasoning_content="hmm"))
    view = viewer.conversation
    assert "System prompt · 2 words" in view.toPlainText()
    assert "be brief" not in view.toPlainText()
    click_on(view, "System prompt")
    assert ("be brief" in view.toPlainText(), "hmm" in view.toPlainText()) == (True, False)
    ui.press("e")
    assert "hmm" in view.toPlainText()


def test_tool_calls_show_even_with_no_content_or_broken_arguments(show):
    calls = [call('{"city": "Oslo"}'), call('"hello"'), call('{"a":')]
    text = show(reply(None, tool_calls=calls)).conversation.toPlainText()
    assert text.count("look_up") == 3
    assert all(part in text for part in ('city  "Oslo"', '"hello"', '{"a":'))


def test_unknown_blocks_are_all_accounted_for(ui, show):
    blocks = [
        {"type": "redacted_thinking", "data": "abc"},
        {"type": "hologram", "depth": 3},
        {"type": "text", "text": "the end"},
    ]
    text = show(reply(blocks)).conversation.toPlainText()
    assert all(part in text for part in ("redacted_thinking", "hologram", "depth  3", "the end"))


def test_embedded_images_show_and_others_are_placeholders(show, tmp_path):
    secret = tmp_path / "secret.png"
    secret.write_bytes(base64.b64decode(png()))
    blocks = [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png()}"}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png()}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,broken!"}},
        {"type": "image_url", "image_url": {"url": secret.as_uri()}},
        {
            "type": "text",
            "text": f'![x]({secret}) <img src="{secret}"> ![y](data:image/png;base64,{png()})',
        },
    ]
    blocks += [f"data:image/png;base64,{png()}", {"chart": f"data:image/png;base64,{png()}"}]
    text = show(reply(blocks)).conversation.toPlainText()
    assert text.count("\ufffc") == 5
    assert text.count("could not be read") == 1
    assert text.count("not loaded") == 2
    assert f'<img src="{secret}">' in text


def test_a_link_opens_only_after_showing_its_address_and_only_if_http(ui, show, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    view = show(
        reply("[the docs](https://example.com/a) and [a share](smb://example.com/b)")
    ).conversation
    click_on(view, "the docs")
    assert ("https://example.com/a" in ui.dialog.message.text(), opened) == (True, [])
    ui.press("Enter")
    click_on(view, "a share")
    assert ui.dialog.windowTitle() == "This link stays closed"
    ui.press("Enter")
    assert opened == ["https://example.com/a"]


def test_no_label_anywhere_takes_text_as_markup(ui, workspace):
    name = "<b>R&D<b>"
    ui.review(make_queue(workspace, rubric={name: CORRECT.changed(description=name)}, name=name))
    ui.press("Ctrl+1 Del")
    labels = ui.window.findChildren(QLabel)
    assert sum(name in label.text() for label in labels) >= 4
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_a_message_runs_in_each_paragraphs_own_direction(show):
    document = show(reply("hello\nمرحبا API 123!")).conversation.document()
    assert document.find("hello").block().textDirection() == Qt.LayoutDirection.LeftToRight
    arabic = document.find("API").block()
    assert arabic.textDirection() == Qt.LayoutDirection.RightToLeft
    assert arabic.layout().lineAt(0).cursorToX(0)[0] > 500


@pytest.mark.parametrize("length", [20, 1000, 100_000])
@pytest.mark.parametrize("turns", [1, 40, 1250])
def test_the_start_of_the_output_is_on_screen_when_an_item_opens(ui, show, turns, length):
    chat = [{"role": "user", "content": "words " * 100}] * turns
    viewer = show(reply("START " + "x " * length, chat))
    view = viewer.conversation
    assert view.viewport().rect().contains(view.cursorRect(view.document().find("START")))
    ui.press("v")
    tree = viewer.json.tree
    assert tree.currentIndex().data().startswith("output")
    assert tree.viewport().rect().contains(tree.visualRect(tree.currentIndex()).center())


def test_a_5_mb_line_is_shortened_with_a_label_in_every_view(ui, show):
    viewer = show(Content.of(input="q", output="A" * 5_000_000))
    assert "4,982,000 more characters not shown" in viewer.conversation.toPlainText()
    click_on(viewer.conversation, "Show more")
    assert "4,928,000 more characters not shown" in viewer.conversation.toPlainText()
    ui.press("v")
    assert "(4,999,800 more characters)" in visible_rows(viewer)[1]
    ui.press("v")
    assert viewer.exact.where.text().startswith("Characters 1 to 30,000 of 10,000,")
    viewer.exact.box.moveCursor(QTextCursor.MoveOperation.End)
    ui.press("Space Space")
    assert viewer.exact.where.text().startswith("Characters 30,001 to")


def test_awkward_characters_break_no_view(ui, show):
    text = "a\ud83d \0 \ufdd0 \ufffc b"
    viewer = show(Content(json.dumps({"o": text, text: 1}), {"output": {"path": ["o"]}}))
    assert "a\\ud83d \\u0000 \\ufdd0 \\ufffc b" in viewer.conversation.toPlainText()
    ui.press("v Ctrl+C v c x Esc 1 Enter")
    assert ui.position is None


@pytest.mark.qt_no_exception_capture
def test_a_fault_in_the_heading_never_leaves_the_last_item_on_screen(ui, show, monkeypatch):
    viewer = show(reply("first"), reply("second"))
    monkeypatch.setattr("sys.excepthook", lambda *_: None)
    monkeypatch.setattr("veri_desktop.ui.review.screen.description_of", None)
    ui.press("1 Enter")
    assert "second" in viewer.conversation.toPlainText()
    assert ui.screen.panel.counter.text() == "2 of 2"


@pytest.mark.qt_no_exception_capture
def test_a_view_that_fails_never_leaves_the_last_item_on_screen(ui, show, monkeypatch):
    viewer, faults = show(reply("first"), reply("second")), []
    monkeypatch.setattr("sys.excepthook", lambda kind, *_: faults.append(kind))
    monkeypatch.setattr("veri_desktop.ui.content.transcript.write_markdown", None)
    ui.press("1 Enter")
    assert (ui.position, viewer.broken.isVisible(), faults[0]) == (2, True, TypeError)
    ui.press("r")
    assert "second" in viewer.exact.box.toPlainText()


@pytest.mark.parametrize("view_keys", ["", "v", "r"])
def test_items_already_reviewed_are_not_kept_in_memory(ui, show, view_keys):
    show(*(reply(f"**answer** {n}\n\n| a |\n|---|\n| b |") for n in range(61)))
    ui.press(view_keys)

    def kept_after_more_items():
        ui.press("1 c x Ctrl+Enter " * 30)
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return sum(type(one) in (Transcript, QTextCursor, Node, Parts) for one in gc.get_objects())

    before = kept_after_more_items()
    assert kept_after_more_items() < before + 10


def test_find_lands_on_the_match_after_letters_whose_lower_case_is_longer(ui, show):
    viewer = show(Content.of(input="q", output="İ " * 40_000 + "ΟΔΟΣ needle" + " x" * 40_000))
    ui.press("r /")
    ui.type("NEEDLE")
    assert viewer.exact.box.textCursor().selectedText() == "needle"


def test_every_real_sample_is_read_in_every_view_and_completed(ui, workspace, samples):
    for name in json.loads((samples / "expected.json").read_text(encoding="utf-8")):
        queue = make_queue(workspace, 0, {"correct": CORRECT}, name=name)
        import_file(workspace, samples / name, queue.id, ImportOptions(application=name))
        screen = ui.review(queue)
        ui.press("Home e Space e v v v p Down b b b Esc c Esc 1 Enter")
        assert (ui.answers(queue, 1), screen.viewer.broken.isVisible()) == ([True], False), name
