"""The real process on a real X server, worked with real key events."""

import random
import shutil
import subprocess
import time

import pytest

from tests.support import desktop
from tests.support.build import TONE, make_queue
from tests.support.desktop import wait_until
from veri_desktop.store import drafts, items, queues, reviewers, reviews
from veri_desktop.store.tables import scores

pytestmark = pytest.mark.skipif(bool(desktop.MISSING), reason=desktop.MISSING)

ITEM_TEXT = (230, 120, 400, 200)


@pytest.fixture
def screen():
    with desktop.desktop() as screen:
        yield screen


def keys_for(position):
    return f"{position % 3 + 1} {position % 2} {position % 6}"


def answers_for(position):
    return [TONE.labels[position % 3].name, bool(position % 2), position % 6]


def stored(workspace, queue):
    """The answers of each completed review, in order, and the draft on the item after them."""
    with workspace.write() as tx:
        me, done = reviewers.me(tx).id, queues.counts(tx, queue.id).completed
        listed = items.page(tx, queue.id, limit=done + 1)
        found = [list(reviews.standing(tx, item.id, me).answers.values()) for item in listed[:done]]
        assert len(tx.all(scores.select())) == 3 * done
        return found, drafts.load(tx, listed[-1].id, me)


def open_queue(screen, home, **options):
    process = screen.launch(home, "review", "refunds", **options)
    screen.wait_for_button()
    return process


def test_200_items_typed_with_no_pause_all_get_their_own_answers(screen, workspace, home):
    queue = make_queue(workspace, 201)
    open_queue(screen, home)
    screen.press(" ".join(f"{keys_for(n)} Return" for n in range(1, 201)))
    wait_until(lambda: len(stored(workspace, queue)[0]) == 200, seconds=90, pause=0.2)
    assert stored(workspace, queue)[0] == [answers_for(n) for n in range(1, 201)]


def test_a_kill_at_any_moment_loses_no_review_and_no_draft(screen, workspace, home):
    queue, rng, done = make_queue(workspace, 400), random.Random(2), 0
    for _ in range(8):
        process = open_queue(screen, home)
        # Whatever was half answered is answered again from the top.
        screen.press("Up Up")
        for _ in range(rng.randint(1, 3)):
            screen.press(keys_for(done + 1))
            before = screen.pixels(*ITEM_TEXT)
            screen.press("Return")
            wait_until(lambda before=before: screen.pixels(*ITEM_TEXT) != before, pause=0.0005)
            done += 1
        if rng.random() < 0.75:
            screen.press(" ".join(f"{keys_for(n)} Return" for n in range(done + 1, done + 40)))
            time.sleep(rng.uniform(0, 0.15))
        screen.kill(process)

        found, draft = stored(workspace, queue)
        assert len(found) >= done, "an item left the screen before its review was on disk"
        done = len(found)
        assert found == [answers_for(n) for n in range(1, done + 1)]
        begun = list(draft.answers.values()) if draft else []
        assert begun == answers_for(done + 1)[: len(begun)]

    process = open_queue(screen, home)
    screen.press(f"Up Up {keys_for(done + 1)} n")
    screen.type("half a note")
    wait_until(lambda: (d := stored(workspace, queue)[1]) and d.note == "half a note")
    screen.kill(process)
    open_queue(screen, home)
    screen.press("Return")
    wait_until(lambda: len(stored(workspace, queue)[0]) == done + 1)
    with workspace.write() as tx:
        review = reviews.standing(tx, items.at(tx, queue.id, done + 1).id, reviewers.me(tx).id)
    assert (review.note, list(review.answers.values())) == ("half a note", answers_for(done + 1))


def test_a_second_launch_hands_over_to_the_first_window(screen, workspace, home):
    queue = make_queue(workspace)
    first = screen.launch(home)
    wait_until(lambda: any(screen.pixels(0, 300)[::4]))
    assert screen.launch(home, "review", "refunds").wait(30) == 0
    screen.wait_for_button()
    screen.press("1 1 1 Return Control_L+q")
    assert first.wait(30) == 0
    assert stored(workspace, queue)[0] == [["Bad", True, 1]]


def test_an_unknown_queue_is_one_clear_message(screen, home):
    process = screen.launch(home, "review", "nope", stderr=subprocess.PIPE, text=True)
    assert "There is no queue called “nope”." in process.communicate(timeout=30)[1]
    assert process.returncode != 0


def test_nothing_needs_a_network(screen, workspace, home):
    offline = ["unshare", "--net", "--map-current-user"]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"], check=False).returncode:
        pytest.skip("needs network namespaces")
    queue = make_queue(workspace)
    for position in (1, 2):
        process = open_queue(screen, home, through=offline, stderr=subprocess.PIPE)
        screen.press(f"{keys_for(position)} Return Control_L+q")
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 0)
        screen.kill(process)
    assert stored(workspace, queue)[0] == [answers_for(1), answers_for(2)]
