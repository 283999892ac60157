"""Calls every route of the team server, as its users would, and keeps the times."""

import time
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from benchmarks.server_data import START
from benchmarks.workload import make_item
from tests.support.api import SCORES, entry, ok
from tests.support.build import CORRECT
from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id

VERI, OURS = "/v1/annotation-queues/{queue}", "/v1/desktop/queues/{queue}"
NAMES = {"queue": "refunds", "dataset": "golden", "deployment_id": "default", "model": "chat"}
NEXT_AND_COMPLETE = "next and complete"


class Case(NamedTuple):
    route: str
    note: str = ""
    bulk: bool = False  # It does much, so it has no goal of 100 ms.


class Tour:
    def __init__(self, server, queue):
        self.queue = queue
        self.admin = server.client("root", "admin")
        self.ana, self.ben, self.earlier = map(server.client, ("ana", "ben", "earlier"))
        self.newcomer = server.client("newcomer")
        self.times = defaultdict(list)  # In milliseconds, by case.

    def call(self, route, note="", body=None, query=None, *, by=None, bulk=False, **names):
        method, path = route.format(**NAMES | names).split()
        client = by or self.admin
        request = client.build_request(method, path, json=body, params=query)
        began = time.perf_counter()
        response = client.send(request)
        self.times[Case(route, note, bulk)].append((time.perf_counter() - began) * 1000)
        return ok(response)

    def untimed(self):
        paths = ok(self.admin.get("/openapi.json"))["paths"]
        routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
        return sorted(routes - {case.route for case in self.times})

    def review(self, note=""):
        began = time.perf_counter()
        item_id = self.call(f"POST {VERI}/items/next", by=self.ana)["item"]["id"]
        body = {"scores": SCORES}
        self.call(f"POST {VERI}/items/{{item_id}}/complete", "", body, by=self.ana, item_id=item_id)
        self.times[Case(NEXT_AND_COMPLETE, note)].append((time.perf_counter() - began) * 1000)
        return item_id

    def round(self, number, reviews):
        for _ in range(reviews):
            item_id = self.review()
        self.call(f"POST {OURS}/items/{{item_id}}/verdicts", by=self.ana, item_id=item_id)
        hook = self.call("POST /v1/webhooks", body={"url": "http://127.0.0.1:9/hook"})["id"]
        self.review("with a webhook")
        self._webhooks(hook)
        self._items()
        self._offline(reviews)
        self._content(number)
        self._scores(number)
        self._datasets(number)
        self._managing(number)

    def _webhooks(self, hook):
        route, call = "/v1/webhooks/{webhook_id}", self.call
        call("GET /v1/webhooks")
        (delivery,) = call(f"GET {route}/deliveries", webhook_id=hook)["data"]
        retry = f"POST {route}/deliveries/{{delivery_id}}/retry"
        call(retry, webhook_id=hook, delivery_id=delivery["id"])
        call(f"DELETE {route}", webhook_id=hook)

    def _items(self):
        for action in ("release", "skip"):
            item_id = self.call(f"POST {VERI}/items/next", by=self.ana)["item"]["id"]
            self.call(f"POST {VERI}/items/{{item_id}}/{action}", by=self.ana, item_id=item_id)
        self.call(f"GET {OURS}/items", "one", query={"id": item_id}, by=self.ana)
        self.call(f"GET {OURS}/reviews", "50", query={"limit": 50}, by=self.earlier)
        self.call(f"GET {OURS}/reviews", "none", by=self.admin)
        self.call(f"GET {OURS}/results", "200", bulk=True)
        self.call(f"GET {OURS}/results", "one", queue="model")

    def _offline(self, reviews):
        def as_ben(action, body, note="1,000"):
            return self.call(f"POST {OURS}/{action}", note, body, by=self.ben, bulk=note == "1,000")

        ahead = [
            item["id"] for item in as_ben("checkout", {"id": new_id(), "count": 8}, "8")["items"]
        ]
        as_ben("release", {"item_ids": ahead[1:]}, "")
        away = as_ben("checkout", {"id": new_id(), "count": 1000, "minutes": 1440})["items"]
        ids = [item["id"] for item in away]
        assert len(ids) == 1000
        as_ben("renew", {"item_ids": ids})
        self.call(f"GET {OURS}/holds", "1,000", by=self.ben)
        for _ in range(reviews // 4):
            self.review("1,000 checked out")
        for route in ("/v1/annotation-queues", "/v1/desktop/queues", VERI, OURS):
            self.call(f"GET {route}", by=self.ana)
        for status in ("pending", "reserved", "completed", "skipped"):
            self.call(f"GET {VERI}/items", status, query={"status": status})
        for note, some in (("one", ahead[:1]), ("500", ids[:500])):
            body = wire.Submission(entries=[entry(self.queue, item_id) for item_id in some])
            body, bulk = body.model_dump(mode="json"), len(some) > 1
            results = self.call("POST /v1/desktop/submit", note, body, by=self.ben, bulk=bulk)
            assert not any(result["refused"] for result in results["results"])
        as_ben("release", {"item_ids": ids[500:]}, "500")

    def _content(self, number):
        call, traces = self.call, "GET /v1/deployments/{deployment_id}/traces"
        call(traces)
        call(traces, "page 200", query={"page": 200})
        call(traces, "the first hour", query={"to": (START + timedelta(hours=1)).isoformat()})
        call(traces, "all but that", query={"from": (START + timedelta(hours=1)).isoformat()})
        call(f"{traces}/{{trace_id}}", trace_id="trace_7")
        text = {"key": "input.value", "value": {"stringValue": make_item(number)["output"]}}
        spans = [
            {"traceId": f"{number}{n // 5:031x}", "spanId": f"{n + 1:016x}", "attributes": [text]}
            for n in range(50)
        ]
        service = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
        export = {"resourceSpans": [{"resource": service, "scopeSpans": [{"spans": spans}]}]}
        call("POST /v1/traces", "50 spans", export)
        call(traces, "a small deployment", deployment_id="shop")
        trial = {"kind": "experiment_item", "application": "trial"}
        for note, count in (("one", 1), ("200", 200)):
            chats = (make_item(number * 1000 + n) for n in range(count))
            new = [{"external_id": f"{c.pop('number')}.{count}", **c, **trial} for c in chats]
            call("POST /v1/desktop/targets", note, {"targets": new}, bulk=count > 1)
        call("GET /v1/experiments/{experiment_id}/items", experiment_id="trial")

    def _scores(self, number):
        call, scores = self.call, "GET /v1/scores"
        score = {"evaluator": "tone", "target_type": "trace", "value": "Bad"}
        call("POST /v1/scores", body=score | {"request_id": f"trace_{number + 1}"})
        call(scores)
        call(scores, "a reviewer’s", by=self.ana)
        call(scores, "a newcomer’s", by=self.newcomer)
        call(scores, "a large deployment’s", query={"deployment_id": "default"})
        call(scores, "an evaluator’s", query={"evaluator": "correct"})
        call(scores, "a trace’s", query={"evaluator": "tone", "request_id": "trace_1"})
        call(scores, "a rare label", query={"evaluator": "tone", "label": "Average"})
        call(scores, "a small deployment’s", query={"deployment_id": "shop"})
        gate = "/v1/models/{model}/gate"
        pins = {"evaluators": [{"evaluator_id": "correct", "version": 2}]}
        call(f"PATCH {gate}", "calibrates", pins, bulk=True)
        call(f"GET {gate}", "calibrates", bulk=True)

    def _datasets(self, number):
        call, dataset = self.call, "/v1/datasets/{dataset}"
        call("POST /v1/datasets", body={"name": f"set-{number}"})
        row = {"input": "Hi", "expected": "Hello"}
        row_id = call(f"POST {dataset}/rows", body={"rows": [row]})["last_row"]
        call(f"POST {dataset}/tombstones", body={"row_id": row_id, "reason": "Wrong"})
        call(f"POST {dataset}/snapshots")
        for route in ("/v1/datasets", dataset, f"{dataset}/rows", f"{dataset}/snapshots"):
            call(f"GET {route}")

    def _managing(self, number):
        call, name, other = self.call, f"made-{number}", f"also-{number}"
        for route in ("/health", "/v1/me", "/v1/billing/balance", "/v1/capabilities"):
            call(f"GET {route}")
        call("POST /v1/desktop/users", body={"name": name})
        call("GET /v1/desktop/users")
        evaluator = "/v1/evaluators/{evaluator}"
        call(
            "POST /v1/evaluators", body={"name": name, "method": "human", "output_type": "boolean"}
        )
        call(f"POST {evaluator}/versions", body={"description": "Is it so?"}, evaluator=name)
        call(f"GET {evaluator}", evaluator=name)
        call(f"DELETE {evaluator}", evaluator=name)
        call("GET /v1/evaluators", by=self.ana)
        call("POST /v1/desktop/configs", body={"name": other, "spec": CORRECT.model_dump()})
        call("PATCH /v1/desktop/configs/{config}", body={"archived": True}, config=other)
        call("GET /v1/desktop/configs", by=self.ana)

        new = {"name": name, "target_type": "trace", "evaluators": ["tone"]}
        call("POST /v1/annotation-queues", body=new)
        call("POST /v1/desktop/queues", body={"settings": {"name": other}, "pins": ["tone"]})
        call(f"PUT {OURS}/reviewers", body={"reviewers": [name]}, queue=name)
        call("DELETE /v1/desktop/users/{user}", user=name)
        call(f"PATCH {VERI}", body={"description": name})
        same = {
            "settings": self.queue.settings.model_dump(),
            "pins": [p.pin for p in self.queue.pins],
        }
        call(f"PUT {OURS}", body=same)
        named = [{"request_id": f"trace_{n + 1}"} for n in range(100)]
        call(f"POST {VERI}/items", "100 by id", {"targets": named}, queue=name)
        failed = {"from_scores": {"evaluator": "correct", "passed": False}}
        call(f"POST {VERI}/items", "100 by score", failed, queue=name)
        if not number:
            sample = {"sample": {"size": 100}}
            call(f"POST {OURS}/fill", "100 of all", sample, queue=other, bulk=True)
        call(f"DELETE {VERI}", queue=name)
