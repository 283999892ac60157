import json
import threading
from contextlib import closing

import pytest

from tests.support.build import TONE
from tests.support.laptop import Laptop
from tests.support.network import counts_on, reviews_on, rows_on
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.remote import Delivered, Unconfirmed
from veri_desktop.remotes.http import SignedOut, Unreachable
from veri_desktop.store import (
    attention,
    comments,
    dataset_sources,
    datasets,
    items,
    queues,
    reviews,
    score_configs,
    users,
)
from veri_desktop.sync import connecting, unsent_work
from veri_desktop.sync.push import push


@pytest.fixture
def ana(connect):
    laptop = connect()
    laptop.take(10)
    return laptop


def send(laptop):
    with laptop.link.talking():
        return push(laptop.link)


def submits(server):
    return sum(path.endswith("/submit") for _, path in server.network.requests)


def test_a_review_travels_whole(server, ana):
    exact = '{"id": 9007199254740993, "p": 1.10}'
    ana.review(
        note="世界", correction=exact, correction_is_json=True, dataset="golden", comment="Hm"
    )
    assert ana.status.waiting == 2
    ana.sync()
    (review,) = reviews_on(server)
    assert (list(review.answers.values()), review.note) == (["Good", True, 4], "世界")
    assert review.correction == exact
    assert [exact in row for row in rows_on(server)] == [True]
    with server.database.read() as tx:
        target_id = items.get(tx, server.queue.id, review.item_id).target_id
        assert [comment.body for comment in comments.on_target(tx, target_id)] == ["Hm"]
    assert ana.status.unsent == 0


def test_a_failed_write_leaves_nothing_in_the_outbox(ana):
    flow = ana.flow()
    for index, answer in enumerate(("Good", True, 4)):
        flow.sheet.set_answer(index, answer)
    with pytest.raises(ZeroDivisionError), ana.database.write() as tx:
        reviews.submit(tx, flow.queue, flow.sheet.to_review("completed", ana.me.id, None)) / 0
    assert ana.status.unsent == 0


def test_a_quick_undo_sends_nothing_and_a_late_one_retracts(server, ana):
    flow = ana.review()
    assert send(ana) == 0
    flow.undo()
    ana.sync()
    assert submits(server) == 0
    ana.review(flow)
    ana.clock.advance(seconds=6)
    assert send(ana) == 1
    flow.undo()
    ana.sync()
    assert reviews_on(server) == []
    assert counts_on(server).reserved == 10, "The undone item is held again."


def test_a_clock_that_is_set_back_delays_nothing(server, ana):
    ana.review()
    ana.clock.advance(days=-2)
    assert send(ana) == 1


def test_retry_after_is_kept_across_a_restart(server, ana):
    ana.review()
    server.network.once("429", "/submit")
    with pytest.raises(Unreachable, match="slow down"):
        ana.sync()
    ana.restart()
    before = len(server.network.requests)
    with pytest.raises(Unreachable, match="wait 7 more seconds"):
        ana.sync()
    assert len(server.network.requests) == before
    ana.clock.advance(seconds=8)
    ana.sync()
    assert len(reviews_on(server)) == 1


@pytest.mark.parametrize(("status", "waiting", "refused"), [(500, 1, 0), (413, 0, 1)])
def test_one_entry_that_breaks_a_request_holds_up_no_other(server, ana, status, waiting, refused):
    for number in range(10):
        ana.review(note="poison" if number == 3 else "fine")
    server.network.fault = lambda _m, _p, body: (status, {}) if b"poison" in body else None
    ana.sync()
    assert len(reviews_on(server)) == 9
    assert (ana.status.waiting, ana.status.refused) == (waiting, refused)
    assert ana.status.failing == bool(waiting)


def test_a_proxy_that_refuses_everything_is_an_outage(server, ana):
    ana.review()
    server.network.fault = lambda *_: (404, b"404 page not found", b"text/plain")
    with pytest.raises(Unreachable):
        ana.sync()
    assert (ana.status.waiting, ana.status.refused) == (1, 0)
    assert ana.status.connection.state == "offline"


def test_a_revoked_key_pauses_and_another_person_s_key_is_refused(server, ana):
    ana.review()
    with server.database.write() as tx:
        users.revoke(tx, "ana")
    with pytest.raises(SignedOut):
        ana.sync()
    assert (ana.status.connection.state, ana.status.waiting) == ("signed_out", 1)
    ana.credentials = {"key": server.key("bo")}
    login = connecting.Login("veri", server.url, ana.credentials, renews=ana.connection.id)
    with pytest.raises(Conflict, match="not ana’s"):
        connecting.connect(ana.database, login)
    ana.restart()
    with pytest.raises(SignedOut, match="not sent under another name"):
        ana.sync()
    assert reviews_on(server) == []


def test_two_senders_never_send_one_entry_twice(server, ana, tmp_path):
    for _ in range(10):
        ana.review()
    sent = []
    server.network.fault = lambda _m, path, body: (
        sent.extend(json.loads(body)["entries"]) if path.endswith("/submit") else None
    )
    with closing(Laptop(tmp_path / "ana", server.url, ana.credentials)) as command:
        threads = [threading.Thread(target=each.sync) for each in (ana, command)]
        for step in ("start", "join"):
            for thread in threads:
                getattr(thread, step)()
    assert len(sent) == len(reviews_on(server)) == 10


def test_what_is_unconfirmed_comes_again_and_its_item_waits(ana, monkeypatch):
    seen = []

    def slow_server(entries, remember):
        seen.extend((entry.kind, entry.tried, dict(entry.memo)) for entry in entries)
        entries[0].memo["stamp"] = "fixed"
        return [Delivered() if e.tried or e.kind == "comment" else Unconfirmed(60) for e in entries]

    monkeypatch.setattr(ana.link.remote, "push", slow_server)
    ana.review(comment="After it")
    ana.sync()
    assert (ana.status.unconfirmed, ana.status.waiting) == (1, 1)
    ana.clock.advance(seconds=61)
    send(ana)
    assert seen == [
        ("review", False, {}),
        ("review", True, {"stamp": "fixed"}),
        ("comment", False, {}),
    ]


def test_a_row_outside_any_review_arrives_once(server, ana):
    target_id = ana.flow().sheet.target.id
    with ana.database.write() as tx:
        dataset_sources.send_target(tx, "golden", target_id)
    server.network.once("lost reply", "/submit")
    ana.try_sync()
    ana.sync()
    assert [json.loads(row)["expected"] for row in rows_on(server)] == ["answer 1"]


def test_a_changed_rubric_needs_attention_and_can_be_fixed(server, ana):
    ana.review(note="Keep me")
    with server.database.write() as tx:
        pins = [*server.queue.pins, score_configs.create(tx, "style", TONE)]
        queues.update(tx, server.queue.id, server.queue.settings, pins)
    ana.sync()
    (refused,) = ana.refused
    assert (refused.cause, "style" in refused.detail) == ("rubric", True)
    with ana.database.write() as tx:
        assert attention.can_fix(tx, refused)
        attention.reopen(tx, refused)
    flow = ana.flow()
    assert [flow.sheet.answer(n) for n in range(4)] == ["Good", True, 4, None]
    ana.review(flow, ("Good", True, 4, "Bad"))
    ana.sync()
    assert [(len(r.answers), r.note) for r in reviews_on(server)] == [(4, "Keep me")]
    assert ana.status.unsent == 0


def test_a_refusal_blocks_nothing_and_can_be_exported_or_discarded(server, ana, tmp_path):
    with server.database.write() as tx:
        datasets.create(tx, "chats", "chat")
    ana.review(correction="Better", dataset="chats")
    ana.review()
    ana.sync()
    assert len(reviews_on(server)) == 1
    assert unsent_work.export(ana.database, tmp_path / "out.jsonl") == 1
    line = json.loads((tmp_path / "out.jsonl").read_text())
    assert (line["cause"], line["correction"], line["input"]) == ("dataset", "Better", "question 1")
    assert line["scores"] == {"tone": "Good", "correct": True, "helpful": 4}
    with ana.database.write() as tx:
        attention.discard(tx, line["number"])
        assert queues.counts(tx, queues.find(tx, "refunds").id).completed == 1
    assert ana.status.unsent == 0


def test_work_outlives_its_queue_and_can_be_retried(server, ana):
    ana.review()
    server.key("bo")
    with server.database.write() as tx:
        users.assign(tx, server.queue.id, ["bo"])
    ana.sync()
    assert [each.cause for each in ana.refused] == ["forbidden"]
    assert ana.queue().archived_at
    with server.database.write() as tx:
        users.assign(tx, server.queue.id, [])
    with ana.database.write() as tx:
        attention.retry(tx)
    ana.sync()
    assert len(reviews_on(server)) == 1
    ana.review()
    with server.database.write() as tx:
        queues.delete(tx, server.queue.id)
    ana.sync()
    assert [(each.cause, each.answers["tone"]) for each in ana.refused] == [("gone", "Good")]
