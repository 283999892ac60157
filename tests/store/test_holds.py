from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import timedelta

import pytest

from tests.support.build import finish, make_queue
from tests.support.history import History
from veri_desktop.domain.errors import Conflict
from veri_desktop.store import holds, items, queues, reviewers


def person(db, name):
    with db.write() as tx:
        return reviewers.named(tx, name).id


def position(db, reserve, queue, by, **options):
    reviewer = person(db, by)
    with db.write() as tx:
        item = reserve(tx, queue, reviewer, **options)
    return item and item.position


@pytest.mark.parametrize("reserve", [holds.reserve_next, holds.reserve_nearby])
def test_people_get_different_items_until_a_hold_expires(db, clock, reserve):
    queue = make_queue(db, 2)
    taken = [position(db, reserve, queue, by) for by in ("ana", "ben", "cy", "ana")]
    assert taken == [1, 2, None, 1]
    clock.advance(minutes=16)
    finish(db, queue, 2, by="cy")
    assert position(db, reserve, queue, "cy") == 1
    with db.write() as tx:
        first, ana = items.at(tx, queue.id, 1).id, reviewers.named(tx, "ana").id
        assert not holds.reserve(tx, queue, first, ana)
        holds.renew(tx, queue, first, ana)
        assert holds.expiry(tx, first, ana) < tx.now
        assert holds.other_holders(tx, first, ana) == ["cy"]


def test_the_window_neither_shortens_nor_releases_a_checkout(db):
    queue, ana = make_queue(db), person(db, "ana")
    with db.write() as tx:
        (away,) = holds.check_out(tx, queue, ana, "trip", 1, minutes=1440)
        assert holds.peek_next(tx, queue, ana).position == 2
        assert holds.reserve_next(tx, queue, ana).position == 2
        assert holds.reserve(tx, queue, away, ana)
        holds.release_all(tx, queue.id, ana)
        assert holds.held_by(tx, queue.id, ana) == {away: tx.now + timedelta(days=1)}


def test_past_a_checked_out_front_every_free_item_is_still_reached(db):
    queue, ben = make_queue(db, 303), person(db, "ben")
    with db.write() as tx:
        holds.check_out(tx, queue, ben, "trip", 300)

    def review_next():
        if place := position(db, holds.reserve_nearby, queue, "ana"):
            finish(db, queue, place)
        return place

    assert review_next() == 301
    with db.write() as tx:
        holds.release_each(tx, [(items.at(tx, queue.id, n).id, ben) for n in (250, 7)])
    assert [review_next() for _ in range(5)] == [7, 250, 302, 303, None]


def test_an_archived_queue_takes_no_reservation(db):
    queue, ana = make_queue(db), person(db, "ana")
    with db.write() as tx:
        queues.set_archived(tx, queue.id, True)
        queue = queues.get(tx, queue.id)
    with pytest.raises(Conflict, match="archived"), db.write() as tx:
        holds.check_out(tx, queue, ana, "trip", 1)


@pytest.mark.parametrize("slots", [1, 3])
def test_racing_reviewers_never_hold_more_slots_than_an_item_has(db, slots):
    queue = make_queue(db, 120, reviews_per_item=slots)

    def grab(reviewer):
        for round in range(120):
            with db.write() as tx:
                if not holds.check_out(tx, queue, reviewer, f"batch-{round}", 1 + round % 4):
                    break
        with db.write() as tx:
            wanted = [item.id for item in items.page(tx, queue.id)]
            return list(holds.reserve_these(tx, queue, wanted, reviewer))

    with ThreadPoolExecutor(8) as pool:
        held = pool.map(grab, [person(db, f"p{n}") for n in range(8)])
    assert list(Counter(item for mine in held for item in mine).values()) == [slots] * 120


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_lists_agree_with_each_items_own_status(db, clock, seed):
    history, seen = History(db, clock, seed), set()
    for _ in range(100):
        history.go_on(2)
        with db.read() as tx:
            for queue in history.queues:
                every = items.page(tx, queue.id)
                seen |= {item.status for item in every}
                for status, count in asdict(queues.counts(tx, queue.id)).items():
                    such = [item for item in every if item.status == status]
                    assert (count, items.page(tx, queue.id, status=status)) == (len(such), such)
    assert seen >= {"pending", "reserved", "completed"}
