import threading
from functools import partial

import pytest
from PySide6.QtWidgets import QFileDialog

from tests.support.build import CORRECT, HELPFUL, finish, make_queue
from tests.support.calibrating import (
    JUDGE,
    JUDGED,
    PEOPLE,
    add_scores,
    item_number,
    model_endpoint,
    scored,
    verdict,
)
from tests.support.screens import settle
from veri_desktop.domain.errors import StorageError
from veri_desktop.store import cases, datasets, items, queues, score_configs, scores
from veri_desktop.store.calibration import work_out
from veri_desktop.ui.calibration import reading


@pytest.fixture
def press(ui):
    return partial(settle, ui)


def seen(ui, target_ids):
    with ui.database.read() as tx:
        return {target_id for target_id, _ in scores.verdicts_seen(tx, target_ids)}


def test_an_empty_workspace_says_what_to_do(ui, press):
    press("Ctrl+5 W S V Enter")
    assert ui.screen.overview.blank.title.text() == "Nothing to calibrate yet"


def test_the_figures_and_a_cells_items(ui, press, workspace, qtmodeltester):
    _, ids = scored(workspace, PEOPLE, JUDGE)
    press("Ctrl+5")
    page = ui.screen.overview.judge
    assert page.banner.lead.text().startswith("Do not rely on this judge yet.")
    assert [card.value for card in page.cards.cards] == ["75%", "0.40", "50%", "88%"]
    assert page.count.text() == "30 disagreements"
    assert len(seen(ui, ids)) == len(page.table.cells.rows)
    qtmodeltester.check(page.matrix.cells)
    press("M Down Right Enter")
    assert ui.screen.walker.title.text() == "People: fail, judge: fail"
    assert ui.screen.walker.target_ids == ids[100:]
    assert seen(ui, ids[100:]) == {ids[100]}
    press("Esc")
    assert ui.screen.walker is None


def test_marking_causes_and_sending_a_set(ui, press, workspace):
    _, ids = scored(workspace, PEOPLE, JUDGE)
    press("Ctrl+5")
    press("Down Enter")
    case = ui.screen.walker.case
    assert (case.judges[0].why, case.people[0].why) == ("judge on 71", "human on 71")
    press("1 3 1 2 Left Backspace")
    with workspace.read() as tx:
        marked = cases.causes_of(tx, ui.screen.loaded.found.judge)
    assert marked == {ids[71]: "judge-wrong", ids[72]: "rubric-unclear", ids[73]: "judge-wrong"}
    for key, typed in (("O", "judge"), ("Q", "second look"), ("D", "hard cases")):
        press(key)
        ui.type(typed)
        press("Enter")
    with workspace.read() as tx:
        queued = items.page(tx, queues.find(tx, "second look").id)
        assert [item.target_id for item in queued] == [ids[71], ids[73]]
        assert datasets.find(tx, "hard cases").head_row == 2


def test_settling_ties_changes_the_figures(ui, press, workspace):
    scored(
        workspace, {"ana": [True] * 12, "ben": [False, False] + [True] * 10}, [False] + [True] * 11
    )
    press("Ctrl+5")
    assert "2 items on which people are tied" in ui.screen.overview.judge.notes.text()
    press("V V Enter")
    assert ui.screen.walker.case.judges == []
    press("0 Esc")
    press("S")
    press("1")
    assert ui.screen.walker.state.text() == "Settled as pass"
    assert (ui.screen.walker.place, ui.status) == (
        0,
        "Every dispute here is settled. Esc goes back.",
    )
    press("Esc")
    assert (ui.screen.loaded.found.figures.agree, ui.screen.loaded.found.people.settled) == (12, 2)


def test_numbers_get_a_scatter_plot_and_a_typed_settlement(ui, press, workspace):
    scored(workspace, {"ana": [0, 2, 5], "ben": [0, 4, 5]}, [0, 3, 1], HELPFUL)
    press("Ctrl+5")
    assert ui.screen.overview.judge.scatter.isVisible()
    assert [card.title for card in ui.screen.overview.judge.cards.cards] == [
        "Correlation",
        "Mean error",
        "Bias",
    ]
    ui.window.repaint()
    press("S")
    press("A")
    ui.type("2,5\n")
    assert work_out(workspace, "policy").figures.mean_abs_error == 1.5


def test_verdicts_on_items_that_i_have_yet_to_review_stay_hidden(ui, press, workspace):
    queue = make_queue(workspace, 2, {"policy": CORRECT}, reviews_per_item=3)
    for position in (1, 2):
        finish(workspace, queue, position, [True])
    finish(workspace, queue, 1, [False], by="ben")
    with workspace.write() as tx:
        ids = [item.target_id for item in items.page(tx, queue.id)]
        add_scores(tx, queue.pins[0], ids, [False, False], "model")
    press("Ctrl+5")
    for keys in ("W", "S", "M Right Enter"):
        press(keys)
        assert ui.screen.walker is None
        assert "hidden until you have reviewed" in ui.status
    assert (ui.screen.overview.judge.table.cells.rows, seen(ui, ids)) == ([], set())


def test_held_out_items_stay_out_of_the_lists_until_asked_for(ui, press, workspace):
    scored(workspace, [True] * 100, [False] * 100, JUDGED)
    press("Ctrl+5")
    listed = ui.screen.loaded.disagreements
    assert listed.held_out == work_out(workspace, "policy", part="held-out").figures.n > 0
    assert ui.screen.loaded.found.figures.n == listed.total == 100
    ui.command("held-out items")
    press()
    assert len(ui.screen.loaded.disagreements.target_ids) == 100


def test_revising_running_and_comparing(ui, press, qtbot, workspace, home):
    scored(workspace, PEOPLE, JUDGE, JUDGED)
    press("Ctrl+5")
    press("P")
    ui.type(" Be strict.")
    press("Esc")
    press("P")
    assert ui.dialog.prompt.text().endswith("Be strict.")
    press("Ctrl+Enter")
    with model_endpoint(lambda body: verdict(PEOPLE[item_number(body)])) as server:
        for text in (server.address, "small", "sk-test-0123456789"):
            ui.type(text)
            ui.press("Tab")
        dialog = ui.dialog
        ui.press("Enter Enter")
        qtbot.waitUntil(lambda: dialog.plan is not None, timeout=60_000)
        assert (
            f"120 items (input, output) will be sent to the model “small” at {server.address}"
            in dialog.notice.text()
        )
        assert not server.requests
        press("Enter")
        assert server.requests[0][1]["authorization"] == "Bearer sk-test-0123456789"
    assert ui.status == "Stored 120 verdicts."
    assert ui.screen.overview.judge.banner.lead.text().startswith("This judge can be relied on.")
    assert not any(b"sk-test" in file.read_bytes() for file in home.rglob("*") if file.is_file())
    press("V")
    assert [cell.text for cell in ui.screen.overview.versions.table.cells.rows[0][4:]] == [
        "30",
        "0",
    ]
    press("F")
    before, after = ui.screen.walker.case.judges
    assert before.answer != after.answer == ui.screen.walker.case.reference
    press("Esc")
    press("Down Enter")
    assert ui.screen.overview.subtitle.text().startswith("judge version 1")


def test_the_traces_screen_offers_its_filter_to_a_judge(ui, qtbot, workspace):
    scored(workspace, [], [None] * 7, JUDGED)
    ui.window.go("traces")
    ui.command("run a judge")
    ui.press("Enter")
    with model_endpoint(None) as server:
        for text in (server.address, "small"):
            ui.type(text)
            ui.press("Tab")
        ui.press("Enter")
        qtbot.waitUntil(lambda: ui.dialog.plan is not None, timeout=60_000)
        assert ui.dialog.action_button.label == "Send 7 items"
        ui.press("Esc")
        assert not server.requests


def test_drawing_a_sample_opens_its_review(ui, press, workspace):
    scored(workspace, [], JUDGE)
    press("Ctrl+5")
    press("N")
    ui.type("25")
    press("Enter")
    assert (ui.screen.flow.queue.name, ui.screen.flow.counts.total) == ("policy-sample", 25)


def test_exporting_the_report(ui, press, workspace, tmp_path):
    scored(workspace, PEOPLE, JUDGE)
    press("Ctrl+5")
    press("X")
    dialog = ui.window.findChild(QFileDialog)
    dialog.focusWidget().setText(str(tmp_path / "report"))
    press("Enter")
    assert "30 disagreements" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_keys_work_while_figures_load_and_late_figures_are_dropped(
    ui, press, workspace, monkeypatch
):
    scored(workspace, PEOPLE, JUDGE)
    with workspace.write() as tx:
        score_configs.create(tx, "other", CORRECT)
    go_on, load = threading.Event(), reading.load
    monkeypatch.setattr(reading, "load", lambda *a, **k: go_on.wait(30) and load(*a, **k))
    ui.press("Ctrl+5 C")
    ui.type("other\n")
    assert ui.screen.loaded is None
    go_on.set()
    press()
    assert (ui.screen.overview.title.text(), ui.screen.loaded.found.figures.n) == ("other", 0)


def test_a_failure_to_read_is_shown(ui, press, monkeypatch):
    def fail(*arguments, **options):
        raise StorageError("The workspace file is damaged.")

    monkeypatch.setattr(reading, "load", fail)
    press("Ctrl+5")
    assert ui.screen.overview.blank.title.text() == "The figures could not be worked out"


def test_it_opens_on_a_config_that_has_something_to_compare(ui, press, workspace):
    _, ids = scored(workspace, PEOPLE, JUDGE)
    with workspace.write() as tx:
        add_scores(tx, score_configs.create(tx, "judged-last", CORRECT), ids, JUDGE, "model")
    press("Ctrl+5")
    assert ui.screen.overview.title.text() == "policy"
