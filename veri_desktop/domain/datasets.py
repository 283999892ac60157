"""Datasets: append-only streams of rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from veri_desktop.domain import conversation
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import ABSENT, Parts, TargetKind

DatasetFormat = Literal["prompt", "preference", "completion", "chat", "eval"]

# A row needs all of the fields in one of its format's sets. Narrower formats come first.
_FIELDS_OF: dict[DatasetFormat, tuple[tuple[str, ...], ...]] = {
    "preference": (("chosen", "rejected"),),
    "completion": (("prompt", "completion"), ("text",)),
    "eval": (("input",), ("turns",)),
    "chat": (("messages",),),
    "prompt": (("prompt",),),
}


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


def _fits(format: DatasetFormat, row: Json) -> bool:
    return isinstance(row, dict) and any(row.keys() >= set(f) for f in _FIELDS_OF[format])


def format_of(row: Json) -> DatasetFormat:
    return next((format for format in _FIELDS_OF if _fits(format, row)), "eval")


def check_row(format: DatasetFormat, row: Json, number: int = 1) -> None:
    if not _fits(format, row):
        needs = ", or ".join(" and ".join(fields) for fields in _FIELDS_OF[format])
        message = f"Row {number} does not fit the {format} format: it needs {needs}."
        raise Invalid(message, "dataset_format")


def eval_row(kind: TargetKind, parts: Parts, correction: Json, metadata: dict[str, Json]) -> Json:
    """A test case. Without a correction, the model's own output is the expected answer."""
    expected = conversation.answer_of(parts.output) if correction is ABSENT else correction
    return {
        "turns" if kind == "thread" else "input": None if parts.input is ABSENT else parts.input,
        "expected": None if expected is ABSENT else expected,
        "metadata": metadata,
    }
