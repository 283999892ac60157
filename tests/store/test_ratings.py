import pytest

from tests.support.build import CORRECT, finish, make_queue
from tests.support.calibrating import add_scores, scored, target_ids_of
from tests.support.history import History
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.reviews import NewScore
from veri_desktop.store import (
    cases,
    items,
    queues,
    reviewers,
    reviews,
    scores,
)
from veri_desktop.store.calibration import work_out
from veri_desktop.store.ratings import last_judged_config, load


def test_each_person_counts_once_with_their_latest_blind_answer(db, clock):
    queue = make_queue(db, 4, {"policy": CORRECT})
    ids = target_ids_of(db, queue)
    for position in (1, 2, 3):
        finish(db, queue, position, [False])
    clock.advance(seconds=1)
    finish(db, queue, 1, [True])  # Amended while still blind.
    with db.write() as tx:
        add_scores(tx, queue.pins[0], ids, [True] * 4, "model")
        ana = reviewers.named(tx, "ana").id
        for key in ids:
            scores.mark_verdict_seen(tx, key, ana)
    finish(db, queue, 2, [True])  # Swayed by the judge.
    finish(db, queue, 4, [True])  # Never blind.
    finish(db, queue, 3, [], outcome="skipped")
    found = work_out(db, "policy")
    assert (found.figures.confusion.counts, found.people.not_blind) == ([[1, 0], [1, 0]], 2)

    with db.write() as tx:
        (case,) = cases.read(tx, found.ratings, [found.judge], [ids[1]])
        assert [said.answer for said in case.people] == [False]
        again = queues.create(tx, QueueSettings(name="again"), queue.pins)
        items.add(tx, again, ids[:1], {})
    finish(db, again, 1, [False], by="ben")
    assert work_out(db, "policy").people.ties == 1
    with db.write() as tx:
        reviews.undo(tx, again, reviewers.named(tx, "ben").id)
    assert work_out(db, "policy").people.count == 1


def test_errors_are_counted_apart_and_judges_are_never_mixed(db):
    config, ids = scored(db, [True] * 4, [True] * 3)
    with db.write() as tx:
        scores.add(tx, ids[3], NewScore(config, None, "judge", "model", error="Unreadable."))
        add_scores(tx, config, ids, [False] * 4, "other", "api")
    assert work_out(db, "policy").judge.name == "other"
    figures = work_out(db, "policy", "model").figures
    assert (figures.n, figures.agree, figures.errors) == (3, 3, 1)
    with pytest.raises(NotFound, match="It has: model, other"):
        work_out(db, "policy", "third")


def test_an_amendment_that_was_undone_is_not_the_blind_answer(db, clock):
    queue = make_queue(db, 1, {"policy": CORRECT})
    for answer in (False, True):
        clock.advance(seconds=1)
        review = finish(db, queue, 1, [answer])
    with db.write() as tx:
        reviews.undo(tx, queue, review.reviewer_id)
    finish(db, queue, 1, [True], verdict_seen=True)
    ratings = work_out(db, "policy").ratings
    assert ratings.answer(ratings.reference[0]) is False


@pytest.mark.parametrize("seed", range(3))
def test_answers_equal_the_latest_scores_whatever_has_happened(db, clock, monkeypatch, seed):
    monkeypatch.setattr("veri_desktop.store.ratings._STEP_CHARACTERS", 20**seed)
    history = History(db, clock, seed)
    history.go_on(150)
    with db.read() as tx:
        every = [s for found in scores.on_targets(tx, history.target_ids).values() for s in found]
        for config in history.versions[:-1]:
            its = sorted((s for s in every if s.config.id == config.id), key=lambda s: s.created_at)
            found = load(tx, config)
            assert {
                (found.target_ids[target], found.names[rater]): found.answer(value)
                for target, rater, value in zip(*found.people, strict=True)
            } == {
                (s.target_id, s.author_name): s.answer
                for s in its
                if s.source == "human" and not s.error
            }
            judged = {
                (s.target_id, s.author): s.answer
                for s in its
                if s.source != "human" and s.config.version == config.version
            }
            assert {
                (target_id, verdicts.judge.author): answer
                for verdicts in found.judges
                for target_id, value in zip(found.target_ids, verdicts.values, strict=True)
                if (answer := found.answer(value)) is not None
            } == {key: answer for key, answer in judged.items() if answer is not None}


def test_the_config_to_open_is_one_with_something_to_compare(db, clock):
    queue = make_queue(db, 2, dict.fromkeys(("compared", "labelled", "judged"), CORRECT))
    compared, labelled, judged = queue.pins
    ids, opened = target_ids_of(db, queue), []
    for config, source in (
        (judged, "judge"),
        (labelled, "human"),
        (compared, "human"),
        (compared, "judge"),
        (judged, "api"),
    ):
        clock.advance(seconds=1)
        with db.write() as tx:
            scores.add(tx, ids[0], NewScore(config, True, source, "someone"))
            opened.append(last_judged_config(tx, [pin.id for pin in queue.pins]))
    assert opened == [judged.id, labelled.id, compared.id, compared.id, compared.id]
