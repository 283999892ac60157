"""Veri's documented routes alone, under each thing that is not known about them."""

import json
import re

import pytest

from tests.support.network import counts_on, reviews_on, rows_on
from veri_desktop.domain import sync_wording
from veri_desktop.domain.errors import Conflict
from veri_desktop.remotes.http import Unreachable
from veri_desktop.remotes.veri import shapes
from veri_desktop.store import dataset_sources, datasets

DOCUMENTED = (
    r"GET /v1/(me|annotation-queues(/\w+(/items)?)?|evaluators(/\w+)?|scores|datasets)"
    r"|POST /v1/annotation-queues/\w+/items/(next|\w+/(complete|skip|release))"
)


def expire(server, *laptops):
    for clock in (server.database.clock, *(laptop.clock for laptop in laptops)):
        clock.advance(days=2)


def posts(server, ending):
    return sum(path.endswith(ending) for _, path in server.network.requests)


def test_a_server_that_repeats_its_item_grants_one_and_the_trip_is_warned_of(plain, connect):
    ana = connect()
    warning = sync_wording.trip_warning(ana.connection, ana.queue(), 4320)
    assert "only 15 minutes, which is less than your 3 days" in warning
    taken = ana.take(20)
    assert taken.granted == 1
    assert taken.summary.endswith("You asked for 20. This server gives a person one at a time.")
    assert posts(plain, "/next") == 2


def test_only_documented_routes_are_used_within_the_rate_limit(plain, connect):
    plain.network.gives_another = True
    ana = connect()
    ana.take(30)
    flow = ana.review(comment="Stays here", correction="Better", dataset="golden")
    flow.skip()
    ana.sync()
    assert ana.waited == 0
    asked = {" ".join(request) for request in plain.network.requests} - {"GET /v1/capabilities"}
    assert [each for each in asked if not re.fullmatch(DOCUMENTED, each)] == []
    assert (len(reviews_on(plain)), len(rows_on(plain)), ana.status.unsent) == (2, 1, 0)
    for _ in range(60):
        ana.sync()
    assert ana.waited > 30


@pytest.mark.parametrize("anonymous", [False, True])
@pytest.mark.parametrize(("fault", "tries"), [("lost reply", 1), ("lost request", 2)])
def test_an_uncertain_complete_is_settled_by_reading_back(plain, connect, fault, tries, anonymous):
    plain.network.anonymous = anonymous
    ana = connect()
    ana.take(1)
    ana.review(note="Once", correction="Better", dataset="golden")
    plain.network.once(fault, "/complete")
    ana.try_sync()
    ana.sync()
    assert (posts(plain, "/complete"), ana.status.unsent) == (tries, 0)
    assert (len(reviews_on(plain)), len(rows_on(plain))) == (1, 1)


@pytest.mark.parametrize("status", [400, 403, 404, 409, 410])
def test_late_work_takes_its_items_again_unless_someone_else_has(plain, connect, status):
    plain.network.gives_another, plain.network.refuses_late = True, status
    ana, bo = connect(), connect("bo")
    ana.take(5)
    for _ in range(5):
        ana.review(note="Mine")
    expire(plain, ana)
    bo.take(2)
    bo.review()  # With the very same answers.
    bo.sync()
    ana.sync()
    assert [each.cause for each in ana.refused] == ["gone" if status == 404 else "finished", "late"]
    assert [review.note for review in reviews_on(plain)] == [None, "Mine", "Mine", "Mine"]
    assert counts_on(plain).reserved == 1
    expire(plain, ana)
    ana.take(1)
    ana.sync()
    assert len(ana.refused) == 1, "Holding the item again sends its review, unasked."


def test_items_in_front_of_late_work_are_passed_once_and_given_back(plain, connect):
    plain.network.gives_another, plain.network.refuses_late = True, 409
    ana, bo = connect(), connect("bo")
    bo.take(10)
    ana.take(15)
    for _ in range(15):
        ana.review()
    expire(plain, ana)
    before = len(plain.network.requests)
    ana.sync()
    assert (len(reviews_on(plain)), counts_on(plain).reserved) == (15, 0)
    assert len(plain.network.requests) - before < 2 * (10 + 15) + 10


@pytest.mark.parametrize("fault", ["lost reply", "duplicate"])
def test_a_late_skip_that_may_have_arrived_is_not_said_to_be_refused(plain, connect, fault):
    ana, bo = connect(), connect("bo")
    ana.take(1)
    ana.flow().skip()
    expire(plain, ana)
    bo.take(1)
    bo.review()
    bo.sync()
    plain.network.once(fault, "/skip")
    ana.try_sync()
    ana.sync()
    assert [review.outcome for review in reviews_on(plain)] == ["completed", "skipped"]
    assert [each.cause for each in ana.refused] == ["unsure"]


def test_a_sent_review_is_final_but_one_that_never_left_is_not(plain, connect):
    ana = connect()
    ana.take(1)
    flow = ana.review()
    plain.network.once("429", "/complete")
    ana.try_sync()
    assert flow.undo() == "completed"
    ana.review(flow, ("Bad", False, 0))
    ana.clock.advance(seconds=8)
    ana.sync()
    with pytest.raises(Conflict, match="has been sent, and is final"):
        flow.undo()
    assert [list(review.answers.values()) for review in reviews_on(plain)] == [["Bad", False, 0]]


def test_rows_without_a_correction_are_appended_once(plain, connect):
    admin = connect("root", "admin")
    admin.take(1)
    target_id = admin.flow().sheet.target.id
    admin.review(dataset="golden")
    with admin.database.write() as tx:
        dataset_sources.send_target(tx, "golden", target_id, "By itself")
    plain.network.fault = lambda method, path, _: (
        "lost reply" if (method, path[-5:]) == ("POST", "/rows") else None
    )
    for _ in range(3):
        admin.try_sync()
    assert [json.loads(row)["expected"] for row in rows_on(plain)] == ["answer 1", "By itself"]
    assert (len(reviews_on(plain)), admin.status.unsent) == (1, 0)


def test_a_dataset_that_refuses_is_named(plain, connect):
    with plain.database.write() as tx:
        datasets.create(tx, "chats", "chat")
    ana = connect()
    ana.take(1)
    ana.review(correction="Better", dataset="chats")
    ana.sync()
    assert [each.cause for each in ana.refused] == ["dataset"]


def test_evals_switched_off_pause_the_outbox(plain, connect):
    ana = connect()
    ana.take(1)
    ana.review()
    off = (400, {"error": "Evals are not currently enabled."})
    plain.network.fault = lambda _m, path, _b: off if path != "/v1/me" else None
    for attempt in (ana.sync, lambda: connect("bo")):
        with pytest.raises(Unreachable, match="Evals are switched off"):
            attempt()
    assert (ana.status.waiting, ana.status.refused) == (1, 0)


def test_a_server_that_gains_our_additions_takes_the_work_that_waits(plain, connect):
    ana = connect()
    ana.take(1)
    ana.review()
    plain.network.plain = False
    ana.restart()
    ana.sync()
    assert (len(reviews_on(plain)), ana.status.connection.can("amend")) == (1, True)


def test_a_server_that_loses_them_never_takes_an_undo_for_a_skip(server, connect):
    ana = connect()
    ana.take(1)
    flow = ana.review()
    ana.sync()
    flow.undo()
    server.network.once("lost request", "/submit")
    ana.try_sync()
    server.network.plain = True
    ana.sync()
    assert ([each.noun for each in ana.refused], posts(server, "/skip")) == (["Undo"], 0)


@pytest.mark.parametrize(
    "context", [{"odd": [1, {"a": None}], "scores": [1]}, [1], "text", 0, None]
)
def test_a_context_of_any_shape_is_kept_whole(context):
    ids = shapes.target_ids({"id": "i", "target": {"request_id": "r"}}, context)
    target = shapes.target_of("i", ids, context, "trace")
    assert (target.external_id, target.content.read().record) == ("r", context)
    assert '"scores": [1]' not in target.content.read(blind=True).source
