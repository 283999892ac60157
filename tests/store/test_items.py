from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.build import add_items, exchanges, finish, make_queue
from veri_desktop.domain.errors import Invalid
from veri_desktop.store import items, queues


def test_pages_hold_still_while_items_are_completed(db):
    queue, seen = make_queue(db, 5), []
    for _ in range(4):
        with db.read() as tx:
            after = seen[-1] if seen else 0
            page = items.page(tx, queue.id, status="pending", after=after, limit=2)
        for item in page:
            finish(db, queue, item.position)
            seen.append(item.position)
    assert seen == [1, 2, 3, 4, 5]


def test_another_queues_item_and_another_kind_of_target_stay_out(db):
    queue, other = make_queue(db), make_queue(db, name="other")
    with db.read() as tx:
        mine, theirs = items.at(tx, queue.id, 2), items.at(tx, other.id, 2)
        assert items.among(tx, queue.id, [theirs.id, mine.id, "none"]) == [mine]
    with pytest.raises(Invalid, match="for traces, not threads"), db.write() as tx:
        add_items(tx, queue, exchanges(1), "thread")


def test_racing_additions_hold_each_target_once_with_no_gap(db):
    source, queue = make_queue(db, 60), make_queue(db, 0, name="other")
    with db.read() as tx:
        target_ids = [item.target_id for item in items.page(tx, source.id)]

    def add(start):
        with db.write() as tx:
            return items.add(tx, queue, target_ids[start : start + 10] * 2, {})

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(add, range(0, 60, 3))) == 60
    with db.read() as tx:
        assert [item.position for item in items.page(tx, queue.id)] == list(range(1, 61))
        assert queues.counts(tx, queue.id).pending == 60
