"""The stand-in's answers. Each route takes the query and body, and then the ids in its path."""

import json
import math
import re
import secrets
from contextlib import suppress

from tests.support.langfuse.project import DATES, PROJECT, Project, now

CORE = ("id", "traceId", "startTime", "endTime", "parentObservationId", "type")
GROUPS = {
    "basic": ("name", "level", "environment", "sessionId", "isRootObservation"),
    "io": ("input", "output"),
    "metadata": ("metadata",),
    "model": ("providedModelName",),
}
LEGACY = ("/traces", "/observations", "/sessions", "/v2/scores")
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


def route(method, template):
    def register(handler):
        ROUTES.append(
            (method, template, re.compile(re.sub(r"{\w+}", "([^/]+)", template)), handler)
        )
        return handler

    return register


def one(rows, what):
    for row in rows:
        return row
    raise Refusal(404, f"{what} not found")


def limit_of(query, most):
    if int(query.get("limit", 50)) > most:
        raise Refusal(400, "The limit is too high")
    return int(query.get("limit", 50))


def numbered(rows, query):
    page, limit = int(query.get("page", 1)), limit_of(query, 100)
    totals = {"totalItems": len(rows), "totalPages": math.ceil(len(rows) / limit)}
    return {
        "data": rows[(page - 1) * limit :][:limit],
        "meta": {"page": page, "limit": limit, **totals},
    }


def filtered(rows, query):
    for condition in json.loads(query.get("filter", "[]")):
        assert (condition["type"], condition["operator"]) == ("stringOptions", "any of")
        among = set(condition["value"])
        rows = [row for row in rows if row[condition["column"]] in among]
    return rows


def parsed(text):
    with suppress(ValueError, TypeError):
        return json.loads(text)
    return text


def nulls(names):
    return dict.fromkeys(names.split())


def old_observation(row):
    unset = nulls(
        "completionStartTime model modelParameters version statusMessage promptId promptName "
        "promptVersion modelId inputPrice outputPrice totalPrice calculatedInputCost "
        "calculatedOutputCost calculatedTotalCost latency timeToFirstToken"
    )
    usage = {"usage": {"input": 0, "output": 0, "total": 0, "unit": None}}
    kept = {k: v for k, v in row.items() if k not in ("sessionId", "isRootObservation")}
    said = {name: parsed(row[name]) for name in GROUPS["io"]}
    return unset | usage | {"usageDetails": {}, "costDetails": {}} | kept | said


class Routes(Project):
    url = ""
    empty_pages = False  # An empty page comes before each one with rows.
    heaviest = math.inf  # The most observations that one query may match.
    largest_reply = 5_000_000
    default_window = False  # Old traces are hidden from a list with no `fromTimestamp`.
    bad_value = None  # A score with this value is turned down as it arrives.
    busy_writes = 0  # How many dataset writes meet a concurrent one.

    def has(self, path):
        if path.startswith("/v3/scores"):
            return self.version >= (3, 179)
        is_v4 = self.version >= (4,)
        return (
            is_v4
            if path.startswith("/v2/observations")
            else not (is_v4 and path.startswith(LEGACY))
        )

    def cursored(self, rows, query, most):
        start, limit = query.get("cursor", "0"), limit_of(query, most)
        if self.empty_pages and not start.startswith("+"):
            return [], {"cursor": f"+{start}"}
        end = int(start) + limit
        return rows[int(start) : end], {"cursor": str(end)} if end < len(rows) else {}

    @route("GET", "/health")
    def health(self, query, body):
        return {"status": "OK", "version": ".".join(map(str, self.version))}

    @route("GET", "/projects")
    def projects(self, query, body):
        owner = {"id": "organization-1", "name": "Shop"}
        return {"data": [{"id": PROJECT, "name": "support", "organization": owner, "metadata": {}}]}

    @route("GET", "/score-configs")
    def list_configs(self, query, body):
        return numbered(list(self.configs.values()), query)

    @route("GET", "/annotation-queues")
    def list_queues(self, query, body):
        return numbered(list(self.queues.values()), query)

    @route("GET", "/annotation-queues/{queueId}/items")
    def list_items(self, query, body, queue_id):
        if queue_id not in self.queues:
            raise Refusal(404, "Annotation queue not found")
        rows = [i for i in self.items[queue_id] if query.get("status") in (None, i["status"])]
        return numbered(rows, query)

    @route("GET", "/annotation-queues/{queueId}/items/{itemId}")
    def get_item(self, query, body, queue_id, item_id):
        rows = self.items[queue_id] if queue_id in self.queues else ()
        return one((item for item in rows if item["id"] == item_id), "Annotation queue item")

    @route("PATCH", "/annotation-queues/{queueId}/items/{itemId}")
    def change_item(self, query, body, queue_id, item_id):
        item = self.get_item(query, body, queue_id, item_id)
        item |= {
            "status": body["status"],
            "completedAt": now() if body["status"] == "COMPLETED" else None,
        }
        return item

    @route("GET", "/v2/observations")
    def new_observations(self, query, body):
        rows = filtered(self.observations, query)[::-1]
        if "filter" in query and len(rows) > self.heaviest:
            raise Refusal(422, "The query is too heavy")
        rows, meta = self.cursored(rows, query, 1000)
        groups = query.get("fields", "core,basic").split(",")
        names = [*CORE, *(name for group in groups for name in GROUPS.get(group, ()))]
        whole = query.get("expandMetadata", "").split(",")
        unset = nulls("modelId inputPrice outputPrice totalPrice") | {"projectId": PROJECT}
        data = [{name: row.get(name) for name in names} | unset for row in rows]
        for row in data if "metadata" in groups else ():
            row["metadata"] = {k: v if k in whole else v[:200] for k, v in row["metadata"].items()}
        if len(json.dumps(data)) > self.largest_reply:
            raise Refusal(413, "The response is too large")
        return {"data": data, "meta": meta}

    def _traces(self):
        heads = {row["traceId"]: row for row in reversed(self.observations)}
        return [
            nulls("release version userId")
            | {name: row[name] for name in ("name", "sessionId", "environment", "metadata")}
            | {name: parsed(row[name]) for name in GROUPS["io"]}
            | {
                "id": key,
                "timestamp": row["startTime"],
                "tags": [],
                "public": False,
                "htmlPath": "",
            }
            for key, row in heads.items()
        ]

    @route("GET", "/traces")
    def list_traces(self, query, body):
        hidden = self.default_window and "fromTimestamp" not in query
        return numbered([] if hidden else filtered(self._traces(), query), query)

    @route("GET", "/traces/{traceId}")
    def get_trace(self, query, body, trace_id):
        head = one((each for each in self._traces() if each["id"] == trace_id), "Trace")
        spans = [old_observation(row) for row in self.observations if row["traceId"] == trace_id]
        scores = [self._old_score(s) for s in self.scores if s.get("traceId") == trace_id]
        return head | {
            "observations": spans,
            "scores": [s for s in scores if s["name"] != "output"],
        }

    @route("GET", "/observations")
    def list_observations(self, query, body):
        return numbered(list(map(old_observation, filtered(self.observations, query))), query)

    @route("GET", "/observations/{observationId}")
    def get_observation(self, query, body, own_id):
        return old_observation(
            one((o for o in self.observations if o["id"] == own_id), "Observation")
        )

    @route("GET", "/sessions/{sessionId}")
    def get_session(self, query, body, own_id):
        traces = [each for each in self._traces() if each["sessionId"] == own_id]
        about = {"id": own_id, "projectId": PROJECT, "createdAt": DATES["createdAt"]}
        return about | {"environment": one(traces, "Session")["environment"], "traces": traces}

    @route("GET", "/v3/scores")
    def new_scores(self, query, body):
        if {"traceId", "sessionId"} <= query.keys():
            raise Refusal(400, "traceId and sessionId cannot be combined")
        rows = self.scores
        for name in query.keys() & {"id", "traceId", "sessionId"}:
            among = set(query[name].split(","))
            rows = [row for row in rows if row.get(name) in among]
        rows, meta = self.cursored(rows, query, 100)
        data = [self._new_score(row, query.get("fields", "")) for row in rows]
        return {"data": data, "meta": meta | {"limit": limit_of(query, 100)}}

    def _new_score(self, row, groups):
        names = ["id", "name", "source", "timestamp", "dataType", "value"]
        names += ["comment", "configId", "metadata"] * ("details" in groups)
        names += ["authorUserId", "queueId"] * ("annotation" in groups)
        shown = {name: row.get(name) for name in names} | DATES | {"projectId": PROJECT}
        shown["environment"] = row.get("environment", "default")
        if row["dataType"] == "BOOLEAN":
            shown["value"] = bool(row["value"])
        if "subject" in groups:
            kind = next(k for k in ("observation", "trace", "session") if row.get(f"{k}Id"))
            shown["subject"] = {"kind": kind, "id": row[f"{kind}Id"]}
        return shown

    def _old_score(self, row):
        shown = nulls("authorUserId comment metadata configId queueId") | DATES
        shown |= {"environment": "default"} | row
        if row["dataType"] != "NUMERIC":
            is_flag = row["dataType"] == "BOOLEAN"
            shown["stringValue"] = str(bool(row["value"])) if is_flag else row["value"]
            shown["value"] = row["value"] if is_flag else 0
        return shown

    @route("GET", "/v2/scores")
    def old_scores(self, query, body):
        rows = self.scores
        if "scoreIds" in query:
            rows = [row for row in rows if row["id"] in query["scoreIds"].split(",")]
        for name in query.keys() & {"traceId", "sessionId"}:
            rows = [row for row in rows if row.get(name) == query[name]]
        return numbered(list(map(self._old_score, rows)), query)

    @route("POST", "/scores")
    def create_scores(self, query, body):
        if isinstance(body, dict):
            self.queued.append(body | {"timestamp": now()})
            return {"id": body["id"]}
        if self.version < (4, 59):
            raise Refusal(400, "Expected an object")
        good = [score for score in body if score["value"] != self.bad_value]
        self.queued += [{"timestamp": now()} | score for score in good]
        errors = [{"message": "Invalid score"}] * (len(body) - len(good))
        said = {"accepted": len(good), "rejected": len(errors), "errors": errors}
        return 207 if errors else 202, said

    @route("POST", "/ingestion")
    def ingest(self, query, body):
        if self.version >= (4, 59):
            raise Refusal(404, "Not found")
        said = {"successes": [], "errors": []}
        for event in body["batch"]:
            if event["body"]["value"] == self.bad_value:
                said["errors"].append({"id": event["id"], "status": 400, "message": "Invalid"})
                continue
            said["successes"].append({"id": event["id"], "status": 201})
            if event["id"] not in self.envelopes:
                self.envelopes.add(event["id"])
                self.queued.append(event["body"] | {"timestamp": event["timestamp"]})
        return 207, said

    @route("DELETE", "/scores/{scoreId}")
    def delete_score(self, query, body, score_id):
        self.stored = {key: score for key, score in self.stored.items() if key[0] != score_id}
        return 204, None

    @route("GET", "/comments")
    def list_comments(self, query, body):
        rows = [
            c
            for c in self.comments
            if all(c[k] == query.get(k, c[k]) for k in ("objectType", "objectId"))
        ]
        return numbered(rows, query)

    @route("POST", "/comments")
    def create_comment(self, query, body):
        column = {"TRACE": "traceId", "OBSERVATION": "id", "SESSION": "sessionId"}[
            body["objectType"]
        ]
        content = body["content"].strip()
        if body["projectId"] != PROJECT or not 0 < len(content.encode("utf-16-le")) <= 10_000:
            raise Refusal(400, "Invalid request data")
        one(
            (row for row in self.observations if row[column] == body["objectId"]),
            "Reference object",
        )
        self.comments.append(body | DATES | {"id": secrets.token_hex(12), "content": content})
        return {"id": self.comments[-1]["id"]}

    @route("GET", "/v2/datasets")
    def list_datasets(self, query, body):
        return numbered(list(self.datasets.values()), query)

    @route("POST", "/v2/datasets")
    def create_dataset(self, query, body):
        made = nulls("description metadata inputSchema expectedOutputSchema") | DATES
        self.datasets[body["name"]] = made | {"id": body["name"], "projectId": PROJECT} | body
        return self.datasets[body["name"]]

    @route("POST", "/dataset-items")
    def create_dataset_item(self, query, body):
        name = body["datasetName"]
        dataset = one([self.datasets[name]] if name in self.datasets else [], "Dataset")
        if dataset["inputSchema"] == {"type": "object"} and not isinstance(body["input"], dict):
            raise Refusal(400, "The input does not match the dataset's schema")
        self.busy_writes -= 1
        if self.busy_writes >= 0 or self.dataset_items.get(body["id"], body)["datasetName"] != name:
            raise Refusal(409, "Conflict")
        more = {"status": "ACTIVE", "datasetId": dataset["id"], "mediaReferences": []}
        self.dataset_items[body["id"]] = body | DATES | more
        return self.dataset_items[body["id"]]

    @route("GET", "/dataset-items")
    def list_dataset_items(self, query, body):
        return numbered(list(self.dataset_items.values()), query)

    @route("DELETE", "/dataset-items/{id}")
    def delete_dataset_item(self, query, body, item_id):
        one(filter(None, [self.dataset_items.pop(item_id, None)]), "Dataset item")
        return {"message": "Deleted"}

    @route("GET", "/media/{mediaId}")
    def get_media(self, query, body, media_id):
        data = one(filter(None, [self.media.get(media_id)]), "Media")
        about = {"mediaId": media_id, "contentType": "image/png", "contentLength": len(data)}
        link = f"{self.url}/storage/{media_id}?signature=a%2Fb"
        return about | {"uploadedAt": now(), "url": link, "urlExpiry": now()}
