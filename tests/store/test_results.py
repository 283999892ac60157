from tests.support.build import finish, make_queue
from veri_desktop.store import items, results


def test_a_targets_reviews_are_the_latest_completed_ones_of_every_queue(db, clock):
    queue, again = make_queue(db, 2, reviews_per_item=3), make_queue(db, 1, name="again")
    for where, position, fields in (
        (queue, 1, {"note": "first thoughts"}),
        (again, 1, {"by": "ben", "note": "elsewhere"}),
        (queue, 1, {"note": "amended"}),
        (queue, 1, {"by": "cy", "outcome": "skipped"}),
        (queue, 2, {"note": "another target"}),
    ):
        clock.advance(minutes=1)
        finish(db, where, position, **fields)
    with db.read() as tx:
        found = results.reviews_of(tx, items.at(tx, queue.id, 1).target_id)
    assert [(name, r.note) for name, r in found] == [("ben", "elsewhere"), ("ana", "amended")]
