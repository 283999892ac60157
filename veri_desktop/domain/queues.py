"""Queues and their items."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from veri_desktop.domain.base import Named
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.score_configs import Scope, ScoreConfig
from veri_desktop.domain.targets import TargetKind

ItemStatus = Literal["pending", "reserved", "completed", "skipped"]

MAX_RESERVATION_MINUTES = 1440
MAX_REVIEWS_PER_ITEM = 100
HIGH_SKIP_RATE = 0.2
ENOUGH_TO_JUDGE_SKIPS = 10

SCOPES_FOR: dict[TargetKind, tuple[Scope, ...]] = {
    "trace": ("single_turn",),
    "span": ("single_turn",),
    "thread": ("thread",),
    "experiment_item": ("single_turn", "thread"),
}


class QueueSettings(Named):
    description: str = ""
    instructions: str = ""
    target_type: TargetKind = "trace"
    reservation_minutes: int = Field(default=15, ge=1, le=MAX_RESERVATION_MINUTES)
    reviews_per_item: int = Field(default=1, ge=1, le=MAX_REVIEWS_PER_ITEM)
    blind: bool = True
    dataset: str | None = None  # Where corrections go, by name.

    def takes(self, kind: TargetKind) -> bool:
        return kind == self.target_type or (kind, self.target_type) == ("span", "trace")


@dataclass(frozen=True, slots=True)
class Queue:
    id: str
    connection_id: str
    settings: QueueSettings
    pins: tuple[ScoreConfig, ...]
    created_at: datetime
    archived_at: datetime | None

    @property
    def name(self) -> str:
        return self.settings.name

    def takes(self, kind: TargetKind) -> bool:
        return self.settings.takes(kind)


@dataclass(frozen=True, slots=True)
class Counts:
    pending: int
    reserved: int
    completed: int
    skipped: int

    @property
    def finished(self) -> int:
        return self.completed + self.skipped

    @property
    def open(self) -> int:
        return self.pending + self.reserved

    @property
    def total(self) -> int:
        return self.open + self.finished

    @property
    def high_skip_rate(self) -> float | None:
        """The share of finished items that were skipped, when it is high enough to flag."""
        if self.finished < ENOUGH_TO_JUDGE_SKIPS:
            return None
        rate = self.skipped / self.finished
        return rate if rate >= HIGH_SKIP_RATE else None


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    queue_id: str
    position: int  # From 1, without gaps.
    target_id: str
    status: ItemStatus
    external_id: str
    preview: str


def check_pins(target_type: TargetKind, pins: Sequence[ScoreConfig]) -> None:
    if not pins:
        raise Invalid("A queue needs at least one score config.")
    seen = set()
    for pin in pins:
        if pin.id in seen:
            raise Invalid(f"The score config “{pin.name}” is listed twice.")
        seen.add(pin.id)
        if pin.spec.scope not in SCOPES_FOR[target_type]:
            scope = "whole threads" if pin.spec.scope == "thread" else "single turns"
            kind = target_type.replace("_", " ")
            raise Invalid(f"“{pin.name}” scores {scope}, so it does not fit a {kind} queue.")
    if len({pin.spec.scope for pin in pins}) > 1:
        raise Invalid("A queue's score configs must all score single turns, or all whole threads.")


def backlog_only_grows(daily_backlogs: Sequence[int], backlog_now: int) -> bool:
    """`daily_backlogs` is the open count after each day's last addition, oldest first."""
    if len(daily_backlogs) < 3:
        return False
    first, second, third = daily_backlogs[-3:]
    return first < second < min(third, backlog_now)
