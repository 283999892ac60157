"""The stand-in is held to what Langfuse publishes: its OpenAPI file, and its own SDK."""

import jsonschema_rs
import pytest

from tests.support.langfuse import openapi
from tests.support.langfuse.server import KEYS
from tests.support.remotes import LangfuseSite, comment, contents, drain
from tests.support.tools import bare_environment, printed_by, python_with

pytestmark = pytest.mark.langfuse

READ_WITH_THE_SDK = """
import json
from langfuse import Langfuse

api = Langfuse(tracing_enabled=False).api
queue = api.annotation_queues.list_queues().data[0]
item = api.annotation_queues.list_queue_items(queue.id, status="COMPLETED").data[0]
among = [dict(type="stringOptions", column="traceId", operator="any of", value=[item.object_id])]
scores = api.scores.get_many(trace_id=item.object_id, fields="details,subject,annotation").data
spans = api.observations.get_many(filter=json.dumps(among), fields="io").data
comments = api.comments.get(object_type="TRACE", object_id=item.object_id).data
rows = api.dataset_items.list(dataset_name="golden").data
print(json.dumps({
    "project": api.projects.get().data[0].name,
    "configs": [each.name for each in api.score_configs.get().data],
    "inputs": [each.input for each in spans],
    "scores": [[s.name, s.value, s.source, s.subject.id, s.queue_id == queue.id] for s in scores],
    "comments": [each.content[:4] for each in comments],
    "rows": [[each.input, each.expected_output] for each in rows],
}))
"""


def whole_trip(server, laptop_of):
    site = LangfuseSite(server, 2)
    laptop = laptop_of(site)
    laptop.take(2)
    laptop.review(correction="Sorry", dataset="golden")
    comment(laptop, contents(laptop)[0], "Mine")
    drain(laptop)
    return site


@pytest.mark.skipif(not openapi.SPEC.exists(), reason="Langfuse's OpenAPI file is not in ../shared")
@pytest.mark.parametrize("version", ["3.150.0", "3.200.0", "4.16.0", "4.59.0"])
def test_requests_and_replies_fit_the_openapi_file(start_langfuse, laptop_of, version):
    server = start_langfuse(version)
    whole_trip(server, laptop_of)
    for exchange in server.exchanges:
        openapi.check(exchange)
    (sent,) = server.requests("POST", "/comments")
    for wrong in ({"body": {"content": 1}}, {"reply": {}}):
        with pytest.raises(jsonschema_rs.ValidationError):
            openapi.check(sent._replace(**wrong))


def test_the_official_sdk_reads_what_we_sent(start_langfuse, laptop_of, tmp_path):
    server = start_langfuse("4.59.0")
    trace_id = whole_trip(server, laptop_of).ids[0]
    environment = bare_environment(
        tmp_path,
        LANGFUSE_BASE_URL=server.url,  # Its default is the cloud.
        LANGFUSE_TRACING_ENABLED="false",
        LANGFUSE_MEDIA_UPLOAD_ENABLED="false",
        **{f"LANGFUSE_{name.upper()}": key for name, key in KEYS.items()},
    )
    read = printed_by(python_with("langfuse", "langfuse==5.4.0"), READ_WITH_THE_SDK, environment)
    answers = {"tone": "Good", "correct": True, "helpful": 4, "output": "Sorry"}
    assert read == {
        "project": "support",
        "configs": ["tone", "correct", "helpful"],
        "inputs": ["prompt 1", "question 1"],
        "scores": [[*answer, "ANNOTATION", trace_id, True] for answer in answers.items()],
        "comments": ["Mine"],
        "rows": [["question 1", "Sorry"]],
    }
