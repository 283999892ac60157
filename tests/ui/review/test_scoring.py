import random

import pytest
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from tests.support.build import CORRECT, TONE, make_queue
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.store import queues
from veri_desktop.ui.review.sheet import keyed_answers

PERCENT = ConfigSpec(type="numeric", min=-10, max=100)
REASON = ConfigSpec(type="text")
TOPIC = ConfigSpec(type="categorical", labels=numbered_labels(f"skip {n}" for n in range(1, 31)))


def test_digits_answer_in_turn_and_enter_shows_a_blank_next_item(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("3 t 4 Enter 1 0 0 Enter")
    assert ui.answers(queue, 1) == ["Good", True, 4]
    assert ui.answers(queue, 2) == ["Bad", False, 0]
    assert screen.panel.counter.text() == "3 of 3"
    assert "answer 3" in screen.viewer.conversation.toPlainText()
    assert not any(b.isChecked() for c in screen.panel.controls for _, b in c.buttons)
    assert [control.is_active for control in screen.panel.controls] == [True, False, False]


def test_200_items_typed_with_no_pause_all_get_their_own_answers(ui, workspace):
    queue = make_queue(workspace, 200)
    ui.review(queue)
    rng = random.Random(7)
    typed = [(rng.randint(1, 3), rng.randint(0, 1), rng.randint(0, 5)) for _ in range(200)]
    ui.press(" ".join(f"{a} {b} {c} Enter" for a, b, c in typed))
    assert [ui.answers(queue, n) for n in range(1, 201)] == [
        [TONE.labels[a - 1].name, bool(b), c] for a, b, c in typed
    ]
    assert ui.screen.end.heading.text() == "All done"


def test_enter_with_an_answer_missing_goes_to_that_question(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("2 Down 5 Enter")
    assert (ui.position, screen.sheet.active, ui.stored(queue, 1)) == (1, 1, None)
    assert screen.panel.notice.text() == "“Correct” needs an answer."
    ui.press("f Enter")
    assert ui.answers(queue, 1) == ["Average", False, 5]


def test_arrows_stop_at_either_end_and_a_digit_with_no_label_does_nothing(ui, workspace):
    screen = ui.review(make_queue(workspace))
    ui.press("Up 9 0 t")
    assert (screen.sheet.active, screen.sheet.draft.answers) == (0, {})
    ui.press("Down Down Down Down")
    assert screen.sheet.active == 2


def test_a_held_key_acts_once_and_does_not_spill_into_a_text_box(ui, workspace):
    queue = make_queue(workspace)
    screen = ui.review(queue)
    ui.press("1")
    ui.press("1 1 1", held=True)
    assert list(screen.sheet.draft.answers.values()) == ["Bad"]
    ui.press("n")
    ui.press("n n", held=True)
    assert screen.panel.note.text() == ""
    ui.press("Esc s")
    ui.press("s s", held=True)
    assert ui.position == 2


def test_rapid_mode_completes_on_the_last_answer_and_is_remembered(launch, workspace):
    queue, ui = make_queue(workspace), launch()
    ui.review(queue)
    ui.press("1 1 1")
    assert ui.position == 1
    ui.command("rapid")
    ui.press("Enter")
    ui = launch()
    ui.review(queue)
    ui.press("2 0 3")
    assert (ui.answers(queue, 2), ui.position) == (["Average", False, 3], 3)


@pytest.mark.parametrize(
    ("low", "high", "digits"),
    [
        (1, 5, [1, 2, 3, 4, 5]),
        (0, 2, [0, 1, 2]),
        (0, 1, []),
        (1, 10, []),
        (0.5, 5, []),
        (-1, 3, []),
    ],
)
def test_only_small_whole_scales_are_keyed(low, high, digits):
    assert list(keyed_answers(ConfigSpec(type="numeric", min=low, max=high))) == digits


@pytest.mark.parametrize("keys", ["1 1 . 2 . 5 Enter", "1 1 2 . 5 Enter", "1 1 . 2 , 5 Enter"])
def test_a_full_stop_opens_the_box_for_a_decimal(ui, workspace, keys):
    queue = make_queue(workspace)
    ui.review(queue)
    ui.press(keys)
    assert ui.answers(queue, 1) == ["Bad", True, 2.5]
    assert ui.screen.panel.controls[2].box.isHidden()


def test_a_number_box_is_bounded_and_stays_unanswered_until_touched(ui, workspace):
    queue = make_queue(workspace, rubric={"percent": PERCENT})
    screen = ui.review(queue)
    ui.press("Enter")
    assert screen.panel.notice.text() == "“Percent” needs an answer."
    ui.press("1 2 0 Enter")
    assert screen.panel.notice.text() == "“Percent” needs a number from -10 to 100."
    ui.press("0 Enter - 7 Enter s")
    assert [ui.answers(queue, n) for n in (1, 2, 3)] == [[0], [-7], []]


def test_a_text_question_takes_text_and_then_hands_on(ui, workspace):
    queue = make_queue(workspace, rubric={"reason": REASON, "correct": CORRECT})
    ui.review(queue)
    ui.type("1 said\nso")
    ui.press("Esc 1 Enter")
    ui.type("too long")
    ui.press("Ctrl+Enter 0 Enter")
    assert [ui.answers(queue, n) for n in (1, 2)] == [["1 said\nso", True], ["too long", False]]


def test_every_one_of_30_labels_is_reachable_and_no_letter_runs_a_command(ui, workspace):
    queue = make_queue(workspace, 32, {"topic": TOPIC})
    ui.review(queue)
    for number in range(1, 31):
        ui.type(f"skip {number}")
        ui.press("Enter Enter")
    ui.press("1 7 Enter Enter Down Down Enter Enter")
    wanted = [*range(1, 31), 17, 2]
    assert [ui.answers(queue, n) for n in range(1, 33)] == [[f"skip {n}"] for n in wanted]


def test_an_impatient_enter_never_picks_a_label_unasked(ui, workspace):
    queue = make_queue(workspace, 3, {"topic": TOPIC})
    ui.review(queue)
    ui.press("Enter Enter Enter")
    assert (ui.position, ui.screen.sheet.draft.answers) == (1, {})


@pytest.mark.parametrize("opener", ["n", "c", "m", "/", "d", "Ctrl+K", "Down", "Down Down"])
def test_keys_typed_into_any_text_box_are_text(ui, workspace, opener):
    queue = make_queue(workspace, rubric={"tone": TONE, "topic": TOPIC, "reason": REASON})
    screen = ui.review(queue)
    ui.press("Right")
    if opener == "Down Down":
        ui.press("Down Esc Down")
    else:
        ui.press(opener)
    box = ui.focused
    ui.type("1 skip next?")
    ui.press("Left Right Right Up Down")
    assert box.text().endswith("1 skip next?")
    assert (ui.position, ui.dialog) == (2, None)
    assert screen.sheet.typed(0) is None
    with workspace.read() as tx:
        assert queues.counts(tx, queue.id).finished == 0


@pytest.mark.parametrize("opener", ["n", "m", "Down"])
def test_an_input_methods_digits_and_enter_only_make_text(ui, workspace, opener):
    labels = numbered_labels([*"abcdefghij", "日本"])
    topic = ConfigSpec(type="categorical", labels=labels)
    queue = make_queue(workspace, rubric={"tone": TONE, "topic": topic})
    screen = ui.review(queue)
    ui.press(opener)
    box = ui.focused
    QApplication.sendEvent(box, QInputMethodEvent("にほん", []))
    ui.press("1 Enter")
    commit = QInputMethodEvent()
    commit.setCommitString("日本")
    QApplication.sendEvent(box, commit)
    assert box.text().endswith("日本")
    assert (ui.position, screen.sheet.draft.answers, screen.sheet.comments) == (1, {}, [])


def test_the_mouse_can_do_it_too(ui, workspace):
    queue = make_queue(workspace)
    panel = ui.review(queue).panel
    for control in reversed(panel.controls):
        ui.click(control.buttons[1][1])
    ui.click(panel.controls[0].buttons[1][1])
    assert panel.controls[0].buttons[1][1].isChecked()
    ui.click(panel.complete_button)
    assert ui.answers(queue, 1) == ["Average", False, 1]
