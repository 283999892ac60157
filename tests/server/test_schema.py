import copy
import os
import subprocess
import sys
from pathlib import Path

from tests.support.api import OURS, SCORES, VERI, check_out, entry, take
from tests.support.build import TONE, make_queue
from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Number

# Real names let requests reach past the look-ups. Deleting gets none, so that they stay.
CONFIG = """
[parameters]
"path.queue" = "{queue}"
"path.evaluator" = "tone"
"path.config" = "correct"
"path.dataset" = "golden"
"path.deployment_id" = "default"
"path.item_id" = "{item}"

[[operations]]
include-method = "DELETE"
parameters = {{ "path.queue" = "spare", "path.evaluator" = "helpful" }}
"""


def test_schemathesis_finds_no_server_error(db, server, admin, tmp_path):
    """This server sends no webhooks, so the addresses made up here are never contacted."""
    queue = make_queue(db, 50, dataset="golden")
    make_queue(db, name="spare")
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(queue=queue.id, item=take(admin)))
    thorough = os.environ.get("SCHEMATHESIS_EXAMPLES")
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {server.key('root')}"),
        *("--checks", "not_a_server_error,response_schema_conformance"),
        *("--phases", "coverage,fuzzing" if thorough else "fuzzing"),
        *("--max-examples", thorough or "10", "--seed", "1", "--suppress-health-check", "all"),
    ]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
    print(done.stdout)
    assert done.returncode == 0, done.stderr


ODD_VALUES = [None, True, -1, 2**70, Number("1e400"), Number("1.10"), "", "a\0\ud83d", "é" * 3000]
ODD_VALUES += ["0001-01-01T00:00:00+14:00", [[]], {"a\0\ud83d": {}}]


def paths_in(value, path=()):
    for key, child in exact_json.children(value):
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def test_no_odd_value_in_any_field_of_a_good_request_is_a_server_error(db, admin):
    """Generated requests rarely get past the first check. These begin as ones that succeed."""
    queue = make_queue(db, 300)
    item = check_out(admin).items[0].id
    about = {"queue_id": queue.id, "item_id": item, "id": "client-id"}
    review = entry(queue, item, note="n", correction="1", dataset="d", completed_at="2020-01-01")
    target = {"external_id": "x", "application": "a", "thread_id": "t", "preview": "p"}
    target |= {"occurred_at": "2020-01-01", "content": {"source": "{}", "layout": "{}"}}
    target |= {"scores": [{"pin": "helpful", "answer": 1, "author": "j", "reasoning": "r"}]}
    attribute = {"key": "input.value", "value": {"stringValue": "hi"}}
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "n", "startTimeUnixNano": "1"}
    spans = [span | {"endTimeUnixNano": "2", "attributes": [attribute]}]
    score = {"evaluator": "helpful", "target_type": "trace", "request_id": "req_1", "value": 1}
    matching = {"evaluator": "helpful", "min": 1, "from": "2020-01-01", "deployment_id": "d"}
    requests = [
        ("/v1/desktop/submit", {"entries": [review.model_dump(mode="json")]}),
        ("/v1/desktop/submit", {"entries": [about | {"kind": "comment", "body": "b"}]}),
        (
            "/v1/desktop/submit",
            {"entries": [about | {"kind": "row", "dataset": "d", "row": '{"input": 1}'}]},
        ),
        ("/v1/desktop/targets", {"targets": [target], "queue": "refunds"}),
        ("/v1/desktop/configs", {"name": "c", "spec": TONE.model_dump(mode="json")}),
        (f"{OURS}/renew", {"item_ids": [item], "minutes": 5}),
        (f"{VERI}/items", {"targets": [{"request_id": "req_1", "span_id": "s"}]}),
        (f"{VERI}/items", {"from_scores": matching}),
        (
            VERI + "/items/{}/complete",
            {"scores": SCORES, "correction": 1, "append_to_dataset": "d"},
        ),
        ("/v1/scores", score | {"reasoning": "r"}),
        (
            "/v1/evaluators/helpful/versions",
            {"output_config": {"min": 0, "max": 9}, "method_config": {"a": 1}},
        ),
        ("/v1/datasets/d/rows", {"rows": [{"input": 1}]}),
        ("/v1/traces", {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans}]}]}),
    ]
    revision = 0

    def post(route, body):
        route = route.format(take(admin)) if "{}" in route else route
        headers = {"content-type": "application/json"}
        return admin.post(route, content=exact_json.dumps(body), headers=headers)

    for route, good in requests:
        assert post(route, good).status_code == 200, route
        for *parents, last in paths_in(good):
            for odd in ODD_VALUES:
                holder = body = copy.deepcopy(good)
                revision += 1
                if good is requests[0][1]:
                    body["entries"][0]["revision"] = revision
                for key in parents:
                    holder = holder[key]
                holder[last] = odd
                assert post(route, body).status_code < 500, (route, parents, last, odd)
    for path in ("/v1/scores", "/v1/evaluators", "/v1/desktop/configs", f"{OURS}/reviews"):
        assert admin.get(path).status_code == 200
    assert check_out(admin, count=1000).items
