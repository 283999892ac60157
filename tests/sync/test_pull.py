from datetime import timedelta

import pytest

from tests.support.build import TONE, finish
from tests.support.network import counts_on, reviews_on
from veri_desktop.domain.errors import Forbidden, Invalid
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.remote import RemoteConfig, RemoteQueue
from veri_desktop.domain.reviews import NewScore
from veri_desktop.formats.packs import write_pack
from veri_desktop.store import cache, cached_items, items, queues, score_configs, scores
from veri_desktop.store import tables as t
from veri_desktop.sync.schedule import Schedule


def ids_on(laptop):
    queue = laptop.queue()
    with laptop.database.read() as tx:
        return [(item.position, item.external_id) for item in items.page(tx, queue.id)]


def shown(laptop):
    with laptop.database.read() as tx:
        return queues.summaries(tx)[0].counts


def test_queues_come_with_their_rubric_and_counts_that_follow_the_work(server, connect):
    finish(server.database, server.queue, 1, by="bo")
    ana = connect()
    queue = ana.queue()
    assert (queue.settings.instructions, queue.created_at) == ("Be fair.", server.queue.created_at)
    assert [pin.spec for pin in queue.pins] == [pin.spec for pin in server.queue.pins]
    assert shown(ana) == Counts(29, 0, 1, 0)
    ana.take(5)
    ana.review().skip()
    assert shown(ana) == Counts(24, 3, 2, 1)
    ana.sync()
    assert shown(ana) == counts_on(server) == Counts(24, 3, 2, 1)


def test_one_of_two_reviews_does_not_count_as_closing_its_item(server, connect):
    with server.database.write() as tx:
        queues.update(tx, server.queue.id, server.queue.settings.changed(reviews_per_item=2))
    ana = connect()
    ana.take(5)
    ana.sync()
    ana.review()
    assert shown(ana) == Counts(26, 4, 0, 0)
    ana.sync()
    assert shown(ana) == counts_on(server) == Counts(26, 4, 0, 0)


def test_holds_are_read_against_the_server_s_clock_and_renewed(server, connect):
    ana = connect()
    ana.clock.advance(days=-400)
    taken = ana.take(5, minutes=60)
    assert abs(taken.held_until - ana.clock() - timedelta(hours=1)) < timedelta(seconds=20)
    for _ in range(3):
        for clock in (ana.clock, server.database.clock):
            clock.advance(minutes=40)
        ana.sync()
    server.database.clock.advance(minutes=40)
    assert counts_on(server).reserved == 5


def test_a_lost_checkout_strands_nothing(server, connect):
    ana = connect()
    server.network.once("lost reply", "/checkout")
    with pytest.raises(Exception, match="was lost"):
        ana.take(20)
    assert ana.take(20).granted == counts_on(server).reserved == 20
    assert ana.take(20).summary.endswith("You asked for 20. No more are free.")


def test_expired_holds_are_retaken_or_leave_unless_worked_on(server, connect):
    ana, bo = connect(), connect("bo")
    ana.take(5, minutes=10)
    flow = ana.flow()
    flow.sheet.draft.note = "Half done"
    flow.touch()
    flow.save()
    for clock in (ana.clock, server.database.clock):
        clock.advance(hours=1)
    bo.take(3)
    bo.review()
    bo.sync()
    ana.sync()
    assert ids_on(ana) == [(1, "req_1"), (2, "req_4"), (3, "req_5")]
    flow.refresh()
    assert (flow.sheet.item.status, flow.sheet.draft.note) == ("completed", "Half done")
    assert counts_on(server) == Counts(25, 4, 1, 0)


def test_untouched_items_go_back(server, connect):
    ana = connect()
    ana.take(6)
    flow = ana.flow()
    flow.open(4)
    ana.review(flow).release()
    with ana.database.write() as tx:
        assert cached_items.give_back(tx, flow.queue.id, offline_too=True) == 5
    ana.sync()
    assert ids_on(ana) == [(1, "req_4")]
    assert counts_on(server) == Counts(29, 0, 1, 0)


def test_a_review_made_elsewhere_is_matched_by_id(server, connect):
    laptop = connect()
    laptop.take(3)
    laptop.review()
    laptop.sync()
    for position, answers in ((1, ("Bad", False, 0)), (2, ("Average", True, 1))):
        finish(server.database, server.queue, position, answers, by="ana")
    laptop.sync()
    laptop.sync()
    with laptop.database.read() as tx:
        ids = set(tx.run(t.reviews.select()).scalars())
    assert ids == {review.id for review in reviews_on(laptop)} == {r.id for r in reviews_on(server)}
    assert [list(r.answers.values()) for r in reviews_on(laptop)] == [
        ["Bad", False, 0],
        ["Average", True, 1],
    ]
    assert laptop.status.unsent == 0


def test_verdicts_stay_on_the_server_until_asked_for(server, connect):
    with server.database.write() as tx:
        target_id = items.at(tx, server.queue.id, 1).target_id
        scores.add(tx, target_id, NewScore(server.queue.pins[0], "Bad", "judge", "a-judge"))
    ana = connect()
    ana.take(1)
    flow = ana.review()
    flow.open(1)
    assert (flow.reveal_verdicts(), flow.awaits_verdicts) == ([], True)
    ana.sync()
    flow.refresh()
    assert [(s.author, s.answer) for s in flow.reveal_verdicts()] == [("a-judge", "Bad")]


@pytest.mark.parametrize("is_plain", [False, True])
def test_items_are_held_ahead_only_while_the_queue_is_open(server, connect, is_plain):
    server.network.plain = is_plain
    ana = connect()
    schedule = Schedule(ana.link)
    schedule.watching = ana.queue().id
    schedule.step()
    assert counts_on(server).reserved == (1 if is_plain else 8)
    flow = ana.flow()
    for _ in range(12):
        ana.review(flow)
        schedule.step()
        flow.refresh()
    assert flow.ahead.total == 30
    flow.release()
    schedule.watching = None
    schedule.hurry()
    schedule.step()
    assert counts_on(server) == Counts(18, 0, 12, 0)


def test_an_outage_is_retried_ever_more_slowly(server, connect):
    ana, now, tries = connect(), [0.0], []
    schedule = Schedule(ana.link, lambda: now[0])
    server.network.fault = lambda *_: tries.append(now[0]) or "lost request"
    while now[0] < 300:
        schedule.step()
        now[0] += 0.2
    assert 10 < len(tries) < 26
    assert tries[1] < 1.3


def test_a_copy_cannot_be_changed_as_if_it_were_local(connect):
    ana = connect()
    queue = ana.queue()
    for change in (
        lambda tx: queues.update(tx, queue.id, queue.settings),
        lambda tx: queues.delete(tx, queue.id),
        lambda tx: queues.set_archived(tx, queue.id, True),
        lambda tx: items.add(tx, queue, [], {}),
        lambda tx: score_configs.revise(tx, queue.pins[0].id, TONE),
    ):
        with pytest.raises(Forbidden, match="belongs to team"), ana.database.write() as tx:
            change(tx)
    with pytest.raises(Invalid, match="belongs to team"):
        write_pack(ana.database, queue.id, ana.path.with_name("out.veripack"))


def test_a_server_s_names_are_made_to_fit_and_unversioned_configs_get_versions(connect):
    ana = connect()
    settings = QueueSettings.model_construct(name="a/b@c")
    with ana.database.write() as tx:
        for remote_id, spec in (("1", TONE), ("2", TONE), ("2", TONE.changed(ordered=True))):
            there = RemoteQueue(remote_id, settings, (RemoteConfig("c", "x/y", spec),))
            queue = queues.get(tx, cache.store_queue(tx, ana.connection.id, there))
    assert (queue.name, queue.pins[0].pin) == ("a-b-c-2", "x-y@2")


def test_nothing_is_said_to_be_held_in_a_queue_that_has_gone(server, connect):
    ana = connect()
    ana.take(2)
    assert [held.count for held in ana.status.offline.values()] == [2]
    with server.database.write() as tx:
        queues.delete(tx, server.queue.id)
    ana.sync()
    assert ana.status.offline == {}
