import pytest

from tests.support.build import CORRECT, finish, make_queue
from tests.support.calibrating import add_scores, scored, target_ids_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.store import (
    cases,
    queues,
    reviewers,
    scores,
)
from veri_desktop.store.calibration import work_out


def test_a_settled_answer_beats_the_majority_and_breaks_a_tie(db):
    people = {"ana": [True, True, True], "ben": [False, True, True], "cy": [None, False, True]}
    _, ids = scored(db, people, [False, False, True])
    found = work_out(db, "policy")
    assert (found.figures.n, found.figures.agree, found.figures.ties) == (2, 1, 1)
    with db.write() as tx:
        me = reviewers.me(tx).id
        for key in ids[:2]:
            cases.settle(tx, found.ratings, key, False, me)
        with pytest.raises(Invalid, match="nothing to settle"):
            cases.settle(tx, found.ratings, ids[2], False, me)
    settled = work_out(db, "policy")
    assert (settled.figures.n, settled.figures.agree, settled.people.settled) == (3, 3, 2)
    assert settled.people.alpha == found.people.alpha


def test_items_that_wait_for_my_review_stay_hidden_and_shown_ones_are_marked(db):
    queue = make_queue(db, 3, {"policy": CORRECT}, reviews_per_item=3)
    ids = target_ids_of(db, queue)
    for position in (1, 2, 3):
        finish(db, queue, position, [True])
    finish(db, queue, 2, [True], by="me")
    with db.write() as tx:
        add_scores(tx, queue.pins[0], ids, [False] * 3, "model")
    found = work_out(db, "policy")
    places = found.ratings.disagreements(found.verdicts)
    with db.write() as tx:
        me = reviewers.named(tx, "me").id
        assert cases.readable(tx, found.ratings, places, me, hold_out=False) == ([ids[1]], 0, 2)
        cases.show(tx, found.ratings, [found.judge], [ids[1]], me)
        assert scores.verdicts_seen(tx, ids) == {(ids[1], me)}
        queues.set_archived(tx, queue.id, True)
        assert cases.readable(tx, found.ratings, places, me, hold_out=False).waiting == 0
