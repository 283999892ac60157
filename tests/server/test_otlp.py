import json
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.support.api import VERI, complete, ok, refusal
from tests.support.build import RUBRIC, make_queue
from tests.support.server import server_process
from veri_desktop.domain import traces


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_real_exporter_sends_a_trace_that_is_then_reviewed(location, compression, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with server_process(location) as server:
        exporter = OTLPSpanExporter(
            endpoint=f"{server.url}/v1/traces",
            headers={"authorization": f"Bearer {server.key('shop', 'app')}"},
            compression=compression,
        )
        provider = TracerProvider(resource=Resource({"service.name": "shop"}))
        provider.add_span_processor(SimpleSpanProcessor(exporter))  # A request for each span.
        tracer = provider.get_tracer("test")
        asked = {"input.value": "Refund?", "output.value": "Yes."}
        with tracer.start_as_current_span("chat", attributes=asked) as root:
            tool = tracer.start_span(
                "lookup", attributes={"input.value": "#7", "output.value": "paid"}
            )
            tool.end()
        provider.shutdown()
        trace_id, span_id = f"{root.context.trace_id:032x}", f"{tool.context.span_id:016x}"

        admin = server.client("root", "admin")
        (listed,) = ok(admin.get("/v1/deployments/shop/traces"))["data"]
        assert listed["metadata"]["veri_request_id"] == trace_id
        make_queue(server.database, 0)
        targets = [{"request_id": trace_id, "span_id": s} for s in (None, span_id, span_id, "none")]
        added = ok(admin.post(f"{VERI}/items", json={"targets": targets}))
        assert (added["added"], added["already_present"], added["not_found"]) == (2, 1, ["none"])
        contexts = []
        for _ in range(2):
            given = ok(admin.post(f"{VERI}/items/next"))
            contexts.append(given["context"])
            ok(complete(admin, given["item"]["id"]))
        assert [(c["input"], c["output"]) for c in contexts] == [
            ("Refund?", "Yes."),
            ("#7", "paid"),
        ]
        assert contexts[0]["record"]["spans"][0]["spanId"] == span_id
        scores = ok(admin.get("/v1/scores?evaluator=tone"))["data"]
        assert [(s["target_type"], s.get("span_id")) for s in scores] == [
            ("span", span_id),
            ("trace", None),
        ]


def export(*exchanges):
    spans = [
        {
            "traceId": f"{number:032x}",
            "spanId": f"{number:016x}",
            "startTimeUnixNano": str(1_700_000_000_000_000_000 + number * 10**9),
            "attributes": [
                {"key": key, "value": {"stringValue": value}}
                for key, value in (
                    ("input.value", asked),
                    ("output.value", said),
                    ("session.id", "s-1"),
                )
            ],
        }
        for number, asked, said in exchanges
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def test_json_sent_twice_is_stored_once_and_a_sessions_traces_make_a_thread(db, admin):
    rubric = {name: spec.changed(scope="thread") for name, spec in RUBRIC.items()}
    make_queue(db, 0, rubric, target_type="thread")
    thread = {"targets": [{"deployment_id": "default", "thread_id": "s-1"}]}
    for _ in range(2):
        assert (
            ok(admin.post("/v1/traces", json=export((2, "Why?", "Late."), (1, "Hi", "Hello"))))
            == {}
        )
        assert ok(admin.post(f"{VERI}/items", json=thread))["counts"]["pending"] == 1
    assert ok(admin.get("/v1/deployments/default/traces"))["total_items"] == 2
    context = ok(admin.post(f"{VERI}/items/next"))["context"]
    assert [turn["content"] for turn in context["turns"]] == ["Hi", "Hello", "Why?"]
    ok(admin.post("/v1/traces", json=export((3, "Bye", "Bye"))))
    assert ok(admin.post(f"{VERI}/items", json=thread))["added"] == 1


def test_every_trace_of_a_real_export_can_be_queued(admin, samples):
    exports = json.loads((samples / "otlp-openinference-rag.json").read_text(encoding="utf-8"))
    document = {"resourceSpans": [r for each in exports for r in each["resourceSpans"]]}
    spans = [
        s for r in document["resourceSpans"] for scope in r["scopeSpans"] for s in scope["spans"]
    ]
    assert ok(admin.post("/v1/traces", json=document)) == {}
    queue = {"name": "refunds", "target_type": "trace", "evaluators": ["good"]}
    ok(
        admin.post(
            "/v1/evaluators", json={"name": "good", "method": "human", "output_type": "boolean"}
        )
    )
    ok(admin.post("/v1/annotation-queues", json=queue))
    named = [
        {"request_id": trace_id}
        for trace_id in {b64decode(span["traceId"]).hex() for span in spans}
    ]
    assert ok(admin.post(f"{VERI}/items", json={"targets": named}))["added"] == len(named)


def test_an_oversized_trace_is_reported_and_the_rest_are_kept(admin, monkeypatch):
    monkeypatch.setattr(traces, "MAX_RECORD_BYTES", 2000)
    answer = ok(admin.post("/v1/traces", json=export((1, "x" * 3000, "y"), (2, "Hi", "Hello"))))
    assert answer["partialSuccess"]["rejectedSpans"] == "1"
    assert ok(admin.get("/v1/deployments/default/traces"))["total_items"] == 1


def test_what_is_not_otlp_is_refused(admin):
    protobuf = {"content-type": "application/x-protobuf"}
    assert refusal(admin.post("/v1/traces", content=b"\xff\xff", headers=protobuf))[0] == 400
    assert refusal(admin.post("/v1/traces", json={"resourceLogs": []}))[0] == 400
    assert refusal(admin.post("/v1/traces", content=b"{}"))[0] == 415
    truncated = {"content": b"\x1f\x8b", "headers": protobuf | {"content-encoding": "gzip"}}
    assert refusal(admin.post("/v1/traces", **truncated))[0] == 400


def test_spans_of_one_trace_that_arrive_at_once_are_all_kept(admin):
    def send(number):
        request = export(*((trace, "Hi", "Hello") for trace in (1, 2, 3)))
        for span in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
            span["spanId"] = f"{number:016x}"
        return ok(admin.post("/v1/traces", json=request))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(send, range(1, 17))) == [{}] * 16
    for trace in (1, 2, 3):
        stored = ok(admin.get(f"/v1/deployments/default/traces/{trace:032x}"))
        assert len(stored["record"]["spans"]) == 16
