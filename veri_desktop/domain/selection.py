"""The two ways in which Veri chooses targets: by naming them, or by their scores."""

from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from veri_desktop.domain.base import Model
from veri_desktop.domain.targets import TargetKind

# Names the targets that came with no application, where a reference cannot be empty.
DEFAULT_APPLICATION = "default"


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("That time is out of range.") from None


Instant = Annotated[datetime, AfterValidator(_in_utc)]
Ordinal = Annotated[int, Field(ge=1, le=999_999_999)]


class TargetRef(Model):
    """One target, by its outside ids or by our own `target_id`.

    A deployment is a target's application, and so is the experiment of an experiment item.
    """

    request_id: str | None = None
    span_id: str | None = None  # With its trace's request_id, unless it is a target already.
    deployment_id: str | None = None
    thread_id: str | None = None
    target_revision: str | None = None  # The digest of its content.
    experiment_id: str | None = None
    item_id: str | None = None
    target_id: str | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        ids = (self.span_id or self.request_id, self.thread_id, self.item_id, self.target_id)
        if sum(map(bool, ids)) != 1 or bool(self.item_id) != bool(self.experiment_id):
            raise ValueError(
                "Name a target by its request_id, by deployment_id and thread_id, or by "
                "experiment_id and item_id."
            )
        return self

    @property
    def kind(self) -> TargetKind | None:
        """None for a `target_id`, which may be of any kind."""
        if self.span_id or self.request_id:
            return "span" if self.span_id else "trace"
        return "thread" if self.thread_id else "experiment_item" if self.item_id else None

    @property
    def name(self) -> str:
        return str(
            self.span_id or self.request_id or self.thread_id or self.item_id or self.target_id
        )

    @property
    def application(self) -> str | None:
        return self.experiment_id or self.deployment_id


def outside_ids(kind: TargetKind, application: str, external_id: str) -> dict[str, str]:
    """A target's type, and the fields of a `TargetRef` that name it."""
    application = application or DEFAULT_APPLICATION
    if kind == "experiment_item":
        return {"target_type": kind, "experiment_id": application, "item_id": external_id}
    field = {"trace": "request_id", "span": "span_id", "thread": "thread_id"}[kind]
    return {"target_type": kind, "deployment_id": application, field: external_id}


class ScoreFilter(Model):
    """Bounds are inclusive. An `evaluator` with no version matches all of its versions."""

    model_config = ConfigDict(populate_by_name=True)

    evaluator: str | None = None
    evaluator_version: Ordinal | None = None
    passed: bool | None = None
    label: str | None = None
    min: float | None = None
    max: float | None = None
    target_type: TargetKind | None = None
    request_id: str | None = None
    deployment_id: str | None = None
    thread_id: str | None = None
    experiment_id: str | None = None
    since: Instant | None = Field(default=None, alias="from")
    until: Instant | None = Field(default=None, alias="to")
