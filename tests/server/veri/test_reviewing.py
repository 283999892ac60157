import gzip
import json

import pytest

from tests.support.api import SCORES, VERI, check_out, complete, ok, refusal, take
from tests.support.build import make_queue
from veri_desktop.domain import wire

JSON = {"content-type": "application/json"}


def counts(client):
    return tuple(ok(client.get(VERI))["counts"].values())


def test_an_expired_hold_returns_to_pending_and_the_late_work_is_kept(db, clock, admin, ana, ben):
    make_queue(db, 1)
    item = take(ana)
    assert take(ana) == item
    assert ben.post(f"{VERI}/items/next").status_code == 204
    assert counts(ana) == (0, 1, 0, 0)
    clock.advance(minutes=16)
    assert counts(ana) == (1, 0, 0, 0)
    assert take(ben) == item
    ok(complete(ben, item))
    ok(complete(ana, item))
    assert counts(ana) == (0, 0, 1, 0)
    authors = [s["author"] for s in ok(admin.get("/v1/scores?evaluator=tone"))["data"]]
    assert authors == ["ana", "ben"]


def test_nobody_can_finish_or_release_what_another_holds(db, ana, ben):
    make_queue(db)
    item = take(ana)
    assert refusal(complete(ben, item)) == (409, "not_reserved")
    for action in ("skip", "release"):
        assert refusal(ben.post(f"{VERI}/items/{item}/{action}")) == (409, "not_reserved")
    ok(complete(ana, item))
    assert refusal(complete(ana, item)) == (409, "already_reviewed")
    assert refusal(complete(ana, "missing")) == (404, "not_found")


def test_next_leaves_alone_what_the_caller_took_offline(db, ana):
    make_queue(db)
    (away,) = check_out(ana, minutes=5000).items
    second = take(ana)
    third = ok(ana.post(f"{VERI}/items/next?another=true"))["item"]["id"]
    assert len({away.id, second, third}) == 3


def test_digits_survive_from_upload_to_context_correction_and_row(db, admin, ana):
    make_queue(db, 0, dataset="golden")
    exact = '{"id": 9007199254740993, "p": 1.10, "e": 1e400, "p": "\\ud83d\\u0000"}'
    upload = f'{{"queue": "refunds", "targets": [{{"external_id": "r", "input": {exact}}}]}}'
    ok(admin.post("/v1/desktop/targets", content=upload, headers=JSON))
    given = ana.post(f"{VERI}/items/next")
    assert f'"context": {{"input": {exact}}}' in given.text
    scores = json.dumps(SCORES).replace(": 0}", ": 4.50}")
    body = f'{{"scores": {scores}, "correction": {exact}}}'
    ok(ana.post(f"{VERI}/items/{given.json()['item']['id']}/complete", content=body, headers=JSON))
    assert f'{{"input": {exact}, "expected": {exact}' in admin.get("/v1/datasets/golden/rows").text
    assert ok(ana.get("/v1/scores?evaluator=helpful"))["data"][0]["value"] == 4.5


def test_bad_requests_name_their_cause_and_change_nothing(db, ana):
    make_queue(db)
    path = f"{VERI}/items/{take(ana)}/complete"
    cases = {
        "“helpful” needs an answer": {"scores": SCORES[:2]},
        "answered twice": {"scores": [*SCORES, SCORES[0]]},
        "does not pin “x”": {"scores": [{"evaluator_id": "x", "value": 1}]},
        "a number from 0 to 5": {
            "scores": [*SCORES[:2], {"evaluator_id": "helpful", "value": [1]}]
        },
        "needs a correction": {"scores": SCORES, "append_to_dataset": "golden"},
        "reviewer_id: Extra": {"scores": SCORES, "reviewer_id": "ben"},
        "scores: Field required": {},
        "JSON object": [],
        "NaN is not a number": {"scores": [{"evaluator_id": "helpful", "value": float("nan")}]},
    }
    bodies = {cause: json.dumps(body).encode() for cause, body in cases.items()}
    bodies |= {"not valid JSON": b"{", "UTF-8": b"\xff", "256 levels": b"[" * 100_000}
    for cause, body in bodies.items():
        response = ana.post(path, content=body, headers=JSON)
        assert refusal(response) == (400, "invalid")
        assert cause in response.json()["error"]["message"]
    assert refusal(ana.post(path, data={"a": "b"})) == (415, "unsupported_media_type")
    assert refusal(ana.get("/v1/nothing")) == (404, "not_found")
    assert refusal(ana.get("/v1/annotation-queues/a%00b")) == (404, "not_found")
    assert refusal(ana.put(path)) == (405, "method_not_allowed")
    assert counts(ana) == (2, 1, 0, 0)


@pytest.mark.parametrize("how", ["declared", "chunked", "compressed"])
def test_a_request_past_the_limit_is_refused(admin, how):
    body, headers = b" " * (wire.MAX_REQUEST_BYTES + 1), JSON
    if how == "compressed":
        body, headers = gzip.compress(body, 1), JSON | {"content-encoding": "gzip"}
    content = iter([body]) if how == "chunked" else body
    assert refusal(admin.post("/v1/datasets", content=content, headers=headers)) == (
        413,
        "too_large",
    )


def test_one_person_gives_one_score_per_version_whichever_way_it_comes(db, admin):
    make_queue(db)
    ok(complete(admin, take(admin)))
    score = {"evaluator": "tone", "target_type": "trace", "request_id": "req_1", "value": "Bad"}
    assert refusal(admin.post("/v1/scores", json=score | {"source": "human"})) == (
        409,
        "score_exists",
    )
    ok(admin.post("/v1/scores", json=score))
    assert refusal(admin.post("/v1/scores", json=score | {"request_id": "x"})) == (404, "not_found")
    assert len(ok(admin.get("/v1/scores?evaluator=correct&label=false"))["data"]) == 1


def test_label_numbers_outlive_a_change_to_the_pass_rule(admin):
    config = {"labels": ["bad", "good"], "label_values": {"bad": -1, "good": 2.5}}
    made = {"name": "t", "method": "human", "output_type": "categorical", "output_config": config}
    ok(admin.post("/v1/evaluators", json=made))
    change = {"output_config": {"labels": ["bad", "good"], "pass_labels": ["good"]}}
    second = ok(admin.post("/v1/evaluators/t/versions", json=change))["version"]
    assert second["output_config"]["label_values"] == config["label_values"]
    third = ok(admin.post("/v1/evaluators/t/versions", json={"output_type": "text"}))["version"]
    assert (third["version"], third["output_config"]) == (3, {})
