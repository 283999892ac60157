import json

import pytest

from tests.support.build import CORRECT, make_queue
from tests.support.screens import column, settle, until
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import (
    comments,
    datasets,
    filling,
    items,
    queues,
    scores,
)


def span(name, parent, start, end, **attributes):
    return {
        "traceId": "t1",
        "spanId": name,
        "parentSpanId": parent,
        "name": name,
        "startTimeUnixNano": str(1_700_000_000 * 10**9 + start * 10**6),
        "endTimeUnixNano": str(1_700_000_000 * 10**9 + end * 10**6),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


def exchange(asked, said):
    return {"input.value": asked, "output.value": said}


TRACE = {
    "resourceSpans": [
        {
            "scopeSpans": [
                {
                    "spans": [
                        span("agent", "", 0, 1800, **exchange("Where is my parcel?", "In Oslo.")),
                        span("search", "agent", 100, 400, **exchange("parcel 7", "depot Oslo")),
                    ]
                }
            ]
        }
    ]
}


@pytest.fixture
def bring(workspace, tmp_path):
    def bring(records, queue=None, **options):
        path = tmp_path / "records.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        import_file(workspace, path, queue and queue.id, ImportOptions(**options))

    return bring


def chats(count):
    return [
        {
            "id": f"r{n}",
            "input": f"问题 {n}",
            "output": "ok",
            "metadata": {"tier": "ab"[n % 4 == 0]},
        }
        for n in range(count)
    ]


def test_traces_are_paged_searched_and_filtered(ui, bring, qtbot, qtmodeltester):
    bring(chats(250))
    ui.press("Ctrl+2")
    settle(ui)
    assert column(ui, 2)[:2] == ["r249", "r248"]
    for _ in range(3):
        ui.press("Ctrl+End")
        settle(ui)
    assert column(ui, 2) == [f"r{n}" for n in reversed(range(250))]
    qtmodeltester.check(ui.screen.table.model())
    assert [n for n in range(8) if not ui.screen.table.isColumnHidden(n)] == [0, 2, 3]

    ui.press("f Tab Tab Tab Tab")
    ui.type("tier")
    ui.press("Enter")
    assert "field and its value" in ui.dialog.notice.text()
    ui.type("=B")
    ui.press("Enter /")
    ui.type("问题 24")
    qtbot.waitUntil(lambda: column(ui, 2) == ["r248", "r244", "r240", "r24"])
    ui.type("x")
    qtbot.waitUntil(lambda: not ui.screen.table.isVisible())


def test_a_sample_is_counted_first_and_the_queue_records_it(ui, workspace, bring, qtbot):
    queue = make_queue(workspace, 0)
    bring(chats(40))
    ui.press("Ctrl+2")
    settle(ui)
    ui.press("q")
    ui.press("Tab Tab Down Down Tab 8 Tab Tab Ctrl+A")
    ui.type("tier")
    qtbot.waitUntil(ui.dialog.action_button.isEnabled)
    assert ui.dialog.count.text() == "This adds 8 items, of 40 that match."
    ui.press("Enter")
    settle(ui)
    with workspace.read() as tx:
        (addition,) = filling.additions_of(tx, queue.id)
    assert {name: s["chosen"] for name, s in addition.selection["strata"].items()} == {
        "a": 6,
        "b": 2,
    }
    ui.review(queue)
    ui.command("how were")
    assert "a random sample of 40 in the workspace" in ui.dialog.message.text()


def test_a_span_is_read_queued_and_scored_on_its_own(ui, workspace, bring, qtmodeltester):
    queue = make_queue(workspace, 0, {"correct": CORRECT})
    bring([TRACE])
    ui.press("Ctrl+2")
    settle(ui)
    ui.press("Enter")
    viewer = ui.screen.detail.viewer
    assert "2 spans · OK · 1.8 s" in ui.screen.detail.details.text()
    ui.press("p Down")
    assert "depot Oslo" in viewer.spans.preview.toPlainText()
    qtmodeltester.check(viewer.spans.model)
    ui.press("b b")
    assert "input.value" in [
        node.key for node in viewer.spans.attributes.model.root.children[0].children
    ]
    ui.press("a Enter d Enter")

    screen = ui.review(queue)
    target = screen.sheet.target
    assert (target.kind, screen.sheet.parts.output) == ("span", "depot Oslo")
    ui.press("p")
    assert (len(screen.viewer.spans.model.spans), screen.viewer.span_id) == (2, "search")
    ui.press("0 Enter")
    with workspace.read() as tx:
        assert [score.answer for score in scores.on_target(tx, target.id)] == [False]
        (row,) = datasets.rows(tx, datasets.find(tx, "golden").id)
    assert json.loads(row.body)["expected"] == "depot Oslo"

    ui.press("Ctrl+2")
    settle(ui)
    ui.press("Enter")
    viewer.choose(viewer.conversation)
    ui.press("p Down j")
    assert "Correct: False" in viewer.spans.tabs.currentWidget().list.toPlainText()


def test_a_comment_on_a_trace_is_kept_when_moving_on(ui, workspace, bring):
    bring(chats(2))
    ui.press("Ctrl+2")
    settle(ui)
    ui.press("Enter m")
    first = ui.screen.detail.target.id
    ui.type("look at this")
    ui.press("Esc Right Esc")
    assert ui.screen.table.isVisible()
    with workspace.read() as tx:
        assert [comment.body for comment in comments.on_target(tx, first)] == ["look at this"]


def test_a_queue_is_filled_from_its_own_row_and_enter_works_in_the_number_box(ui, workspace, bring):
    queue = make_queue(workspace, 0)
    bring(chats(40))
    ui.window.refresh()
    ui.command("add traces")
    ui.type("问题 1")
    ui.press("Tab Tab Down Tab 7")
    until(ui.dialog.action_button.isEnabled)
    assert ui.dialog.count.text() == "This adds 7 items, of 11 that match."
    settle(ui, "Enter")
    with workspace.read() as tx:
        assert (ui.dialog, queues.counts(tx, queue.id).total) == (None, 7)


def test_a_trace_goes_into_the_queue_that_is_made_for_it(ui, workspace, bring):
    bring(chats(2))
    settle(ui, "Ctrl+2")
    ui.press("Enter a Enter")
    ui.type("odd ones")
    ui.dialog.rubric.list.setFocus()
    ui.press("Space Enter")
    assert ui.status == "This trace is now in “odd ones”."
    with workspace.read() as tx:
        (item,) = items.page(tx, queues.find(tx, "odd ones").id)
    assert item.target_id == ui.screen.detail.target.id
