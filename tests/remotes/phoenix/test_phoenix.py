import re
import secrets
import sys
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from tests.support.build import finish
from tests.support.phoenix import phoenix_server, span, trace
from tests.support.remotes import (
    PhoenixSite,
    comment,
    contents,
    drain,
    listening,
    losing_replies,
    pulled_scores,
)
from veri_desktop.domain import spans
from veri_desktop.domain.errors import Invalid
from veri_desktop.remotes.http import SignedOut, Unreachable
from veri_desktop.store import cache, calibration, comments, queues, reviewers, scores
from veri_desktop.sync import connecting

pytestmark = pytest.mark.phoenix
ANSWERS = PhoenixSite.answers


@pytest.fixture
def site(phoenix):
    return PhoenixSite(phoenix, 3)


@pytest.fixture
def laptop(site, laptop_of):
    laptop = laptop_of(site)
    laptop.take(3)
    return laptop


def altering(laptop, change):
    """Plays another version of the server. `change` edits a request, or answers it."""
    client = laptop.link.remote.http.client
    real = client._transport
    client._transport = httpx.MockTransport(
        lambda asked: change(asked) or real.handle_request(asked)
    )
    client._transport.close = real.close


def inputs(laptop, name="refunds"):
    return [target.read().input for target in contents(laptop, name)]


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_the_test_server_listens_only_on_loopback(phoenix):
    process = Path(f"/proc/{phoenix.process.pid}")
    sockets = {each.resolve().name for each in (process / "fd").iterdir()}
    tables = "".join(table.read_text() for table in process.glob("net/tcp*"))
    rows = [line.split() for line in tables.splitlines()]
    listening_at = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert len(listening_at) == 2
    assert all(re.fullmatch(r"(0{16}FFFF0000)?0100007F:\w+", each) for each in listening_at)


def test_phoenixs_own_client_reads_what_we_sent(phoenix, laptop_of):
    name = secrets.token_hex(4)
    made = trace(1, **{"session.id": name})
    site, ids = PhoenixSite(phoenix, spans=made), made[1]["context"]
    laptop = laptop_of(site, target_type="span", filter="span_kind:LLM")
    site.define(laptop, "traces")
    site.define(laptop, "sessions", target_type="thread")
    for queue in ("refunds", "traces", "sessions"):
        laptop.take(1, name=queue)
        draft = {"note": f"On {queue}", "correction": "Sorry", "dataset": site.dataset}
        laptop.review(laptop.flow(queue), ("Average", "Because", 0), **draft)
    drain(laptop)
    read = phoenix.with_its_own_client(
        f"""[
        client.spans.get_span_annotations(span_ids=[{ids["span_id"]!r}],
            project_identifier={site.project!r}, exclude_annotation_names=["none"]),
        client.datasets.get_dataset(dataset={site.dataset!r}).examples]"""
    )
    me = phoenix.call("GET", "/v1/user", by="ana")["id"]
    for queue, found in {
        "refunds": read[0],
        "traces": site.on(ids["trace_id"]),
        "sessions": site.on(name, "session"),
    }.items():
        assert {
            a["name"]: {k: v for k, v in a["result"].items() if v is not None} for a in found
        } == {
            site.names[0]: {"label": "Average", "score": 1},
            site.names[1]: {"explanation": "Because"},
            site.names[2]: {"score": 0},
            "corrected_output": {"explanation": "Sorry"},
            "note": {"explanation": f"On {queue}"},
        }
        assert {(a["annotator_kind"], a["user_id"]) for a in found} == {("HUMAN", me)}
    assert [example["output"] for example in read[1]] == [{"output": "Sorry"}] * 3


def test_a_viewer_is_told_before_any_review(phoenix, workspace):
    login = connecting.Login("phoenix", phoenix.url, {"key": phoenix.key("vi", "VIEWER")})
    with pytest.raises(SignedOut, match="viewer"):
        connecting.connect(workspace, login)


def test_an_old_server_is_named_or_trusted_with_less(laptop):
    version = "14.9.0"
    altering(
        laptop, lambda r: httpx.Response(200, text=version) if "version" in r.url.path else None
    )
    with pytest.raises(Unreachable, match=r"Phoenix 14\.9\.0"):
        laptop.link.greet()
    version = "17.0.0"
    laptop.link.greet()
    assert not laptop.link.connection.can("amend")


def test_a_filter_chooses_the_items(phoenix, laptop_of):
    made = [trace(1), trace(2, status="ERROR"), trace(3, **{"metadata.tier": "gold plus"})]
    site = PhoenixSite(phoenix, spans=[each for both in made for each in both])
    laptop = laptop_of(site, filter="error_count > 0")
    site.define(laptop, "gold", 'metadata.tier:"gold plus" parent_id:null', target_type="span")
    for name in ("refunds", "gold"):
        laptop.take(9, name=name)
    assert (inputs(laptop), inputs(laptop, "gold")) == (["question 2"], ["question 3"])
    assert len(spans.outline(contents(laptop)[0].content)) == 2


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("trace", "error_count >"),
        ("span", "error_count > 0"),
        ("span", "span_kind:NOPE"),
        ("span", 'name:"a'),
    ],
)
def test_a_bad_filter_is_refused_and_never_ignored(site, laptop, kind, text):
    with pytest.raises(Invalid, match="Filter: "):
        site.define(laptop, "bad", text, target_type=kind)


def test_a_server_that_would_ignore_the_filter_is_caught(laptop):
    def ignore(request):
        request.url = request.url.copy_remove_param("filter")

    altering(laptop, ignore)
    (queue,) = laptop.link.remote.queues([there(laptop)])
    with pytest.raises(Invalid, match="too old to filter"):
        laptop.link.remote.save_queue(
            replace(queue, definition=queue.definition | {"filter": "error_count > 0"})
        )


def there(laptop):
    return cache.queue_for_remote(laptop.database, laptop.queue().id)


def test_spans_of_other_traces_are_never_taken_for_an_items_own(site, laptop_of):
    def ignore(request):
        request.url = request.url.copy_remove_param("trace_id")

    laptop = laptop_of(site)
    altering(laptop, ignore)
    with pytest.raises(Unreachable, match="could not be understood"):
        laptop.take(1)
    assert contents(laptop) == []


def test_a_project_goes_by_its_id_and_can_be_chosen_by_name(phoenix, laptop):
    made = phoenix.call("POST", "/v1/projects", {"name": f"a/b?#{secrets.token_hex(2)}"})
    laptop.link.greet()
    wanted = replace(there(laptop), definition={"project": made["name"]})
    assert laptop.link.remote.save_queue(wanted).definition["project"] == made["id"]


def test_a_trace_whose_root_never_arrived_and_a_long_output(phoenix, laptop_of):
    orphan = span(secrets.token_hex(16), 1, "ab" * 8, **{"output.value": "x" * 50_000})
    laptop = laptop_of(PhoenixSite(phoenix, spans=[orphan]))
    laptop.take(1)
    assert contents(laptop)[0].read().output == "x" * 50_000


def test_a_session_is_its_traces_in_order(phoenix, laptop_of):
    name = f"chat/1 ?#世界 {secrets.token_hex(2)}"
    made = [each for n in (2, 1, 3) for each in trace(n, **{"session.id": name})]
    laptop = laptop_of(PhoenixSite(phoenix, spans=made), target_type="thread")
    laptop.take(5)
    (turns,) = inputs(laptop)
    assert [t["content"] for t in turns if t["role"] == "user"] == [
        f"question {n}" for n in (1, 2, 3)
    ]


def test_every_annotation_is_pulled_past_the_default_of_ten(phoenix, site, laptop_of):
    first, root = site.ids[:1], site.spans[0]["context"]["span_id"]
    for n in range(12):
        phoenix.annotate("trace", first, f"check-{n}", annotator="CODE", score=n)
    phoenix.annotate(
        "span", [root], site.names[0], annotator="LLM", label="Bad", explanation="Curt"
    )
    phoenix.annotate("trace", first, site.names[2], by="ben", score=0)
    phoenix.annotate("trace", site.ids[1:2], site.names[0], by="ben", label="Not a label")
    phoenix.call("POST", "/v1/trace_notes", {"data": {"trace_id": first[0], "note": "Seen"}}, "ben")
    laptop = laptop_of(site)
    laptop.take(2)
    target, other = contents(laptop)
    found = pulled_scores(laptop, target)
    judged, human = found[site.names[0]], found[site.names[2]]
    assert (len(found), judged.config) == (14, laptop.queue().pins[0])
    assert (judged.answer, judged.source, judged.reasoning) == ("Bad", "judge", "Curt")
    assert (human.answer, human.source) == (0, "human")
    assert [score.answer for score in pulled_scores(laptop, other).values()] == ["Not a label"]
    with laptop.database.read() as tx:
        assert [each.body for each in comments.on_target(tx, target.id)] == ["Seen"]


def test_done_is_read_from_annotations(site, laptop, laptop_of):
    ben = laptop_of(site, by="ben")
    ben.take(2)
    ben.review(ben.review(answers=ANSWERS, note="Too curt"), ANSWERS)
    drain(ben)
    laptop.clock.advance(minutes=11)
    laptop.sync()
    assert inputs(laptop) == ["question 3"]
    assert laptop_of(site).take(9).granted == 1
    assert laptop_of(site, by="ben", reviews_per_item=2).take(9).granted == 1
    second = laptop_of(site, reviews_per_item=2)
    assert second.take(9).granted == 3
    with second.database.read() as tx:  # A review's note would give its verdict away.
        assert comments.on_target(tx, contents(second)[0].id) == []
        assert "Too curt" in [s.answer for s in scores.on_target(tx, contents(second)[0].id)]


@pytest.mark.parametrize("seen", [True, False])
def test_a_colleague_learns_whether_an_answer_was_blind(site, laptop, laptop_of, seen):
    finish(laptop.database, laptop.queue(), 1, ANSWERS, laptop.me.name, verdict_seen=seen)
    drain(laptop)
    ben = laptop_of(site, by="ben", reviews_per_item=2)
    ben.take(1)
    assert calibration.work_out(ben.database, site.names[0]).people.not_blind == seen


def test_nobodys_work_is_overwritten_or_deleted(phoenix, site, laptop, laptop_of):
    ben = laptop_of(site, by="ben")
    ben.take(1)
    phoenix.annotate("trace", site.ids[:1], site.names[0], by="cy", label="Average")
    ben.review(answers=("Bad", "No", 1), note="Same words")
    flow = laptop.review(laptop.review(answers=ANSWERS, note="Same words"), ANSWERS)
    for each in (ben, laptop):
        drain(each)
    assert (len(site.scores(0)), site.words(0).count("Same words")) == (7, 2)
    finish(laptop.database, flow.queue, 1, by=laptop.me.name, outcome="retracted")
    drain(laptop)
    assert sorted(map(str, site.scores(0))) == ["1.0", "Average", "Bad", "No"]
    assert (site.words(0).count("Same words"), len(site.scores(1))) == (1, 3)


def test_an_amendment_replaces_and_removes(site, laptop):
    flow = laptop.review(answers=ANSWERS, note="First", correction="Sorry")
    with losing_replies(laptop):
        laptop.try_sync()
    finish(laptop.database, flow.queue, 1, ("Bad", "Why", 1), by=laptop.me.name, note="Second")
    drain(laptop)
    said = {
        a["name"]: a["result"]["label"] or a["result"]["explanation"] for a in site.on(site.ids[0])
    }
    assert said == dict(zip([*site.names, "note"], ["Bad", "Why", None, "Second"], strict=True))


def test_answers_are_checked_here_and_follow_a_rename(phoenix, site, laptop):
    laptop.review(laptop.review(answers=ANSWERS), ("Good", "Because", 1))
    route, config = f"/v1/annotation_configs/{site.configs[2]['id']}", site.configs[2]
    site.names[2] = f"renamed-{config['name']}"
    phoenix.call("PUT", route, config | {"name": site.names[2], "upper_bound": 3})
    drain(laptop)
    assert [(r.cause, "from 0 to 3" in r.detail) for r in laptop.refused] == [("rubric", True)]
    assert (site.scores(0), len(site.scores(1))) == ([], 3)


def test_a_deleted_config_or_project_leaves_the_queue_truthful(phoenix, site, laptop):
    laptop.review(answers=ANSWERS)
    phoenix.call("DELETE", f"/v1/annotation_configs/{site.configs[1]['id']}")
    drain(laptop)
    queue = laptop.queue()
    assert ([r.cause for r in laptop.refused], len(queue.pins)) == (["rubric"], 2)
    phoenix.call("DELETE", f"/v1/projects/{site.project}")
    drain(laptop)
    with laptop.database.read() as tx:
        assert queues.get(tx, queue.id).archived_at


def test_every_write_waits_and_no_dataset_action_deletes(phoenix, site, laptop):
    theirs = {"name": site.dataset, "inputs": [{"q": 1}], "outputs": [{"a": 1}]}
    phoenix.call("POST", "/v1/datasets/upload", theirs, sync="true")
    flow, seen = laptop.review(answers=ANSWERS, dataset=site.dataset), []
    with listening(laptop, lambda response: seen.append(response.request)):
        drain(laptop)
        flow.undo()
        drain(laptop)
        ours = site.examples()[1]
        assert (ours["output"], ours["metadata"]) == ({}, {"withdrawn": True})
        laptop.review(flow, ANSWERS, correction="Sorry", dataset=site.dataset)
        drain(laptop)
    assert [(e["input"], e["output"]) for e in site.examples()] == [
        ({"q": 1}, {"a": 1}),
        ({"input": "question 1"}, {"output": "Sorry"}),
    ]
    writes = [request for request in seen if request.method == "POST"]
    assert {request.url.params.get("sync") for request in writes} == {"true"}


def test_datasets_are_listed_past_the_default_of_ten(phoenix, laptop):
    names = {f"listed-{secrets.token_hex(4)}" for _ in range(11)}
    for name in names:
        phoenix.call("POST", "/v1/datasets/upload", {"name": name, "inputs": [{}]}, sync="true")
    assert names <= set(laptop.link.remote.datasets())


def test_a_note_is_written_once_even_where_its_identifier_is_ignored(site, laptop):
    def without_identifier(request):
        if request.url.path.endswith("_notes"):
            body = re.sub(rb', "identifier": "[^"]*"', b"", request.content)
            request.stream, request.headers["content-length"] = (
                httpx.ByteStream(body),
                str(len(body)),
            )

    altering(laptop, without_identifier)
    comment(laptop, contents(laptop)[0], "  Mine \n")
    laptop.review(answers=ANSWERS, note=" ")
    with losing_replies(laptop):
        for _ in range(4):
            laptop.try_sync()
    (note,) = (a for a in site.on(site.ids[0]) if a["name"] == "note")
    assert (note["identifier"].startswith("veri"), laptop.status.unsent) == (False, 0)


def test_a_full_disk_keeps_the_work_waiting(site, laptop):
    full = True
    altering(laptop, lambda r: httpx.Response(507) if full and r.method == "POST" else None)
    laptop.review(answers=ANSWERS)
    laptop.try_sync()
    assert (laptop.status.waiting, laptop.refused) == (1, [])
    full = False
    laptop.sync()
    assert len(site.scores(0)) == 3


def test_with_no_sign_in_two_people_are_still_two(exits, laptop_of):
    site = PhoenixSite(exits.enter_context(phoenix_server(auth=False)), 3)
    ana, ben = laptop_of(site), laptop_of(site)
    for laptop, name, label in ((ana, "ana", "Good"), (ben, "ben", "Bad")):
        with laptop.database.write() as tx:
            reviewers.rename(tx, laptop.me.id, name)
        laptop.take(3)
        laptop.review(answers=(label, "Because", 1))
    ben.review(answers=ANSWERS)
    drain(ben)
    ana.clock.advance(minutes=11)
    drain(ana)
    tones = [a for a in site.on(site.ids[0]) if a["name"] == site.names[0]]
    said = {a["metadata"]["reviewer"]: a["result"]["label"] for a in tones}
    assert said == {"ana": "Good", "ben": "Bad"}
    assert laptop_of(site, reviews_per_item=2).take(9).granted == 2
    with ana.database.read() as tx:
        assert queues.counts(tx, ana.queue().id).open == 1
