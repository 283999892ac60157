"""The Traces, Scores and Datasets screens, and review packs."""

import json

import pytest

from tests.support.build import CORRECT, RUBRIC, finish, make_queue
from veri_desktop.domain.reviews import NewScore
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.packs import open_pack, write_pack
from veri_desktop.store import (
    comments,
    datasets,
    filling,
    items,
    queues,
    reviewers,
    reviews,
    scores,
    targets,
)
from veri_desktop.store.workspace import open_workspace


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


@pytest.fixture
def settle(ui, qtbot):
    def idle():
        loaders = [value for name, value in vars(ui.screen).items() if name.endswith("loader")]
        return not ui.window.context.jobs.running and not any(one.busy for one in loaders)

    return lambda: qtbot.waitUntil(idle, timeout=60_000)


def column(ui, number):
    return [cells[number].text for cells in ui.screen.table.cells.rows]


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


def test_traces_are_paged_searched_and_filtered(ui, bring, settle, qtbot, qtmodeltester):
    bring(chats(250))
    ui.press("Ctrl+2")
    settle()
    assert column(ui, 2)[:2] == ["r249", "r248"]
    for _ in range(3):
        ui.press("Ctrl+End")
        settle()
    assert column(ui, 2) == [f"r{n}" for n in reversed(range(250))]
    qtmodeltester.check(ui.screen.table.model())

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


def test_a_sample_is_counted_first_and_the_queue_records_it(ui, workspace, bring, settle, qtbot):
    queue = make_queue(workspace, 0)
    bring(chats(40))
    ui.press("Ctrl+2")
    settle()
    ui.press("q")
    ui.press("Tab Tab Down Down Tab 8 Tab Tab Ctrl+A")
    ui.type("tier")
    qtbot.waitUntil(ui.dialog.action_button.isEnabled)
    assert ui.dialog.count.text() == "This adds 8 items, of 40 that match."
    ui.press("Enter")
    settle()
    with workspace.read() as tx:
        (addition,) = filling.additions_of(tx, queue.id)
    assert {name: s["chosen"] for name, s in addition.selection["strata"].items()} == {
        "a": 6,
        "b": 2,
    }
    ui.review(queue)
    ui.command("how were")
    assert "a random sample of 40 in the workspace" in ui.dialog.message.text()


def test_a_span_is_read_queued_and_scored_on_its_own(ui, workspace, bring, settle, qtmodeltester):
    queue = make_queue(workspace, 0, {"correct": CORRECT})
    bring([TRACE])
    ui.press("Ctrl+2")
    settle()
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
    settle()
    ui.press("Enter")
    viewer.choose(viewer.conversation)
    ui.press("p Down j")
    assert "Correct: False" in viewer.spans.tabs.currentWidget().list.toPlainText()


def test_a_comment_on_a_trace_is_kept_when_moving_on(ui, workspace, bring, settle):
    bring(chats(2))
    ui.press("Ctrl+2")
    settle()
    ui.press("Enter m")
    first = ui.screen.detail.target.id
    ui.type("look at this")
    ui.press("Esc Right Esc")
    assert ui.screen.table.isVisible()
    with workspace.read() as tx:
        assert [comment.body for comment in comments.on_target(tx, first)] == ["look at this"]


def test_scores_are_charted_and_others_answers_show_only_on_request(ui, workspace, settle):
    queue, me = make_queue(workspace, 2, {"tone": RUBRIC["tone"]}), ui.window.context.reviewer
    with workspace.write() as tx:
        first, second = (items.at(tx, queue.id, n).target_id for n in (1, 2))
        for target_id in (first, second):
            scores.add(tx, target_id, NewScore(queue.pins[0], "Bad", "judge", "gpt"))
    finish(workspace, queue, 1, ("Good",), by=me.name)
    ui.press("Ctrl+3")
    settle()
    assert ui.screen.distribution.bars() == {"Bad": [0, 1], "Average": [0, 0], "Good": [1, 0]}
    assert ui.screen.figures.text().startswith("People: 1 score, average 2")
    assert not ui.screen.grab().isNull()
    assert list(zip(column(ui, 3), column(ui, 5), strict=True)) == [
        ("Good", me.name),
        ("hidden", "gpt"),
        ("hidden", "gpt"),
    ]
    ui.press("j Enter")
    assert column(ui, 3) == ["Good", "hidden", "Bad"]
    with workspace.read() as tx:
        assert [scores.verdict_seen(tx, target, me.id) for target in (first, second)] == [
            True,
            False,
        ]

    ui.press("Ctrl+2")
    settle()
    ui.press("Enter j")
    assert "stay hidden" in ui.dialog.message.text()


def test_dataset_rows_are_edited_removed_snapshotted_and_exported(ui, workspace, tmp_path, settle):
    queue = make_queue(workspace)
    for position in (1, 2):
        finish(workspace, queue, position, correction=f'"better {position}"', dataset="golden")
    ui.press("Ctrl+4 s Enter Enter")
    ui.type("!")
    ui.press("Ctrl+Enter")
    assert column(ui, 2) == ["better 2", "better 1!"]
    ui.press("Del Enter")
    assert column(ui, 2) == ["better 1!"]
    ui.press("t")
    assert column(ui, 2) == ["better 1", "better 2"]
    ui.press("t x")
    ui.type("preference")
    ui.press("Enter")
    ui.type(str(tmp_path / "pairs"))
    ui.press("Enter")
    settle()
    pair = json.loads((tmp_path / "pairs.jsonl").read_text())
    assert [pair[side][0]["content"] for side in ("chosen", "rejected")] == [
        "better 1!",
        "answer 1",
    ]


def test_a_files_score_fields_are_imported_and_withheld(ui, workspace, tmp_path):
    make_queue(workspace, 0, {"correct": CORRECT})
    path = tmp_path / "judged.jsonl"
    path.write_text(json.dumps({"input": "q", "output": "a", "gpt_says": False}))
    ui.window.open_file(path)
    ui.dialog._choose_score_fields()
    ui.press("End Tab Down Enter Enter")
    assert ui.screen.sheet.parts.record["gpt_says"] is not False
    with workspace.read() as tx:
        (score,) = scores.on_target(tx, ui.screen.sheet.target.id)
    assert (score.source, score.answer) == ("judge", False)


def test_an_expert_opens_a_pack_and_sends_the_answers_back(ui, tmp_path, settle):
    lead = open_workspace(tmp_path / "lead" / "workspace.sqlite3")
    queue = make_queue(lead, 2)
    write_pack(lead, queue.id, tmp_path / "out.veripack")
    ui.window.open_file(tmp_path / "out.veripack")
    settle()
    ui.press("3 1 5 Enter s")
    ui.command("your answers")
    ui.press("Ctrl+A")
    ui.type("Night shift")
    ui.press("Enter")
    ui.type(str(tmp_path / "back"))
    ui.press("Enter")
    settle()
    open_pack(lead, tmp_path / "back.veripack")
    with lead.write() as tx:
        item = items.at(tx, queue.id, 1)
        review = reviews.standing(tx, item.id, reviewers.named(tx, "Night shift").id)
        assert list(review.answers.values()) == ["Good", True, 5]
        assert (queues.counts(tx, queue.id).finished, targets.has_content(tx, item.target_id)) == (
            2,
            True,
        )
    lead.close()
