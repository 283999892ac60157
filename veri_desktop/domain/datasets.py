"""Datasets: append-only streams of rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from veri_desktop.domain import conversation
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import ABSENT, Parts, TargetKind

DatasetFormat = Literal["prompt", "preference", "completion", "chat", "eval"]


@dataclass(frozen=True, slots=True)
class Dataset:
    id: str
    name: str
    format: DatasetFormat | None  # Set by the first row, if not before.
    head_row: int
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Row:
    row_id: int
    body: str  # JSON text.


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    dataset_id: str
    seq: int
    name: str
    head_row: int
    note: str | None
    created_at: datetime


def eval_row(kind: TargetKind, parts: Parts, correction: Json, metadata: dict[str, Json]) -> Json:
    """A test case. Without a correction, the model's own output is the expected answer."""
    expected = conversation.answer_of(parts.output) if correction is ABSENT else correction
    return {
        "turns" if kind == "thread" else "input": None if parts.input is ABSENT else parts.input,
        "expected": None if expected is ABSENT else expected,
        "metadata": metadata,
    }
