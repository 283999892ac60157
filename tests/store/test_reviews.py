import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest

from tests.support.build import TONE, finish, make_queue, review_of
from veri_desktop.domain.errors import Conflict, Invalid
from veri_desktop.domain.queues import Counts
from veri_desktop.domain.score_configs import numbered_labels
from veri_desktop.domain.targets import Content
from veri_desktop.store import (
    datasets,
    holds,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
)
from veri_desktop.store.tables import scores as score_table


def answers_on(db, queue, position):
    with db.read() as tx:
        found = scores.on_target(tx, items.at(tx, queue.id, position).target_id)
    return [(score.author_name, score.config.pin, score.answer) for score in found]


def counts(db, queue):
    with db.read() as tx:
        return queues.counts(tx, queue.id)


def undo(db, queue, by="ana"):
    with db.write() as tx:
        return reviews.undo(tx, queue, reviewers.named(tx, by).id)


def rows_of(db, name, head=None):
    with db.read() as tx:
        return [row.body for row in datasets.rows(tx, datasets.find(tx, name).id, head=head)]


def test_completing_writes_one_human_score_per_config(db):
    queue = make_queue(db)
    finish(db, queue, 1, ("Good", False, 0))
    assert answers_on(db, queue, 1) == [
        ("ana", "tone@1", "Good"),
        ("ana", "correct@1", False),
        ("ana", "helpful@1", 0),
    ]
    with db.read() as tx:
        stored = tx.all(score_table.select().order_by(score_table.c.id))
    assert [(row.source, row.label, row.number, row.passed) for row in stored] == [
        ("human", "Good", 2, None),
        ("human", "False", 0, False),
        ("human", None, 0, None),
    ]
    assert counts(db, queue) == Counts(pending=2, reserved=0, completed=1, skipped=0)


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        (("Good", True), "“helpful” needs an answer"),
        (("Great", True, 1), "one of Bad, Average, Good"),
        (("Good", 1, 1), "true or false"),
        (("Good", True, 6), "a number from 0 to 5"),
        (("Good", True, True), "a number from 0 to 5"),
        (("Good", True, float("nan")), "a number from 0 to 5"),
    ],
)
def test_a_bad_answer_is_refused_and_nothing_is_written(db, answers, cause):
    queue = make_queue(db)
    with pytest.raises(Invalid, match=cause):
        finish(db, queue, 1, answers)
    assert answers_on(db, queue, 1) == []
    assert counts(db, queue).pending == 3


def test_sending_a_review_again_changes_nothing(db):
    queue = make_queue(db)
    review = finish(db, queue, 1, correction='"better"', dataset="golden")
    with db.write() as tx:
        assert reviews.submit(tx, queue, review) is False
    assert len(answers_on(db, queue, 1)) == 3
    assert len(rows_of(db, "golden")) == 1
    assert counts(db, queue).completed == 1


def test_one_person_cannot_review_an_item_under_two_ids(db):
    queue = make_queue(db)
    review = finish(db, queue, 1)
    with pytest.raises(Conflict, match="already reviewed"), db.write() as tx:
        reviews.submit(tx, queue, replace(review, id="another"))


def test_undo_walks_back_through_amendments_skips_and_completions(db):
    queue = make_queue(db)
    finish(db, queue, 1, ("Bad", True, 1))
    finish(db, queue, 2, outcome="skipped")
    finish(db, queue, 1, ("Good", True, 5))
    finish(db, queue, 2, ("Average", False, 2))
    assert counts(db, queue) == Counts(1, 0, 2, 0)

    assert list(undo(db, queue).answers.values()) == ["Average", False, 2]
    assert counts(db, queue) == Counts(1, 0, 1, 1)
    undo(db, queue)
    assert [answer for *_, answer in answers_on(db, queue, 1)] == ["Bad", True, 1]
    assert undo(db, queue).outcome == "skipped"
    undo(db, queue)
    assert answers_on(db, queue, 1) == []
    assert counts(db, queue) == Counts(3, 0, 0, 0)
    assert undo(db, queue) is None


def test_a_corrections_row_follows_its_review_and_snapshots_never_change(db):
    queue = make_queue(db)
    review = finish(db, queue, 1, correction='"first"', dataset="golden")
    assert json.loads(rows_of(db, "golden")[0]) == {
        "input": "question 1",
        "expected": "first",
        "metadata": {
            "queue": "refunds",
            "reviewer": "ana",
            "request_id": "req_1",
            "review_id": review.id,
        },
    }
    with db.write() as tx:
        snapshot = datasets.take_snapshot(tx, datasets.find(tx, "golden").id)

    def expected(head=None):
        return [json.loads(row)["expected"] for row in rows_of(db, "golden", head)]

    finish(db, queue, 1, correction='"second"', dataset="golden")
    assert expected() == ["second"]
    undo(db, queue)
    assert expected() == ["first"]
    undo(db, queue)
    assert expected() == []
    assert expected(snapshot.head_row) == ["first"]


def test_a_dataset_row_keeps_digits_and_the_type_of_each_value(db):
    numbers = '{"id": 9007199254740993, "p": 1.10, "x": 0.1234567890123456789}'
    whole = {"input": {"path": ["input"]}, "output": {"path": ["output"]}}
    queue = make_queue(
        db,
        [
            Content(f'{{"input": {numbers}, "output": {{"a":1}}}}', whole),
            Content.of(input=0, output='{"a":1}'),
        ],
    )
    finish(db, queue, 1, dataset="golden")
    finish(db, queue, 2, dataset="golden")
    first, second = rows_of(db, "golden")
    assert first.startswith(f'{{"input": {numbers}, "expected": {{"a": 1}}')
    assert second.startswith('{"input": 0, "expected": "{\\"a\\":1}"')


def test_a_thread_becomes_turns(db):
    whole_thread = {"tone": TONE.changed(scope="thread")}
    queue = make_queue(db, 1, whole_thread, target_type="thread")
    finish(db, queue, 1, ("Good",), correction='"x"', dataset="golden")
    assert json.loads(rows_of(db, "golden")[0])["turns"] == "question 1"


def test_a_dataset_of_another_format_refuses_the_whole_review(db):
    queue = make_queue(db)
    with db.write() as tx:
        datasets.create(tx, "chats", "chat")
    with pytest.raises(Invalid, match="holds chat rows"):
        finish(db, queue, 1, correction='"x"', dataset="chats")
    assert answers_on(db, queue, 1) == []


def test_old_answers_keep_their_meaning_when_the_queue_moves_to_a_new_version(db):
    queue = make_queue(db)
    finish(db, queue, 1)
    with db.write() as tx:
        begun = review_of(tx, queue, 2)
        renamed = TONE.changed(labels=numbered_labels(["OK", "Bad"]))
        pins = [score_configs.revise(tx, queue.pins[0].id, renamed), *queue.pins[1:]]
        queue = queues.update(tx, queue.id, queue.settings, pins)
        reviews.submit(tx, queue, begun)
    finish(db, queue, 3, ("OK", True, 1))
    assert [answers_on(db, queue, n)[0][1:] for n in (1, 2, 3)] == [
        ("tone@1", "Good"),
        ("tone@1", "Good"),
        ("tone@2", "OK"),
    ]


def test_a_revision_records_that_a_verdict_had_been_seen_even_after_undo(db):
    queue = make_queue(db)
    review = finish(db, queue, 1)
    with db.write() as tx:
        assert not reviews.standing(tx, review.item_id, review.reviewer_id).verdict_seen
        scores.mark_verdict_seen(tx, items.at(tx, queue.id, 1).target_id, review.reviewer_id)
    undo(db, queue)
    finish(db, queue, 1)
    with db.read() as tx:
        assert reviews.standing(tx, review.item_id, review.reviewer_id).verdict_seen


def test_a_cursor_misses_none_of_a_persons_reviews_that_race(db):
    queue = make_queue(db, reviews_per_item=2)
    me, found = finish(db, queue, 3).reviewer_id, []

    def read_on():
        with db.read() as tx:
            found.extend(
                reviews.changed_since(tx, queue.id, me, after=found[-1][0] if found else 0)
            )

    with ThreadPoolExecutor(1) as pool, db.write() as tx:
        reviews.submit(tx, queue, review_of(tx, queue, 1))
        wait([pool.submit(finish, db, queue, 2)], timeout=0.3)  # It may have to wait its turn.
        read_on()
    read_on()
    assert len(found) == 3


def test_a_note_with_characters_a_database_refuses_is_kept_readable(db):
    queue = make_queue(db)
    review = finish(db, queue, 1, note="a\0b\ud83d")
    with db.read() as tx:
        assert reviews.standing(tx, review.item_id, review.reviewer_id).note == "a\\u0000b\\ud83d"


@pytest.mark.parametrize("reviews_per_item", [1, 2])
def test_counts_agree_with_the_items_after_any_run_of_actions(db, clock, reviews_per_item):
    queue = make_queue(db, 6, reviews_per_item=reviews_per_item)
    rng = random.Random(reviews_per_item)

    def reserve(by):
        with db.write() as tx:
            holds.reserve_next(tx, queue, reviewers.named(tx, by).id, after=rng.randrange(6))

    actions = [
        reserve,
        lambda by: finish(db, queue, rng.randint(1, 6), by=by),
        lambda by: finish(db, queue, rng.randint(1, 6), by=by, outcome="skipped"),
        lambda by: undo(db, queue, by),
        lambda by: undo(db, queue, by),
        lambda by: clock.advance(minutes=9),
    ]
    for _ in range(150):
        rng.choice(actions)(rng.choice(["ana", "ben", "cy"]))
        with db.read() as tx:
            seen = Counter(item.status for item in items.page(tx, queue.id))
            for status in ("pending", "reserved", "completed", "skipped"):
                assert getattr(queues.counts(tx, queue.id), status) == seen[status]
                assert len(items.page(tx, queue.id, status=status)) == seen[status]
