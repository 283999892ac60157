"""Drafts, skipping, undo, amending, and what happens when a write or the world changes."""

import resource
from contextlib import contextmanager

import pytest

from tests.support.build import RUBRIC, TONE, add_items, exchanges, finish, make_queue
from veri_desktop.domain.queues import Counts
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import numbered_labels
from veri_desktop.domain.targets import WITHHELD_MARKER, Content
from veri_desktop.store import (
    comments,
    holds,
    items,
    queues,
    reviewers,
    score_configs,
    scores,
    targets,
)
from veri_desktop.store.workspace import open_workspace
from veri_desktop.ui.review.flow import ReviewFlow
from veri_desktop.ui.review.item_list import ItemModel
from veri_desktop.ui.review.panel import time_left


def counts(workspace, queue):
    with workspace.read() as tx:
        return queues.counts(tx, queue.id)


def chosen(screen):
    return [a for c in screen.panel.controls for a, button in c.buttons if button.isChecked()]


@contextmanager
def elsewhere(ui):
    """A write by another program, which the window then notices."""
    other = open_workspace()
    with other.write() as tx:
        yield tx
    other.close()
    ui.window.notice_outside_changes()


@contextmanager
def full_disk():
    """The kernel refuses every write to a file."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_draft_survives_browsing_other_screens_and_a_restart(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.press("Right 3 n")
    ui.type("half a no")
    ui.press("Esc v Right")
    assert (chosen(ui.screen), ui.screen.panel.note.text()) == ([], "")
    ui.press("Left Ctrl+1 Enter")
    assert (ui.position, chosen(ui.screen)) == (2, ["Good"])

    ui = launch()
    screen = ui.review(queue)
    assert (ui.position, chosen(screen), screen.panel.note.text()) == (2, ["Good"], "half a no")
    assert screen.sheet.active == 1


def test_browsing_changes_no_status_and_stops_at_the_ends(ui, workspace):
    queue = make_queue(workspace)
    ui.review(queue)
    ui.press("Left Right Right Right Right")
    assert ui.position == 3
    with workspace.read() as tx:
        assert [i.status for i in items.page(tx, queue.id)] == ["reserved", "pending", "pending"]


def test_nothing_is_written_to_the_item_just_left(ui, workspace):
    queue = make_queue(workspace)
    ui.review(queue)
    ui.press("1 1 1 Right Enter")
    assert (ui.position, counts(workspace, queue).completed) == (2, 0)


def test_later_comes_round_again_and_leaving_gives_the_item_back(ui, workspace):
    queue = make_queue(workspace, 2)
    ui.review(queue)
    ui.press("2 l")
    assert (ui.position, counts(workspace, queue)) == (2, Counts(1, 1, 0, 0))
    ui.press("1 1 1 Enter")
    assert (ui.position, chosen(ui.screen)) == (1, ["Average"])
    ui.press("Ctrl+1")
    assert counts(workspace, queue) == Counts(1, 0, 1, 0)


def test_undo_goes_back_repeatedly_even_after_a_restart(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.press("3 1 5 Enter 1 s 2 0 0 Enter")
    assert ui.position is None
    ui.press("u")
    assert (ui.position, chosen(ui.screen)) == (3, ["Average", False, 0])

    ui = launch()
    ui.review(queue)
    ui.press("u")
    assert (ui.position, chosen(ui.screen)) == (2, ["Bad"])
    ui.press("u")
    assert (ui.position, chosen(ui.screen)) == (1, ["Good", True, 5])
    assert counts(workspace, queue) == Counts(2, 1, 0, 0)
    ui.press("u")
    assert (ui.position, ui.status) == (1, "Nothing to undo.")


def test_amending_adds_a_revision_and_an_unchanged_item_adds_none(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("3 1 4 Enter Left")
    assert screen.panel.complete_button.label == "Save changes"
    ui.press("Enter Left")
    assert ui.stored(queue, 1).revision == 1
    ui.press("1 Enter")
    assert (ui.answers(queue, 1), ui.stored(queue, 1).revision) == (["Bad", True, 4], 2)
    ui.press("u")
    assert (ui.answers(queue, 1), chosen(screen)) == (["Good", True, 4], ["Bad", True, 4])


def test_an_emptied_answer_is_refused_rather_than_called_saved(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("3 1 4 Enter Left Down Down Backspace Enter")
    assert (ui.position, screen.panel.notice.text()) == (1, "“Helpful” needs an answer.")
    assert "not saved" in screen.status.text()
    assert ui.answers(queue, 1) == ["Good", True, 4]


def test_an_emptied_note_is_gone(ui, workspace):
    queue = make_queue(workspace)
    ui.review(queue)
    ui.press("3 1 4 n x Ctrl+Enter")
    assert ui.stored(queue, 1).note == "x"
    ui.press("Left n Backspace Ctrl+Enter")
    assert ui.stored(queue, 1).note is None


def test_skip_never_throws_away_a_completed_review(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("3 1 4 Enter Left s")
    assert "cannot be skipped" in screen.panel.notice.text()
    assert ui.answers(queue, 1) == ["Good", True, 4]


def test_skipped_items_are_revisited_from_the_item_list(ui, workspace):
    queue = make_queue(workspace, 4)
    screen = ui.review(queue)
    ui.press("1 1 1 Enter s 1 1 1 Enter s i")
    assert [item.position for item in screen.items.model.items] == [2, 4]
    ui.press("Enter 2 0 2 Enter")
    assert (ui.answers(queue, 2), ui.position) == (["Average", False, 2], 4)
    ui.press("2 0 2 Enter")
    assert counts(workspace, queue) == Counts(0, 0, 4, 0)


def test_pages_of_the_item_list_repeat_nothing_while_items_are_completed(workspace, qtmodeltester):
    queue, model = make_queue(workspace, 5), ItemModel(workspace, page_size=2)
    model.load(queue.id, "pending")
    while model.canFetchMore(model.index(-1)):
        finish(workspace, queue, model.items[-1].position)
        model.fetchMore(model.index(-1))
    assert [item.position for item in model.items] == [1, 2, 3, 4, 5]
    assert counts(workspace, queue) == Counts(3, 0, 2, 0)
    qtmodeltester.check(model)


@pytest.mark.parametrize("ending", ["Ctrl+Enter", "Esc s", "Esc l", "Alt+Enter Esc Enter"])
def test_a_comment_is_stored_once_however_the_item_is_left(ui, workspace, ending):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("1 1 1 m")
    ui.type("see policy 4")
    ui.press(f"{ending} Left")
    assert (screen.comments.box.text(), screen.viewer.tabs.tabText(5)) == ("", "Comments 1")
    ui.press("Enter")
    with workspace.read() as tx:
        stored = comments.on_target(tx, items.at(tx, queue.id, 1).target_id)
    assert [comment.body for comment in stored] == ["see policy 4"]


def test_a_full_disk_leaves_the_answers_on_screen_with_a_message(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    with full_disk():
        ui.press("3 1 4 n")
        ui.type("keep me")
        ui.press("Ctrl+Enter Esc Right s l Ctrl+1")
        closed = ui.window.close()
    assert (closed, ui.dialog.windowTitle()) == (False, "These answers are not saved")
    ui.press("Enter")
    assert (ui.position, chosen(screen)) == (1, ["Good", True, 4])
    assert screen.panel.notice.text().startswith("Not saved. The disk")
    assert ui.stored(queue, 1) is None
    ui.press("Enter")
    assert (ui.position, ui.stored(queue, 1).note) == (2, "keep me")


def test_held_by_others_is_not_done_and_late_work_is_kept(ui, workspace, clock):
    queue = make_queue(workspace, 2)
    with workspace.write() as tx:
        ben = reviewers.named(tx, "ben")
        holds.reserve_next(tx, queue, ben.id)
    screen = ui.review(queue)
    assert ui.position == 2

    clock.advance(minutes=16)
    finish(workspace, queue, 2, by="cy")
    with workspace.write() as tx:
        holds.reserve_next(tx, queue, ben.id)
    ui.press("1 0 1 Enter")
    assert ui.answers(queue, 2) == ["Bad", False, 1]
    assert screen.end.heading.text() == "Nothing for you right now"

    clock.advance(minutes=16)
    ui.window.refresh()
    assert ui.position == 1


def test_a_deleted_target_keeps_its_draft_and_the_queue_can_be_finished(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("1 1 1 Enter 3")
    with elsewhere(ui) as tx:
        targets.delete_content(tx, screen.sheet.target.id)
    assert screen.viewer.missing.isVisible()
    assert chosen(screen) == ["Good"]
    ui.press("v r c Esc s 1 1 1 Enter")
    assert screen.end.heading.text() == "All done"


def test_a_queue_deleted_or_filled_by_a_command_shows_in_the_window(ui, workspace):
    queue = make_queue(workspace, 0)
    assert ui.review(queue).end.heading.text() == "This queue is empty"
    with elsewhere(ui) as tx:
        add_items(tx, queue, exchanges(2))
    assert ui.position == 1
    with elsewhere(ui) as tx:
        queues.delete(tx, queue.id)
    assert (ui.screen.name, ui.status) == ("queues", "This queue has been deleted.")


def test_old_answers_and_drafts_keep_their_labels_after_a_config_changes(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("3 1 1 Enter 3")
    with elsewhere(ui) as tx:
        renamed = TONE.changed(labels=numbered_labels(["OK", "Bad"]))
        pins = [score_configs.revise(tx, queue.pins[0].id, renamed), *queue.pins[1:]]
        queues.update(tx, queue.id, queue.settings, pins)
    ui.press("1 1 Enter 1 Left Left")
    assert (chosen(screen), ui.answers(queue, 2)) == (["Good", True, 1], ["Good", True, 1])
    ui.press("Right Right")
    assert chosen(screen) == ["OK"]


def test_verdicts_show_only_on_request_after_completing(ui, workspace):
    record = Content.of(input="q", output="a")
    judged = Content(
        record.source[:-1] + ', "judge": "SECRET"}', record.layout | {"withheld": [["judge"]]}
    )
    queue = make_queue(workspace, [judged])
    with workspace.write() as tx:
        score = NewScore(queue.pins[0], "Bad", "judge", "gpt", "<b>rude</b>")
        scores.add(tx, items.at(tx, queue.id, 1).target_id, score)
    screen = ui.review(queue)
    ui.press("j r")
    assert "Complete this item first" in screen.panel.notice.text()
    assert WITHHELD_MARKER in screen.viewer.exact.box.toPlainText()
    assert "SECRET" not in screen.viewer.exact.box.toPlainText()

    ui.press("3 1 1 Enter Left")
    assert not screen.scores.list.toPlainText()
    ui.press("j")
    assert "Tone: Bad" in screen.scores.list.toPlainText()
    assert "<b>rude</b>" in screen.scores.list.toPlainText()
    assert not ui.stored(queue, 1).verdict_seen
    ui.press("Esc")
    assert "SECRET" in screen.viewer.exact.box.toPlainText()
    ui.press("1 Enter")
    assert ui.stored(queue, 1).verdict_seen


def test_time_taken_leaves_out_long_absences_and_predicts_the_rest(workspace):
    queue, now = make_queue(workspace, 10, {"tone": RUBRIC["tone"]}), [0.0]
    with workspace.write() as tx:
        me = reviewers.me(tx)
    flow = ReviewFlow(workspace, queue.id, me, lambda: now[0])
    flow.start()
    for seconds in (20, 9000, 30):
        flow.sheet.choose(0, "Good")
        now[0] += seconds
        flow.complete()
    assert time_left(flow.seconds_left) == "about 4 min left"
    flow.open(2)
    assert flow.sheet.review.seconds == 300


def test_the_item_list_opens_at_the_current_item_and_reaches_both_ways(ui, workspace):
    screen = ui.review(make_queue(workspace, 900))
    ui.press("Ctrl+G 9 0 1 Enter")
    assert ui.dialog.notice.text() == "Type a number from 1 to 900."
    ui.press("Ctrl+A 6 0 0 Enter i")
    assert screen.items.list.currentIndex().data().startswith("600")
    ui.press("Home " * 5 + "Enter")
    assert ui.position == 1
    assert [item.position for item in screen.items.model.items] == list(range(1, 701))


def test_arrows_in_the_item_list_step_through_its_filters(ui, workspace):
    screen = ui.review(make_queue(workspace))
    ui.press("s 1 1 1 Enter i")
    for key, positions in (("Right", [1]), ("Right", [2]), ("Left", [1]), ("Left", [1, 2, 3])):
        ui.press(key)
        assert [item.position for item in screen.items.model.items] == positions


def test_the_last_page_does_not_count_work_that_awaits_others_as_none(ui, workspace):
    screen = ui.review(make_queue(workspace, 2, reviews_per_item=2))
    ui.press("1 0 1 Enter 1 0 1 Enter")
    assert screen.end.heading.text() == "Your part is done"
    assert screen.end.detail.text() == "2 items wait for other reviewers. Your work is saved."
