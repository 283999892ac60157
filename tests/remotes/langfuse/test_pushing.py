import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from tests.support.build import finish
from tests.support.langfuse.routes import Refusal
from tests.support.remotes import LangfuseSite, comment, contents, drain, listening, losing_replies
from veri_desktop.remotes.http import Unreachable
from veri_desktop.remotes.langfuse import comments, reviewing
from veri_desktop.store import attention

pytestmark = pytest.mark.langfuse
both_routes = pytest.mark.parametrize("version", ["4.16.0", "4.59.0"])


@pytest.fixture
def site(server):
    return LangfuseSite(server, 3)


@pytest.fixture
def laptop(site, laptop_of):
    laptop = laptop_of(site)
    laptop.take(3)
    return laptop


@pytest.fixture
def later(monkeypatch, laptop):
    def advance(seconds):
        laptop.clock.advance(seconds=seconds)
        clock = type(
            "Clock", (), {"time": lambda: time.time() + laptop.clock.offset.total_seconds()}
        )
        for module in (comments, reviewing):
            monkeypatch.setattr(module, "time", clock)

    return advance


def sends(server):
    return server.requests("POST", "/ingestion") + server.requests("POST", "/scores")


def config(server, name):
    return next(each for each in server.configs.values() if each["name"] == name)


def retry(laptop):
    with laptop.database.write() as tx:
        attention.retry(tx)
    drain(laptop)


@both_routes
def test_scores_are_annotations_that_name_their_reviewer(server, site, laptop, version):
    laptop.review(answers=("Bad", False, 0), note="Curt", correction="Sorry")
    drain(laptop)
    assert [(s["name"], s["dataType"], s["value"], s.get("comment")) for s in server.scores] == [
        ("tone", "CATEGORICAL", "Bad", "Curt"),
        ("correct", "BOOLEAN", 0, None),
        ("helpful", "NUMERIC", 0, None),
        ("output", "CORRECTION", "Sorry", None),
    ]
    assert {
        (s["source"], s["queueId"], s["environment"], s["metadata"]["reviewer"])
        for s in server.scores
    } == {("ANNOTATION", site.items[0]["queueId"], "production", laptop.me.name)}
    assert [e.template for e in sends(server)] == [
        "/scores" if version == "4.59.0" else "/ingestion"
    ]


@pytest.mark.parametrize("version", ["3.130.0"])
def test_a_server_with_no_corrections_gets_one_as_a_remark(server, laptop):
    laptop.review(note="Curt", correction="Sorry")
    drain(laptop)
    assert server.scores[0]["comment"] == "Curt\n\nCorrected output:\nSorry"
    assert laptop.status.unsent == 0


@both_routes
def test_an_item_is_completed_only_once_its_scores_are_seen(server, site, laptop):
    server.stalled = True
    laptop.review()
    drain(laptop)
    assert (laptop.status.unconfirmed, site.items[0]["status"], len(sends(server))) == (
        1,
        "PENDING",
        1,
    )
    server.stalled = False
    laptop.sync()
    assert (laptop.status.unsent, site.items[0]["status"]) == (0, "COMPLETED")


@both_routes
def test_a_retry_on_a_later_day_is_the_same_score(server, site, laptop, later):
    server.stalled = True
    laptop.review()
    with losing_replies(laptop):
        laptop.try_sync()
    later(2 * 86400)
    laptop.restart()
    laptop.sync()
    server.stalled = False
    drain(laptop)
    assert (len(sends(server)), site.scores(0), laptop.status.unsent) == (2, ["Good", 1, 4], 0)


def test_a_scores_identity_is_on_disk_before_it_leaves(server, site, laptop, later):
    server.stalled = True
    laptop.review()

    def power_cut(response):
        if response.request.method == "POST":
            raise KeyboardInterrupt

    with listening(laptop, power_cut), suppress(KeyboardInterrupt):
        laptop.sync()
    laptop.restart()
    server.stalled = False
    later(86400)
    drain(laptop)
    assert (len(sends(server)), site.scores(0)) == (1, ["Good", 1, 4])


def test_a_rename_between_tries_makes_no_second_score(server, site, laptop):
    server.stalled = True
    laptop.review()
    with losing_replies(laptop):
        laptop.try_sync()
    config(server, "tone")["name"] = "manner"
    drain(laptop)
    assert len(sends(server)) == 1
    server.stalled = False
    drain(laptop)
    assert (site.scores(0), laptop.status.unsent) == (["Good", 1, 4], 0)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("tone", {"isArchived": True}, "no longer in use"),
        ("tone", {"categories": [{"label": n, "value": 0} for n in ("No", "OK")]}, "one of No, OK"),
        ("helpful", {"maxValue": 3}, "from 0 to 3"),
        ("correct", {"dataType": "TEXT"}, "some text"),
    ],
)
def test_what_would_be_dropped_is_never_sent(server, site, laptop, name, change, words):
    laptop.review()
    config(server, name).update(change)
    drain(laptop)
    (refused,) = laptop.refused
    assert (refused.cause, sends(server), site.items[0]["status"]) == ("rubric", [], "PENDING")
    assert words in refused.detail


def test_text_past_the_limit_is_refused_and_text_at_it_is_sent(server, laptop_of):
    site = LangfuseSite(server, 2, configs=[server.config("why", "TEXT")])
    laptop = laptop_of(site)
    laptop.take(2)
    laptop.review(laptop.review(answers=["x" * 501]), answers=["x" * 500])
    drain(laptop)
    assert ([r.detail for r in laptop.refused], site.scores(1)) == (
        ["“why” takes at most 500 characters."],
        ["x" * 500],
    )


def test_a_score_dropped_after_it_was_accepted_is_noticed(server, site, laptop):
    server.stalled = True
    laptop.review()
    laptop.sync()
    config(server, "tone")["isArchived"], server.stalled = True, False
    drain(laptop)
    assert ([r.cause for r in laptop.refused], site.items[0]["status"]) == (["rubric"], "PENDING")
    config(server, "tone")["isArchived"] = False
    retry(laptop)
    assert (len(site.scores(0)), laptop.status.unsent) == (3, 0)


def test_a_score_that_never_shows_goes_to_needs_attention(server, site, laptop, later):
    laptop.review()
    laptop.sync()
    server.queued.clear(), server.stored.clear()
    later(600)
    laptop.sync()
    assert laptop.status.unconfirmed == 1
    later(600)
    laptop.sync()
    assert ([r.cause for r in laptop.refused], len(sends(server))) == (["unsure"], 1)
    retry(laptop)
    assert (site.scores(0), laptop.status.unsent) == (["Good", 1, 4], 0)


@pytest.mark.parametrize(("version", "cause"), [("4.16.0", "other"), ("4.59.0", "unsure")])
def test_a_score_turned_down_in_a_batch_holds_up_no_other(server, site, laptop, later, cause):
    server.bad_value = "Bad"
    laptop.review(laptop.review(answers=("Bad", True, 4)))
    drain(laptop)
    assert len(site.scores(1)) == 3
    later(1000)
    drain(laptop)
    assert ([r.cause for r in laptop.refused], site.items[0]["status"]) == ([cause], "PENDING")


def test_an_item_finished_by_another_after_an_undo_is_noticed(server, site, laptop):
    flow = laptop.review()
    drain(laptop)
    flow.undo()
    drain(laptop)
    site.items[0]["status"] = "COMPLETED"
    laptop.review(flow)
    drain(laptop)
    assert ([r.cause for r in laptop.refused], server.scores) == (["finished"], [])


def test_a_colleagues_edit_or_deletion_is_never_undone(server, site, laptop):
    flow = laptop.review()
    with losing_replies(laptop):
        laptop.try_sync()
    server.scores[0]["value"] = "Bad"
    drain(laptop)
    assert (site.scores(0), len(sends(server))) == (["Bad", 1, 4], 1)
    server.delete_score({}, None, server.scores[1]["id"])
    amend(laptop, flow, ("Good", True, 5))
    drain(laptop)
    assert (site.scores(0), laptop.refused) == (["Bad", 5], [])
    amend(laptop, flow, ("Average", True, 5))
    drain(laptop)
    assert (site.scores(0), "has edited" in laptop.refused[0].detail) == (["Bad", 5], True)


def amend(laptop, flow, answers):
    finish(laptop.database, flow.queue, 1, answers, by=laptop.me.name)


@both_routes
def test_an_amendment_replaces_its_scores_even_across_midnight(server, site, laptop, later):
    now = datetime.now(UTC)
    later((now.replace(hour=23, minute=59, second=58) - now).total_seconds())
    flow = laptop.review(correction="Sorry", dataset="golden")
    drain(laptop)
    completed_at = site.items[0]["completedAt"]
    later(3600)
    amend(laptop, flow, ("Bad", True, 4))
    drain(laptop)
    assert [score["value"] for score in server.scores] == ["Bad", 1, 4]
    assert (site.items[0]["completedAt"], server.dataset_items) == (completed_at, {})
    assert laptop.status.unsent == 0


def test_a_lost_reply_does_not_complete_an_item_twice(server, laptop):
    laptop.review()
    laptop.sync()
    with losing_replies(laptop):
        laptop.try_sync()
    drain(laptop)
    assert len(server.requests("PATCH", "/annotation-queues/{queueId}/items/{itemId}")) == 1
    assert laptop.status.unsent == 0


def test_an_item_that_was_finished_or_removed_gets_no_scores(server, site, laptop):
    laptop.review(laptop.review())
    site.items[0]["status"] = "COMPLETED"
    del site.items[1]
    drain(laptop)
    assert ([r.cause for r in laptop.refused], server.scores) == (["finished", "gone"], [])


def test_a_skip_stays_here(server, site, laptop):
    laptop.flow().skip()
    drain(laptop)
    assert [e for e in server.exchanges if e.method != "GET"] == []
    assert (laptop.take(3).granted, laptop.status.unsent) == (0, 0)


@both_routes
def test_large_work_is_split_to_fit_a_request(server, site, laptop):
    flow = laptop.review(correction="世" * 200_000)
    laptop.review(flow, correction="界" * 200_000)
    laptop.review(flow, correction="x" * 1_000_000)
    drain(laptop)
    assert (len(server.scores), len(sends(server))) == (8, 2)
    assert "900 KB" in laptop.refused[0].detail


def test_a_slow_comment_is_waited_for_and_looked_for_on_every_page(server, site, laptop):
    comment(laptop, contents(laptop)[0], "Mine")
    with losing_replies(laptop):
        laptop.try_sync()
    slow = server.comments.pop()
    drain(laptop)
    assert (laptop.status.unconfirmed, server.comments) == (1, [])
    server.comments += [slow | {"id": str(n), "content": "Another"} for n in range(150)] + [slow]
    drain(laptop)
    assert (laptop.status.unsent, len(server.requests("POST", "/comments"))) == (0, 1)
    assert slow["content"].startswith(f"Mine\n\n— {laptop.me.name} [")


def test_a_comment_that_never_arrived_is_sent_again_after_a_wait(server, laptop, later):
    comment(laptop, contents(laptop)[0], "Mine")
    with losing_replies(laptop):
        laptop.try_sync()
    server.comments.clear()
    later(61)
    drain(laptop)
    assert (laptop.status.unsent, len(server.comments)) == (0, 1)


def test_a_comment_turned_away_by_a_rate_limit_needs_no_wait(server, laptop, later):
    comment(laptop, contents(laptop)[0], "Mine")
    server.limits = {"general": 0}
    with pytest.raises(Unreachable, match="slow down"):
        laptop.sync()
    server.limits = {}
    later(43)
    laptop.sync()
    assert (laptop.status.unsent, len(server.comments)) == (0, 1)


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_a_long_comment_arrives_whole_in_parts(server, laptop, letter):
    comment(laptop, contents(laptop)[0], letter * 12_000)
    with losing_replies(laptop):
        laptop.try_sync()
    drain(laptop)
    assert "".join(c["content"].partition("\n")[0] for c in server.comments) == letter * 12_000


def test_a_comment_on_a_deleted_trace_is_kept(site, laptop):
    comment(laptop, contents(laptop)[0], "Mine")
    site.delete(0)
    drain(laptop)
    assert [(r.cause, r.body) for r in laptop.refused] == [("gone", "Mine")]


@pytest.mark.parametrize(("conflicts", "causes"), [(1, []), (99, ["dataset"])])
def test_a_dataset_is_made_and_a_passing_conflict_is_retried(
    server, site, laptop, conflicts, causes
):
    server.busy_writes = conflicts
    laptop.review(dataset="golden")
    drain(laptop)
    assert ([r.cause for r in laptop.refused], len(site.rows())) == (causes, 1 - len(causes))
    assert (list(server.datasets), len(site.scores(0))) == (["golden"], 3)


def test_a_row_that_breaks_the_schema_is_kept_and_its_review_arrives(server, site, laptop):
    server.create_dataset({}, {"name": "golden", "inputSchema": {"type": "object"}})
    laptop.review(dataset="golden")
    drain(laptop)
    (refused,) = laptop.refused
    assert (
        refused.detail == "The review itself arrived. The input does not match the dataset's schema"
    )
    assert len(site.scores(0)) == 3


def test_a_row_moved_to_another_dataset_gets_another_id(server, laptop):
    flow = laptop.review(dataset="golden")
    drain(laptop)
    finish(laptop.database, flow.queue, 1, by=laptop.me.name, dataset="silver")
    drain(laptop)
    assert [item["datasetName"] for item in server.dataset_items.values()] == ["silver"]
    assert len({e.body["id"] for e in server.requests("POST", "/dataset-items")}) == 2


def test_the_days_limit_on_deleting_holds_up_only_the_undo(server, site, laptop):
    flow = laptop.review()
    drain(laptop)
    finish(laptop.database, flow.queue, 1, by=laptop.me.name, outcome="retracted")
    finish(laptop.database, flow.queue, 2, by=laptop.me.name)

    def spent(method, path, query):
        if method == "DELETE":
            raise Refusal(429, "Rate limit exceeded")

    server.before = spent
    drain(laptop)
    assert (laptop.status.unconfirmed, len(site.scores(1))) == (1, 3)
    server.before = lambda *_: None
    drain(laptop)
    assert (laptop.status.unsent, site.scores(0)) == (0, [])
