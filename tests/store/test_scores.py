from concurrent.futures import ThreadPoolExecutor

from tests.support.build import finish, make_queue
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.queues import Counts
from veri_desktop.domain.reviews import NewScore
from veri_desktop.store import items, queues, reviewers, scores


def test_of_racing_scores_each_source_and_author_keeps_one(db):
    queue = make_queue(db)
    with db.read() as tx:
        target_id = items.at(tx, queue.id, 1).target_id
    origins = [("api", "a"), ("judge", "a"), ("judge", "b")]

    def add(origin):
        try:
            with db.write() as tx:
                scores.add(tx, target_id, NewScore(queue.pins[2], 0, *origin))
        except Conflict as error:
            return error.code

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(add, origins * 6)).count("score_exists") == 15
    with db.read() as tx:
        stored = scores.on_target(tx, target_id)
    assert sorted((s.source, s.author, s.answer) for s in stored) == [(*o, 0) for o in origins]


def test_a_persons_score_outside_a_review_is_not_blind_once_they_have_seen_a_verdict(db):
    queue = make_queue(db)
    with db.write() as tx:
        target_id, ana = items.at(tx, queue.id, 1).target_id, reviewers.named(tx, "ana").id
        scores.add(tx, target_id, NewScore(queue.pins[1], True, "human", ana))
        scores.mark_verdict_seen(tx, target_id, ana)
        scores.add(tx, target_id, NewScore(queue.pins[2], 3, "human", ana))
        assert [score.verdict_seen for score in scores.on_target(tx, target_id)] == [False, True]


def test_racing_reviews_of_one_item_are_all_kept_and_count_it_once(db):
    queue = make_queue(db)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: finish(db, queue, 1, by=f"p{n}"), range(12)))
    with db.read() as tx:
        assert len(scores.on_target(tx, items.at(tx, queue.id, 1).target_id)) == 36
        assert queues.counts(tx, queue.id) == Counts(2, 0, 1, 0)
