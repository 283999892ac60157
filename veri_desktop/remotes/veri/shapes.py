"""Reads and writes Veri's own shapes. Of an item, only its `id` is known for certain."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from veri_desktop.domain import exact_json, records
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.remote import RemoteConfig
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.targets import NewTarget, TargetKind, withhold_in
from veri_desktop.remotes.http import Http

QUEUES = "/v1/annotation-queues"

_TARGET_IDS = ("request_id", "span_id", "deployment_id", "thread_id", "experiment_id", "item_id")
_VERDICTS = ("scores", "score", "judge", "verdict", "verdicts")
_RULES = {
    "boolean": ("pass_when",),
    "categorical": ("pass_labels", "ordered"),
    "numeric": ("min", "max", "pass_threshold", "higher_is_better"),
    "text": (),
}


def path(base: str, *names: str) -> str:
    return "/".join([base, *(quote(name, safe="") for name in names)])


def pages(http: Http, route: str, **params: object) -> Iterator[Json]:
    after = None
    while True:
        page = http.get(route, after=after, **params)
        yield from page["data"]
        if not (page.get("has_more") and page["data"]) or page["data"][-1]["id"] == after:
            return
        after = page["data"][-1]["id"]


def row_pages(
    http: Http, dataset: str, since: int | None, **params: object
) -> Iterator[list[Json]]:
    while since is not None:
        page = http.get(path("/v1/datasets", dataset, "rows"), since=since, **params)
        yield page["rows"]
        since = page.get("next_cursor") if page["rows"] else None


def ordinary(value: Json) -> Any:
    """With Python's own numbers, for settings rather than content."""
    return json.loads(exact_json.dumps(value))


def config_of(evaluator: Json) -> RemoteConfig:
    version = ordinary(evaluator["version"])
    kind, given = version["output_type"], version.get("output_config") or {}
    numbers = given.get("label_values") or {}
    fields = {name: given.get(name) for name in _RULES.get(kind, ())}
    for name in ("scope", "method", "method_config", "bindings", "requires_reference"):
        fields[name] = version.get(name)
    if kind == "categorical":
        labels = enumerate(given.get("labels") or ())
        fields["labels"] = [{"name": name, "value": numbers.get(name, n)} for n, name in labels]
    fields["description"] = (
        version.get("description")
        or (fields["method_config"] or {}).get("instructions")
        or evaluator.get("description")
    )
    spec = ConfigSpec.checked(type=kind, **{k: v for k, v in fields.items() if v is not None})
    archived = bool(evaluator.get("archived_at"))
    return RemoteConfig(evaluator["id"], evaluator["name"], spec, version["version"], archived)


def evaluator_of(spec: ConfigSpec) -> dict[str, Json]:
    rules = {name: getattr(spec, name) for name in _RULES[spec.type] if name != "ordered"}
    if spec.type == "categorical":
        rules["labels"] = [label.name for label in spec.labels]
    shape = {
        "method": spec.method,
        "scope": spec.scope,
        "output_type": spec.type,
        "output_config": {name: rule for name, rule in rules.items() if rule not in (None, ())},
        "description": spec.description,
    }
    extras = {"method_config": spec.method_config, "bindings": spec.bindings}
    return shape | {name: value for name, value in extras.items() if value}


def settings_of(queue: Json) -> QueueSettings:
    return QueueSettings.model_construct(
        name=queue["name"],
        description=queue.get("description") or "",
        instructions=queue.get("instructions") or "",
        target_type=queue["target_type"],
        reservation_minutes=int(queue.get("reservation_minutes") or 15),
    )


def counts_of(queue: Json) -> Counts:
    counts = queue.get("counts") or {}
    return Counts(*(int(counts.get(status) or 0) for status in Counts.__slots__))


def target_ids(item: Json, context: Json) -> dict[str, str]:
    """Whichever of the fields that name a target can be found."""
    holders = [h for h in (context, item.get("target"), item) if isinstance(h, dict)]
    return {n: h[n] for h in holders for n in _TARGET_IDS if isinstance(h.get(n), str) and h[n]}


def target_of(item_id: str, ids: dict[str, str], context: Json, kind: TargetKind) -> NewTarget:
    """The context is kept whole, whatever its shape."""
    target = records.target_of(context, exact_json.dumps(context), records.locate(context, {}))
    own = {"thread": "thread_id", "experiment_item": "item_id"}.get(kind, "request_id")
    target.kind, target.external_id = kind, ids.get("span_id") or ids.get(own) or item_id
    target.application = ids.get("experiment_id") or ids.get("deployment_id") or ""
    if isinstance(context, dict):
        withhold_in(target.content.layout, [[name] for name in _VERDICTS if name in context])
    return target
