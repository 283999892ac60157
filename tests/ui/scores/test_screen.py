from tests.support.build import RUBRIC, finish, make_queue
from tests.support.calibrating import JUDGED, add_scores, scored
from tests.support.screens import column, settle
from veri_desktop.domain.reviews import NewScore
from veri_desktop.store import (
    items,
    score_configs,
    scores,
)


def test_scores_are_charted_and_others_answers_show_only_on_request(ui, workspace):
    queue, me = make_queue(workspace, 2, {"tone": RUBRIC["tone"]}), ui.window.context.reviewer
    with workspace.write() as tx:
        first, second = (items.at(tx, queue.id, n).target_id for n in (1, 2))
        for target_id in (first, second):
            scores.add(tx, target_id, NewScore(queue.pins[0], "Bad", "judge", "gpt"))
    finish(workspace, queue, 1, ("Good",), by=me.name)
    ui.press("Ctrl+3")
    settle(ui)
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
    settle(ui)
    ui.press("Enter j")
    assert "stay hidden" in ui.dialog.message.text()


def test_versions_on_one_scale_share_a_chart_and_another_scale_has_its_own(ui, workspace):
    config, ids = scored(workspace, [True, False])
    with workspace.write() as tx:
        add_scores(tx, score_configs.revise(tx, config.id, JUDGED), ids, [True, True], "model")
        score_configs.revise(tx, config.id, RUBRIC["tone"])
    settle(ui, "Ctrl+3")
    assert (ui.screen.config.currentText(), ui.screen.entries) == ("policy", [])
    settle(ui, "]")
    assert ui.screen.config.currentText() == "policy, up to version 2"
    assert ui.screen.distribution.bars() == {"False": [0.5, 0], "True": [0.5, 1]}
    assert len(ui.screen.entries) == 4


def test_enter_opens_the_item_that_a_score_is_on(ui, workspace):
    scored(workspace, [True, False, True])
    settle(ui, "Ctrl+3")
    ui.press("Down")
    wanted = ui.screen.selected.score.target_id
    settle(ui, "Enter")
    assert (ui.screen.detail.isVisible(), ui.screen.detail.target.id) == (True, wanted)
    ui.press("v Backspace")
    assert ui.screen.table.hasFocus()
