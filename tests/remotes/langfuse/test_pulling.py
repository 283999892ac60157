import base64
import json

import pytest

from tests.support.build import finish
from tests.support.calibrating import PROMPT
from tests.support.langfuse.routes import DATES, Refusal
from tests.support.langfuse.server import HOBBY
from tests.support.remotes import LangfuseSite, comment, contents, drain, pulled_scores
from veri_desktop.domain import spans
from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.conversation import gist_of
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.remotes.http import Unreachable
from veri_desktop.store import cache, cached_items, calibration, comments, scores
from veri_desktop.sync import managing

pytestmark = pytest.mark.langfuse
every_version = pytest.mark.parametrize("version", ["3.150.0", "3.200.0", "4.16.0"])


@pytest.fixture
def taken(server, laptop_of):
    """A laptop that has taken all of a queue of these."""

    def take(ids, kind="TRACE"):
        site = LangfuseSite(server, ids=ids, kind=kind)
        laptop = laptop_of(site)
        laptop.take(len(ids))
        return laptop

    return take


def test_a_queue_has_counts_and_only_the_configs_that_can_be_answered(server, laptop_of):
    site = LangfuseSite(server, 5)
    site.items[0]["status"] = "COMPLETED"
    more = [
        server.config("old", "BOOLEAN", isArchived=True),
        server.config("only", "CATEGORICAL", categories=[{"label": "One", "value": 1}]),
        server.config("cost", "NUMERIC"),
        server.config("why", "TEXT"),
    ]
    server.queues[site.items[0]["queueId"]]["scoreConfigIds"] += [each["id"] for each in more]
    for n in range(120):
        server.config(f"filler-{n}", "BOOLEAN")
    server.configs = dict(reversed(server.configs.items()))
    laptop = laptop_of(site)
    queue = laptop.queue()
    assert [pin.name for pin in queue.pins] == ["tone", "correct", "helpful", "cost", "why"]
    assert queue.pins[3].spec.accepts(-1234.5)
    assert "cannot be asked" in queue.settings.description
    with laptop.database.read() as tx:
        counts = cache.queue(tx, queue.id).counts
    assert (counts.pending, counts.completed) == (4, 1)


@every_version
def test_a_trace_comes_with_its_tree_and_parsed_content(server, taken):
    chat = [{"role": "user", "content": "Where is it?"}]
    server.default_window = True
    laptop = taken([server.trace(1, input=json.dumps(chat), output='{"order": 9007199254740993}')])
    (target,) = contents(laptop)
    assert (target.read().input, target.read().output) == (chat, {"order": 9007199254740993})
    assert [(s.name, s.depth) for s in spans.outline(target.content)] == [
        ("agent", 0),
        ("model", 1),
    ]
    assert all(
        "fromTimestamp" in e.query for e in server.requests("GET", "/traces") if "filter" in e.query
    )


@every_version
def test_a_trace_can_have_several_roots_or_none(server, taken):
    server.observe("orphan", 1, parent="never-arrived")
    server.observe("twins", 2)
    server.observe("twins", 3)
    orphan, twins = contents(taken(["orphan", "twins"]))
    assert orphan.read().input == "question 1"
    assert len(spans.outline(twins.content)) == 2


@every_version
def test_an_observation_is_scored_with_its_trace(server, taken):
    trace_id, own = server.trace(1), server.observations[-1]
    server.judge("helpful", 2, traceId=trace_id, observationId=own["id"])
    server.judge("other", 1, traceId=trace_id)
    laptop = taken([own["id"]], "OBSERVATION")
    (target,) = contents(laptop)
    assert (target.kind, target.read().input) == ("span", "prompt 1")
    assert list(pulled_scores(laptop, target)) == ["helpful"]
    laptop.review(correction="Better", dataset="golden")
    drain(laptop)
    ours = [score for score in server.scores if score["source"] == "ANNOTATION"]
    assert [(s["traceId"], s["observationId"]) for s in ours] == [(trace_id, own["id"])] * 4
    (item,) = server.dataset_items.values()
    assert (item["sourceTraceId"], item["sourceObservationId"]) == (trace_id, own["id"])


@every_version
def test_a_session_is_a_thread_in_order_and_its_correction_is_not_dropped(server, taken):
    name = "chat/1 ?#世界"
    for number in (2, 1, 3):
        server.trace(number, sessionId=name)
    server.judge("resolved", 1, "BOOLEAN", sessionId=name)
    laptop = taken([name], "SESSION")
    (target,) = contents(laptop)
    parts = target.read()
    asked = [turn["content"] for turn in parts.input if turn["role"] == "user"]
    assert (target.kind, asked) == ("thread", ["question 1", "question 2", "question 3"])
    assert gist_of([parts.output]) == "answer 3"
    assert pulled_scores(laptop, target)["resolved"].answer is True
    laptop.review(correction="Better")
    drain(laptop)
    ours = [score for score in server.scores if score["source"] == "ANNOTATION"]
    assert [(s["sessionId"], s.get("traceId")) for s in ours] == [(name, None)] * 3
    assert [s.get("comment") for s in ours] == ["Corrected output:\nBetter", None, None]
    assert laptop.status.unsent == 0


@every_version
def test_others_scores_come_as_scores_and_not_in_the_text(server, taken):
    trace_id = server.trace(1)
    root = server.observations[0]["id"]
    server.judge("tone", "Bad", "CATEGORICAL", traceId=trace_id, comment="It is curt")
    server.judge("toxicity", 0, traceId=trace_id, observationId=root)
    server.judge("latency", 1500, source="API", traceId=trace_id)
    server.judge("correct", 0, "BOOLEAN", "ANNOTATION", traceId=trace_id, authorUserId="u1")
    server.judge("output", "Say sorry", "CORRECTION", "ANNOTATION", traceId=trace_id)
    laptop = taken([trace_id])
    (target,) = contents(laptop)
    found = pulled_scores(laptop, target)
    assert {name: (score.answer, score.source) for name, score in found.items()} == {
        "tone": ("Bad", "judge"),
        "toxicity": (0, "judge"),
        "latency": (1500, "api"),
        "correct": (False, "human"),
        "corrected output": ("Say sorry", "human"),
    }
    assert (found["tone"].config, found["tone"].reasoning) == (laptop.queue().pins[0], "It is curt")
    assert "curt" not in target.read(blind=True).source


def test_ones_own_review_is_not_pulled_back_as_a_second_persons(server, laptop_of):
    site = LangfuseSite(server, 1)
    server.queue(site.ids, configs=list(server.configs.values()), name="again")
    laptop, colleague = laptop_of(site), laptop_of(site)
    laptop.take(1)
    laptop.review()
    drain(laptop)
    for each in (laptop, colleague):
        each.take(1, name="again")
    mine = pulled_scores(laptop, contents(laptop, "again")[0])["tone"]
    theirs = pulled_scores(colleague, contents(colleague, "again")[0])["tone"]
    assert (mine.author, theirs.author_name) == (laptop.me.id, laptop.me.name)
    with laptop.database.read() as tx:
        assert len(scores.on_target(tx, mine.target_id)) == 3


@every_version
@pytest.mark.parametrize("seen", [True, False])
def test_a_colleague_learns_whether_an_answer_was_blind(server, laptop_of, seen):
    site = LangfuseSite(server, 1)
    server.queue(site.ids, configs=list(server.configs.values()), name="again")
    laptop, colleague = laptop_of(site), laptop_of(site)
    laptop.take(1)
    finish(laptop.database, laptop.queue(), 1, by=laptop.me.name, verdict_seen=seen)
    drain(laptop)
    colleague.take(1, name="again")
    assert calibration.work_out(colleague.database, "tone").people.not_blind == seen


def test_one_object_twice_is_two_items(server, taken):
    trace_id = server.trace(1)
    laptop = taken([trace_id, trace_id])
    laptop.review(laptop.review())
    drain(laptop)
    assert [item["status"] for (items,) in [server.items.values()] for item in items] == [
        "COMPLETED"
    ] * 2
    assert len(server.scores) == 6


@pytest.mark.parametrize("change", ["completed", "removed", "added"])
def test_paging_misses_nothing_while_the_queue_changes(server, laptop_of, change):
    site = LangfuseSite(server, 250)
    laptop, first = laptop_of(site), site.items[:30]

    def meanwhile(method, path, query):
        if query.get("page") == "2" and first:
            assert "status" not in query
            for item in first:
                if change == "completed":
                    item["status"] = "COMPLETED"
                elif change == "removed":
                    site.items.remove(item)
                else:
                    site.items.insert(0, item | {"id": f"new-{item['id']}"})
            first.clear()

    server.before = meanwhile
    laptop.take(400)
    taken = [target.external_id for target in contents(laptop)]
    assert (set(taken), len(taken)) == (set(site.ids), 280 if change == "added" else 250)


def test_finished_pages_are_not_read_again_and_nothing_is_left_behind(server, laptop_of):
    site = LangfuseSite(server, ids=[server.trace(1)] * 1000)
    for item in site.items[:150] + site.items[151:900]:
        item["status"] = "COMPLETED"
    laptop = laptop_of(site)
    laptop.take(5)
    with laptop.database.write() as tx:
        cached_items.give_back(tx, laptop.queue().id, offline_too=True)
    server.exchanges.clear()
    laptop.take(5)
    assert len(server.requests("GET", "/annotation-queues/{queueId}/items")) == 2
    assert laptop.take(200).granted == 96


@every_version
def test_a_deleted_trace_is_an_item_that_says_so(server, taken):
    gone, kept = contents(taken(["deleted", server.trace(1)]))
    assert (gone.content, kept.read().input) == (None, "question 1")


@pytest.mark.parametrize(
    ("version", "then"), [("3.150.0", (4, 16)), ("3.200.0", (4, 16)), ("4.16.0", (3, 200))]
)
def test_a_missing_route_is_not_a_deleted_trace(server, laptop_of, then):
    laptop = laptop_of(LangfuseSite(server, 3))
    laptop.take(1)
    laptop.take(1)
    assert (
        len([e for e in server.requests("GET", "/v2/observations") if "filter" not in e.query]) == 1
    )
    server.version = then
    with pytest.raises(Unreachable, match="have changed"):
        laptop.take(1)
    laptop.take(1)
    assert [target.read().input for target in contents(laptop)] == [
        f"question {n}" for n in (1, 2, 3)
    ]


def test_a_server_with_no_content_routes_deletes_nothing(server, laptop_of):
    laptop = laptop_of(LangfuseSite(server, 1))

    def hidden(method, path, query):
        if "observations" in path:
            raise Refusal(404, "Not found")

    server.before = hidden
    with pytest.raises(Unreachable, match="no route"):
        laptop.take(1)
    assert contents(laptop) == []


def test_cursors_are_followed_across_empty_pages(server, taken):
    server.empty_pages, trace_id = True, server.trace(1)
    server.judge("toxicity", 0.5, traceId=trace_id)
    laptop = taken([trace_id])
    assert pulled_scores(laptop, contents(laptop)[0])["toxicity"].answer == 0.5


def test_long_metadata_comes_whole(server, taken):
    (target,) = contents(taken([server.trace(1, metadata={"policy": "x" * 900, "tier": "gold"})]))
    assert "x" * 900 in target.content.source


@pytest.mark.parametrize("limit", [{"heaviest": 10}, {"largest_reply": 6000}])
def test_batches_shrink_when_they_are_too_much(server, taken, limit):
    vars(server).update(limit)
    laptop = taken([server.trace(n) for n in range(40)])
    assert [t.read().input for t in contents(laptop)] == [f"question {n}" for n in range(40)]
    assert any(e.status in (413, 422) for e in server.exchanges)


def test_pictures_are_downloaded_at_once_and_without_the_key(server, taken):
    server.media = {"cat": b"\x89PNG cat", "huge": b"x" * 10_000_001}
    token = "@@@langfuseMedia:type=image/png|id={}|source=base64_data_uri@@@".format
    blocks = [
        {"type": "image_url", "image_url": {"url": token(n)}} for n in ("cat", "gone", "huge")
    ]
    blocks.append({"type": "image", "source": {"type": "base64", "data": token("cat")}})
    (target,) = contents(
        taken([server.trace(1, input=json.dumps([{"role": "user", "content": blocks}]))])
    )
    *linked, bare = target.read().input[0]["content"]
    data = base64.b64encode(server.media["cat"]).decode()
    urls = [block["image_url"]["url"] for block in linked]
    assert urls == [f"data:image/png;base64,{data}", token("gone"), token("huge")]
    assert bare["source"]["data"] == data


def test_a_thousand_items_fit_the_smallest_plans_minute(server, laptop_of):
    site = LangfuseSite(server, 1000)
    for trace_id in site.ids:
        server.judge("toxicity", 0.1, traceId=trace_id)
    laptop = laptop_of(site)
    server.limits, server.exchanges = HOBBY, []
    server.used.clear()
    assert laptop.take(1000).granted == 1000
    assert (laptop.waited, len(server.exchanges) <= 50) == (0, True)


@pytest.mark.parametrize("plain", [False, True])
def test_a_rate_limit_is_waited_out_and_the_download_goes_on(server, laptop_of, plain):
    laptop, waits = laptop_of(LangfuseSite(server, 300)), []
    server.limits, server.plain_429 = {"general": 3}, plain
    laptop.link.remote.http.pause = lambda s: s and (waits.append(s), server.used.clear())
    assert laptop.take(300).granted == 300
    assert set(waits) == {42}


def test_an_item_that_someone_else_finishes_leaves_this_computer(server, laptop_of):
    site = LangfuseSite(server, 4)
    laptop = laptop_of(site)
    laptop.take(4)
    site.items[1]["status"] = "COMPLETED"
    del site.items[2]
    laptop.clock.advance(minutes=11)
    laptop.sync()
    assert [target.external_id for target in contents(laptop)] == [site.ids[0], site.ids[3]]


def test_checking_on_items_costs_the_same_in_a_long_queue(server, laptop_of):
    site = LangfuseSite(server, ids=[server.trace(1)] * 50_000)
    laptop = laptop_of(site)
    laptop.take(200)
    site.items[150]["status"] = "COMPLETED"
    site.items[:0] = [site.items[0] | {"id": f"new-{n}"} for n in range(1234)]
    server.exchanges.clear()
    laptop.clock.advance(minutes=11)
    laptop.sync()
    assert (len(contents(laptop)), len(server.exchanges) < 12) == (199, True)


def said_on(laptop):
    first = contents(laptop)[0]
    with laptop.database.read() as tx:
        return sorted((c.author.name, c.body) for c in comments.on_target(tx, first.id))


@pytest.mark.parametrize(("elsewhere", "requests"), [(0, 1), (150, 2), (1000, 4)])
def test_comments_come_whole_and_once_by_the_fewer_requests(server, laptop_of, elsewhere, requests):
    site = LangfuseSite(server, 3)
    ana, long = laptop_of(site), "é" * 6000
    ana.take(1)
    comment(ana, contents(ana)[0], long)
    drain(ana)
    theirs = DATES | {"projectId": "p", "objectType": "TRACE", "authorUserId": "u1"}
    server.comments.reverse()
    for number, key in enumerate(["another"] * elsewhere + site.ids[:1]):
        server.comments.append(theirs | {"id": str(number), "objectId": key, "content": "Hm"})
    with ana.database.write() as tx:
        cached_items.give_back(tx, ana.queue().id, offline_too=True)
    for laptop in (ana, laptop_of(site)):
        server.exchanges.clear()
        laptop.take(3)
        assert said_on(laptop) == sorted([("Langfuse user u1", "Hm"), (ana.me.name, long)])
        assert len(server.requests("GET", "/comments")) == requests


def test_its_judges_are_calibrated_and_a_prompt_written_here_stays_here(server, laptop_of):
    site = LangfuseSite(server, 4)
    for trace_id, label in zip(site.ids, ("Good", "Good", "Good", "Bad"), strict=True):
        server.judge("tone", label, "CATEGORICAL", traceId=trace_id)
    laptop = laptop_of(site)
    laptop.take(4)
    laptop.review(), laptop.review()
    tone = laptop.queue().pins[0]
    judge = with_prompt(tone.spec, PROMPT, {})
    assert managing.save_judge(laptop.database, tone.id, judge, {}).pin == "tone@2"
    drain(laptop)
    laptop.review(), laptop.review()
    drain(laptop)
    assert [site.scores(place)[1:] for place in range(4)] == [["Good", 1, 4]] * 4
    figures = calibration.work_out(laptop.database, "tone").figures
    assert (figures.agree, figures.n, laptop.queue().pins[0].pin) == (3, 4, "tone@2")

    next(c for c in server.configs.values() if c["name"] == "tone")["description"] = "Is it kind?"
    laptop.sync()
    now = laptop.queue().pins[0]
    assert (now.version, now.spec.description, prompt_of(now.spec)) == (3, "Is it kind?", PROMPT)
