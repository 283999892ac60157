"""What a Langfuse project holds, and how it takes scores: late, and dropping bad ones silently."""

import secrets
from datetime import UTC, datetime, timedelta

PROJECT = "project-1"
START = datetime(2026, 3, 1, tzinfo=UTC)
DATES = dict.fromkeys(("createdAt", "updatedAt"), "2026-03-01T00:00:00.000Z")
TONE = [{"label": label, "value": n} for n, label in enumerate(["Bad", "Average", "Good"])]


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Project:
    def __init__(self, version):
        self.version = tuple(map(int, version.split(".")))
        self.configs, self.queues, self.items, self.media = {}, {}, {}, {}
        self.observations, self.comments = [], []
        self.datasets, self.dataset_items = {}, {}
        self.stored = {}  # Scores, by id, name and date.
        self.queued, self.envelopes = [], set()
        self.stalled = False  # Otherwise queued scores are taken in before the next request.

    def config(self, name, kind, **fields):
        made = {"id": secrets.token_hex(12), "name": name, "dataType": kind, "isArchived": False}
        made |= DATES | {"projectId": PROJECT} | fields
        self.configs[made["id"]] = made
        return made

    def rubric(self):
        return [
            self.config("tone", "CATEGORICAL", categories=TONE),
            self.config("correct", "BOOLEAN"),
            self.config("helpful", "NUMERIC", minValue=0, maxValue=5),
        ]

    def observe(self, trace_id, number, parent=None, **fields):
        """Its input is “question NUMBER”, and a higher number is later."""
        start = START + timedelta(seconds=number)
        made = {
            "id": secrets.token_hex(8),
            "traceId": trace_id,
            "parentObservationId": parent,
            "isRootObservation": parent is None,
            "type": "GENERATION" if parent else "SPAN",
            "name": "model" if parent else "agent",
            "startTime": start.isoformat(),
            "endTime": (start + timedelta(milliseconds=500)).isoformat(),
            "level": "DEFAULT",
            "environment": "production",
            "sessionId": None,
            "input": f"question {number}",
            "output": f"answer {number}",
            "metadata": {},
        }
        self.observations.append(made | fields)
        return self.observations[-1]

    def trace(self, number, **fields):
        """An agent and the model call inside it. Gives the trace's id."""
        root = self.observe(secrets.token_hex(16), number, **fields)
        self.observe(root["traceId"], number, root["id"], input=f"prompt {number}")
        return root["traceId"]

    def delete_trace(self, trace_id):
        """Its scores go with it, and its queue items stay."""
        self.observations = [o for o in self.observations if o["traceId"] != trace_id]
        self.stored = {k: s for k, s in self.stored.items() if s.get("traceId") != trace_id}

    def queue(self, object_ids, kind="TRACE", configs=None, name="refunds"):
        """Gives its items, in the order that they are listed."""
        queue_id, config_ids = secrets.token_hex(12), [c["id"] for c in configs or self.rubric()]
        about = {"name": name, "description": None, "scoreConfigIds": config_ids}
        self.queues[queue_id] = {"id": queue_id, **about, **DATES}
        common = {"queueId": queue_id, "objectType": kind, "status": "PENDING", **DATES}
        self.items[queue_id] = [
            {"id": secrets.token_hex(12), "objectId": each, "completedAt": None, **common}
            for each in object_ids
        ]
        return self.items[queue_id]

    @property
    def scores(self):
        self.work()
        return list(self.stored.values())

    def judge(self, name, value, kind="NUMERIC", source="EVAL", **fields):
        score = {"id": secrets.token_hex(12), "name": name, "value": value, "dataType": kind}
        self._keep(score | {"source": source, "timestamp": now()} | fields)

    def work(self):
        while self.queued and not self.stalled:
            score = self.queued.pop(0)
            if self._is_sound(score):
                config = self.configs.get(score.get("configId"), {"name": "output"})
                self._keep(score | {"name": config["name"]})

    def _keep(self, score):
        key = (score["id"], score["name"], score["timestamp"][:10])
        if key not in self.stored or self.stored[key]["timestamp"] < score["timestamp"]:
            self.stored[key] = score

    def _is_sound(self, score):
        kind, value, config = (
            score["dataType"],
            score["value"],
            self.configs.get(score.get("configId")),
        )
        if not score.get("id") or bool(score.get("sessionId")) == bool(score.get("traceId")):
            return False
        if kind == "CORRECTION":
            return self.version >= (3, 143) and not (score.get("sessionId") or config)
        if not config or config["isArchived"] or config["dataType"] != kind:
            return False
        if kind == "CATEGORICAL":
            return value in [each["label"] for each in config["categories"]]
        if kind == "TEXT":
            return isinstance(value, str) and 1 <= len(value) <= 500
        if isinstance(value, bool | str):
            return False
        low, high = (
            (0, 1) if kind == "BOOLEAN" else (config.get("minValue"), config.get("maxValue"))
        )
        return (low is None or value >= low) and (high is None or value <= high)
