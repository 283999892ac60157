"""Score configs, which Veri calls evaluators."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from veri_desktop.domain.base import Name
from veri_desktop.domain.errors import Conflict, Forbidden, Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.score_configs import (
    MAX_LABELS,
    ConfigSpec,
    Method,
    Scope,
    ScoreConfig,
    ScoreType,
)
from veri_desktop.domain.selection import Ordinal
from veri_desktop.domain.wire import Message
from veri_desktop.domain.wording import plain_number
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, PEOPLE, page, reply, router, stamp
from veri_desktop.store import score_configs, users
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

admins = router(ADMINS, "/v1/evaluators")
people = router(PEOPLE, "/v1/evaluators")


class OutputConfig(Message):
    pass_when: bool | None = None
    labels: list[str] | None = Field(default=None, max_length=MAX_LABELS)
    pass_labels: list[str] | None = None
    label_values: dict[str, float] | None = None  # Ours: a number for each label.
    ordered: bool | None = None  # Ours.
    min: float | None = None
    max: float | None = None
    pass_threshold: float | None = None
    higher_is_better: bool | None = None


class EvaluatorChange(Message):
    method: Method | None = None
    scope: Scope | None = None
    output_type: ScoreType | None = None
    output_config: OutputConfig | None = None
    method_config: dict[str, Any] | None = None
    bindings: dict[str, str] | None = None
    requires_reference: bool | None = None
    description: str | None = None

    def applied_to(self, earlier: ConfigSpec | None) -> ConfigSpec:
        fields: dict[str, Any] = dict(earlier or ())
        if self.output_config or self.output_type not in (None, fields.get("type")):
            numbers = {label.name: label.value for label in fields.get("labels", ())}
            fields = {k: v for k, v in fields.items() if k not in OutputConfig.model_fields}
            fields["type"] = self.output_type or fields["type"]
            fields |= _answer_settings(
                fields["type"], self.output_config or OutputConfig(), numbers
            )
        rest = {"name", "output_type", "output_config"}
        return ConfigSpec.checked(**fields | self.model_dump(exclude=rest, exclude_none=True))


class NewEvaluator(EvaluatorChange):
    name: Name
    method: Method
    output_type: ScoreType


def _answer_settings(
    kind: ScoreType, config: OutputConfig, earlier_numbers: dict[str, float]
) -> dict[str, Any]:
    settings = config.model_dump(exclude={"label_values"}, exclude_none=True)
    if kind == "boolean":
        settings.setdefault("pass_when", True)
    if config.label_values and config.label_values.keys() != set(config.labels or ()):
        raise Invalid("label_values needs a number for each of the labels, and for no other.")
    if config.labels:
        same_labels = earlier_numbers.keys() == set(config.labels)
        numbers = config.label_values or (earlier_numbers if same_labels else {})
        settings["labels"] = [
            {"name": name, "value": numbers.get(name, place)}
            for place, name in enumerate(config.labels)
        ]
    return settings


def _output_config(spec: ConfigSpec) -> Json:
    config: dict[str, Json] = {}
    if spec.type == "boolean":
        config = {"pass_when": spec.pass_when}
    elif spec.type == "categorical":
        config = {
            "labels": [label.name for label in spec.labels],
            "pass_labels": list(spec.pass_labels) or None,
            "label_values": {label.name: plain_number(label.value) for label in spec.labels},
            "ordered": spec.ordered,
        }
    elif spec.type == "numeric":
        config = dict(zip(("min", "max"), spec.bounds, strict=True))
        config |= {"pass_threshold": spec.pass_threshold, "higher_is_better": spec.higher_is_better}
    return {name: value for name, value in config.items() if value is not None}


def version_shape(config: ScoreConfig) -> dict[str, Json]:
    spec = config.spec
    return {
        "evaluator_id": config.id,
        "name": config.name,
        "version": config.version,
        "description": spec.description,
        "method": spec.method,
        "scope": spec.scope,
        "output_type": spec.type,
        "output_config": _output_config(spec),
        "method_config": spec.method_config,
        "bindings": spec.bindings,
        "requires_reference": spec.requires_reference,
        "created_at": stamp(config.created_at),
    }


def _shape(tx: Transaction, config: ScoreConfig) -> Json:
    return {
        "id": config.id,
        "name": config.name,
        "description": config.spec.description,
        "latest_version": config.latest_version,
        "archived_at": stamp(config.archived_at),
        "version": version_shape(config),
        "versions": [version_shape(each) for each in score_configs.versions(tx, config.id)],
    }


def pin_of(evaluator: str, version: int | None) -> str:
    return f"{evaluator}@{version}" if version else evaluator


def revise(tx: Transaction, latest: ScoreConfig, spec: ConfigSpec) -> ScoreConfig:
    if latest.archived_at and spec != latest.spec:
        raise Conflict(f"“{latest.name}” is archived, so it takes no new version.", "archived")
    return score_configs.revise(tx, latest.id, spec)


@admins.post("")
def create_evaluator(call: Caller, body: NewEvaluator) -> Response:
    with call.site.write() as tx:
        return reply(_shape(tx, score_configs.create(tx, body.name, body.applied_to(None))))


@people.get("")
def list_evaluators(call: Caller, include_archived: bool = False) -> Response:
    with call.site.read() as tx:
        configs = sorted(call.configs(tx, include_archived), key=lambda c: c.id, reverse=True)
        return page([_shape(tx, config) for config in configs], len(configs))


@people.get("/{evaluator}")
def get_evaluator(
    call: Caller, evaluator: str, version: Annotated[Ordinal | None, Query()] = None
) -> Response:
    with call.site.read() as tx:
        config = score_configs.find(tx, pin_of(evaluator, version), LOCAL)
        if not call.is_admin and config.id not in users.configs_in_reach(tx, call.user.id):
            raise Forbidden("No queue that is open to you uses this evaluator.")
        return reply(_shape(tx, config))


@admins.post("/{evaluator}/versions")
def add_version(call: Caller, evaluator: str, body: EvaluatorChange) -> Response:
    with call.site.write(alone=True) as tx:
        latest = score_configs.find(tx, evaluator, LOCAL)
        return reply(_shape(tx, revise(tx, latest, body.applied_to(latest.spec))))


@admins.delete("/{evaluator}")
def archive_evaluator(call: Caller, evaluator: str) -> Response:
    with call.site.write(alone=True) as tx:
        config = score_configs.find(tx, evaluator, LOCAL)
        if not config.archived_at:
            score_configs.set_archived(tx, config.id, True)
        return reply(_shape(tx, score_configs.find(tx, config.id)))
