"""Veri's own command and SDK, unchanged, against a real server process."""

import json
import os
import subprocess

import pytest
from veri_sdk import client as sdk

from tests.support.api import ok
from tests.support.server import server_process
from tests.support.tools import veri_command

TARGETS = [
    *(
        {"external_id": f"req_{n}", "application": app, "input": f"q{n}", "output": f"a{n}"}
        for n, app in enumerate(["dep_1", "dep_1", "dep_1", "dep_2"], 1)
    ),
    {
        "external_id": "t-1",
        "kind": "thread",
        "application": "dep_1",
        "input": ["hi"],
        "output": "x",
    },
    *(
        {"external_id": item, "kind": "experiment_item", "application": "exp_1", "output": item}
        for item in ("1.1", "2.1", "3.1")
    ),
]


@pytest.fixture
def served(location, tmp_path, monkeypatch):
    with server_process(location) as server:
        monkeypatch.setenv("VERI_API_URL", server.url)
        monkeypatch.setenv("VERI_CONFIG_PATH", str(tmp_path / "veri.toml"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("VERI_API_KEY", raising=False)
        ok(server.client("root", "admin").post("/v1/desktop/targets", json={"targets": TARGETS}))
        yield server


def connect(server, name):
    client = sdk.Client(api_key=server.key(name), base_url=server.url)
    server.exits.callback(client._http.close)
    return client


def veri(*words, succeeds=True):
    environment = os.environ | {"COLUMNS": "250"}
    done = subprocess.run([veri_command(), *words], capture_output=True, text=True, env=environment)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stderr


def make_evaluators(client):
    labels = {"labels": ["bad", "good"], "pass_labels": ["good"]}
    client.evaluators.create(
        "tone", method="human", output_type="categorical", output_config=labels
    )
    client.evaluators.create(
        "helpful",
        method="llm_judge",
        output_type="numeric",
        output_config={"min": 0, "max": 1, "pass_threshold": 0.5},
        method_config={"prompt": "Rate {{answer}}", "judge": {"deployment_id": "dep_elsewhere"}},
        bindings={"answer": "$.output"},
    )
    client.evaluators.create("resolved", method="human", output_type="boolean", scope="thread")
    for n, value in enumerate([0.1, 0.9, 0.3, 0.2], 1):
        client.scores.create("helpful", target_type="trace", request_id=f"req_{n}", value=value)
    for item, value in (("1.1", 0.2), ("2.1", 1)):
        ids = {"experiment_id": "exp_1", "item_id": item}
        client.scores.create("helpful", target_type="experiment_item", value=value, **ids)


def test_the_veri_command_runs_every_queue_command(served, tmp_path):
    assert "Invalid API key" in veri(
        "login", "--url", served.url, "--token", "vk_x", succeeds=False
    )
    veri("login", "--url", served.url, "--token", served.key("root"))
    assert "self-hosted" in veri("whoami")
    make_evaluators(connect(served, "root"))
    rubric = tmp_path / "rubric.md"
    rubric.write_text("# Be fair")

    def queues(line, *more, **options):
        return veri("annotation-queues", *line.split(), *more, **options)

    def added(line):
        result = json.loads(queues(f"add {line} --format json"))
        return result["added"], result["already_present"], result["skipped"]

    both = "--evaluator tone --evaluator helpful@1"
    queues(f"create refunds --target-type trace {both} --instructions-file", str(rubric))
    queues("create convo --target-type thread -e resolved --reservation-minutes 1440")
    queues("create exp --target-type experiment_item -e helpful --instructions Look")
    assert "whole threads" in queues("create no --target-type trace -e resolved", succeeds=False)

    assert added("refunds --request-id req_1 --request-id req_1 --request-id gone") == (1, 1, 1)
    assert added("refunds --from-evaluator helpful --failed --deployment dep_1 --limit 200") == (
        1,
        1,
        0,
    )
    assert added("refunds --from-evaluator helpful --passed") == (1, 0, 0)
    assert added("refunds --from-evaluator helpful --min-score 0.15 --max-score 0.25") == (1, 0, 0)
    assert added("convo --thread dep_1:t-1") == (1, 0, 0)
    assert added("exp --experiment-item exp_1:3.1") == (1, 0, 0)
    assert added("exp --from-evaluator helpful --experiment exp_1 --failed") == (1, 0, 0)

    listed = json.loads(queues("list --format json"))
    assert [(q["name"], q["counts"]["pending"], q["instructions"]) for q in listed] == [
        ("refunds", 4, "# Be fair"),
        ("convo", 1, None),
        ("exp", 2, "Look"),
    ]
    assert f"{listed[1]['evaluators'][0]['evaluator_id']}@1" in queues("list", "--format", "table")
    assert "Rate {{answer}}" in veri("evaluators", "get", "helpful", "--format", "table")


def test_the_sdk_reviews_a_queue_into_scores_and_a_dataset(served):
    root, ana, ben = (connect(served, name) for name in ("root", "ana", "ben"))
    make_evaluators(root)
    assert ana.me()["workspace"] == root.me()["workspace"]
    queues = root.annotation_queues
    made = queues.create("draft", target_type="trace", evaluators=["tone"], description="x")
    changed = queues.update(made["id"], name="refunds", description="", reservation_minutes=5)
    assert (changed["description"], changed["reservation_minutes"]) == (None, 5)
    queues.add_items("refunds", targets=[{"request_id": f"req_{n}"} for n in (1, 2, 3)])
    root.datasets.create("golden", "eval")
    root.datasets.create("chats", "chat")

    first, second = ana.annotation_queues.next("refunds"), ben.annotation_queues.next("refunds")
    assert first["context"] == {"input": "q1", "output": "a1"}
    assert first["evaluators"][0]["output_config"]["labels"] == ["bad", "good"]
    assert second["item"]["request_id"] == "req_2"

    def finish(dataset):
        return ana.annotation_queues.complete(
            "refunds",
            first["item"]["id"],
            {"tone": "good"},
            correction={"text": "better"},
            note="fine",
            append_to_dataset=dataset,
        )

    with pytest.raises(sdk.VeriRequestError, match="holds chat rows"):
        finish("chats")
    assert root.scores.list(evaluator="tone")["data"] == []
    assert finish("golden")["status"] == "completed"
    (score,) = root.scores.list(evaluator="tone", request_id="req_1", label="good")["data"]
    assert (score["value"], score["source"], score["author"]) == ("good", "human", "ana")
    (row,) = (entry["row"] for entry in root.datasets.rows("golden")["rows"])
    assert (row["input"], row["expected"]) == ("q1", {"text": "better"})
    assert (row["metadata"]["queue"], row["metadata"]["reviewer"]) == ("refunds", "ana")

    ben.annotation_queues.release("refunds", second["item"]["id"])
    for _ in range(2):
        ana.annotation_queues.skip(
            "refunds", ana.annotation_queues.next("refunds")["item"]["id"], "no"
        )
    assert ben.annotation_queues.next("refunds") is None
    counts = {"pending": 0, "reserved": 0, "completed": 1, "skipped": 2}
    assert queues.get("refunds")["counts"] == counts
    page = queues.items("refunds", status="skipped", limit=1)
    rest = queues.items("refunds", status="skipped", after=page["data"][0]["id"])
    assert [(p["data"][0]["request_id"], p["has_more"]) for p in (page, rest)] == [
        ("req_2", True),
        ("req_3", False),
    ]

    assert queues.archive("refunds")["archived_at"]
    assert (queues.list(), len(queues.list(include_archived=True))) == ([], 1)
    with pytest.raises(sdk.VeriRequestError, match="archived"):
        ana.annotation_queues.next("refunds")
    with pytest.raises(sdk.VeriNotFoundError):
        queues.get("missing")


def test_the_sdk_reads_and_writes_evaluators_scores_datasets_and_content(served):
    root = connect(served, "root")
    make_evaluators(root)
    second = root.evaluators.create_version("tone", output_config={"labels": ["a", "b", "c"]})
    assert (second["latest_version"], len(second["versions"])) == (2, 2)
    assert root.evaluators.get("tone", 1)["version"]["output_config"]["pass_labels"] == ["good"]
    assert root.evaluators.archive("tone")["archived_at"]
    assert [e["name"] for e in root.evaluators.list()] == ["resolved", "helpful"]
    with pytest.raises(sdk.VeriRequestError, match="archived"):
        root.evaluators.create_version("tone", scope="thread")

    on_first = {"target_type": "trace", "request_id": "req_1", "value": 1}
    with pytest.raises(sdk.VeriRequestError) as twice:
        root.scores.create("helpful", **on_first)
    assert twice.value.code == "score_exists"
    root.scores.create("helpful", source="human", **on_first)
    thread = {"deployment_id": "dep_1", "thread_id": "t-1"}
    root.scores.create("resolved", target_type="thread", status="error", error="timeout", **thread)
    assert [(s["status"], s["value"]) for s in root.scores.list(**thread)["data"]] == [
        ("error", None)
    ]
    page = root.scores.list(
        target_type="trace", max_value=0.3, from_time="2020-01-01T00:00:00Z", limit=2
    )
    rest = root.scores.list(target_type="trace", max_value=0.3, after=page["data"][-1]["id"])
    assert [score["value"] for score in page["data"] + rest["data"]] == [0.2, 0.3, 0.1]

    results = root.experiments.items("exp_1")
    root.annotation_queues.create("exp", target_type="experiment_item", evaluators=["helpful"])
    root.annotation_queues.add_items("exp", targets=[{"experiment_id": "exp_1", "item_id": "1.1"}])
    root.annotation_queues.complete(
        "exp", root.annotation_queues.next("exp")["item"]["id"], {"helpful": 1}
    )
    assert len(root.scores.list(experiment_id="exp_1")["data"]) == 3
    assert root.experiments.items("exp_1") == results
    assert [[s["value"] for s in item["scores"]] for item in results["data"]] == [[0.2], [1], []]
    assert [item["output"] for item in root.experiments.items("exp_1", after="2.1")["data"]] == [
        "3.1"
    ]

    listing = root.deployments.traces("dep_1", page=2, limit=2)
    assert (listing["total_items"], listing["total_pages"]) == (3, 2)
    trace = root.deployments.trace("dep_1", listing["data"][0]["id"])
    assert (trace["input"], trace["metadata"]["veri_request_id"]) == ("q1", "req_1")
    assert root.deployments.traces("dep_1", to_time="2020-01-01T00:00:00Z")["data"] == []

    root.datasets.create("prompts", "prompt")
    assert root.datasets.append("prompts", [{"prompt": "a"}, {"prompt": "b"}])["last_row"] == 2
    with pytest.raises(sdk.VeriRequestError, match="Row 2 does not fit"):
        root.datasets.append("prompts", [{"prompt": "a"}, {"messages": []}])
    snapshot = root.datasets.snapshot("prompts", "before")
    root.datasets.append("prompts", row={"prompt": "c"}, supersedes=1)
    root.datasets.tombstone("prompts", 2, "wrong")
    assert root.datasets.rows("prompts")["rows"] == [{"row_id": 3, "row": {"prompt": "c"}}]
    assert root.datasets.rows("prompts", snapshot.id, limit=1)["next_cursor"] == 1
    assert root.datasets.rows("prompts", "snap-1", since=1) == {
        "rows": [{"row_id": 2, "row": {"prompt": "b"}}],
        "next_cursor": None,
    }
    assert root.datasets.snapshots("prompts") == [snapshot]
    assert [dataset.head_row for dataset in root.datasets.list()] == [4]
