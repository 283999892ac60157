from datetime import timedelta

from tests.support.api import OURS, check_out, counts, entry, ids, ok, send, submit
from tests.support.build import make_queue
from veri_desktop.domain import wire
from veri_desktop.domain.queues import Counts
from veri_desktop.domain.targets import Content
from veri_desktop.store import served


def test_a_checkout_brings_content_and_asking_again_strands_nothing(db, ana, ben):
    queue = make_queue(db, 5)
    taken = check_out(ana, id="flight-001", count=3, minutes=3 * 24 * 60)
    assert taken.queue.queue.pins == queue.pins
    assert taken.items[0].target.content.unpacked().read().output == "answer 1"
    assert {item.held_until - taken.now for item in taken.items} == {timedelta(days=3)}
    assert ids(check_out(ana, id="flight-001", count=3)) == ids(taken)
    assert [item.position for item in check_out(ana).items] == [4]
    assert [item.position for item in check_out(ben, count=9).items] == [5]
    held = wire.Holds.model_validate(ok(ana.get(f"{OURS}/holds"))).held
    assert held[taken.items[0].id] == taken.items[0].held_until


def test_a_large_checkout_stops_short_and_holds_only_what_it_sent(db, ana, monkeypatch):
    monkeypatch.setattr(served, "CONTENT_PER_REPLY", 2500)
    make_queue(db, [Content.of(input="x" * 1000, output=n) for n in range(5)])
    taken = check_out(ana, count=5)
    assert (len(taken.items), taken.cut_short, counts(ana)) == (2, True, Counts(3, 2, 0, 0))


def test_renewing_releasing_and_taking_an_item_again(db, clock, ana, ben):
    make_queue(db)
    first, second, third = ids(check_out(ana, count=3))
    clock.advance(minutes=20)
    assert ids(check_out(ben)) == [first]
    renewal = wire.Renewal(item_ids=[first, second, "x"], minutes=60)
    renewed = wire.Holds.model_validate(ok(send(ana.post, f"{OURS}/renew", renewal)))
    assert renewed.held == {second: renewed.now + timedelta(hours=1)}
    assert renewed.lost == {first: "reserved", "x": "gone"}
    assert ok(ana.post(f"{OURS}/release", json={"item_ids": [first, second]}))["held"] == {}
    assert counts(ana) == Counts(2, 1, 0, 0)
    assert ids(check_out(ana, item_ids=[first, third])) == [third]


def test_two_reviews_per_item_give_two_slots(db, server, ana, ben):
    queue = make_queue(db, 1, reviews_per_item=2)
    (item,) = ids(check_out(ana))
    assert ids(check_out(ben)) == [item]
    assert ids(check_out(server.client("cy"))) == []
    submit(ana, entry(queue, item))
    assert (ids(check_out(ana)), counts(ana)) == ([], Counts(0, 1, 0, 0))
    assert not submit(ben, entry(queue, item))[0].second_opinion
    assert counts(ana) == Counts(0, 0, 1, 0)
