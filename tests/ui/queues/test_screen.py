from PySide6.QtCore import Qt

from tests.support.build import add_items, exchanges, finish, make_queue
from tests.support.screens import table
from veri_desktop.store import items, queues, scores


def test_the_queue_list_shows_counts_and_flags_skips_and_growth(
    ui, workspace, clock, qtmodeltester
):
    queue = make_queue(workspace, 12, description="Is the policy applied?")
    for position in range(1, 11):
        finish(workspace, queue, position, outcome="skipped" if position <= 3 else "completed")
    ui.window.refresh()
    assert table(ui)[0][:7] == [
        "refunds, Is the policy applied?",
        "tone, correct, helpful",
        "",
        "2",
        "0",
        "7",
        "3, ⚠ 30%",
    ]
    for _ in range(2):
        clock.advance(days=1)
        with workspace.write() as tx:
            add_items(tx, queue, exchanges(20))
    ui.window.refresh()
    assert table(ui)[0][3] == "42, ⚠ only grows"
    qtmodeltester.check(ui.screen.table.model())


def test_a_queue_is_created_and_edited_by_keyboard(ui, workspace):
    ui.press("Ctrl+N")
    ui.type("triage")
    ui.press("Tab")
    ui.type("Clinical safety")
    ui.press("Tab")
    ui.type("Be **strict**")
    ui.press("Ctrl+Enter")
    assert ui.dialog.notice.text() == "A queue needs at least one score config."
    ui.press("Tab Tab 3 0 Tab Tab Tab Tab Down Space Up Space Enter")
    with workspace.read() as tx:
        queue = queues.find(tx, "triage")
    assert [pin.pin for pin in queue.pins] == ["quality@1", "correct@1"]
    assert (queue.settings.instructions, queue.settings.reservation_minutes) == (
        "Be **strict**",
        30,
    )

    ui.press("e End")
    ui.type("-2")
    ui.press("Enter")
    assert table(ui)[0][0] == "triage-2, Clinical safety"


def test_a_thread_queue_is_offered_only_questions_that_fit(ui, workspace):
    make_queue(workspace)
    ui.press("Ctrl+N x")
    editor = ui.dialog
    editor.target_type.setCurrentIndex(editor.target_type.findData("thread"))
    assert not editor.rubric.list.findItems("tone", Qt.MatchFlag.MatchExactly)
    editor.rubric.list.setFocus()
    ui.press("Space Enter")
    with workspace.read() as tx:
        (pin,) = queues.find(tx, "x").pins
    assert (pin.name, pin.spec.scope) == ("correct-2", "thread")


def test_archiving_hides_a_queue_until_it_is_restored(ui, workspace):
    make_queue(workspace)
    make_queue(workspace, name="other")
    ui.window.refresh()
    ui.press("a")
    assert [row[0] for row in table(ui)] == ["other"]
    ui.command("show archived")
    ui.press("Up Enter")
    assert ui.screen.end.heading.text() == "This queue is archived"
    ui.press("Ctrl+1 a")
    assert [row[0] for row in table(ui)] == ["refunds", "other"]


def test_deleting_a_queue_says_what_goes_and_keeps_the_scores(ui, workspace, qtbot):
    queue = make_queue(workspace)
    ui.review(queue)
    ui.press("1 1 1 Enter 2 Ctrl+1 Del")
    with workspace.read() as tx:
        target_id = items.at(tx, queue.id, 1).target_id
    assert "3 items and 1 unfinished draft" in ui.dialog.message.text()
    ui.press("Enter")
    assert len(table(ui)) == 1, "Enter alone must not delete"
    ui.press("Del Tab Enter")
    qtbot.waitUntil(lambda: not ui.window.context.jobs.running, timeout=30_000)
    assert table(ui) == []
    with workspace.read() as tx:
        assert [score.answer for score in scores.on_target(tx, target_id)] == ["Bad", True, 1]
