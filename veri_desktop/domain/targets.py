"""Targets: the things that get judged, and the stored text of each."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Final, Literal, NamedTuple, TypedDict

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json

TargetKind = Literal["trace", "span", "thread", "experiment_item"]
Path = list[str | int]

MAX_RECORD_BYTES = 50_000_000
WITHHELD_MARKER = "[verdict hidden until you finish this item]"


class Absent(Enum):
    """A part that the record does not have, which is not the same as null or empty."""

    ABSENT = "absent"


ABSENT: Final = Absent.ABSENT


class Place(TypedDict, total=False):
    """Where a part is: at `path` in the record (sliced, if a list), or given as `value`."""

    path: Path
    start: int
    stop: int
    fields: list[str]  # Only these fields of the object.
    system: Path  # A system prompt that the record keeps beside its messages.
    value: Json


class Layout(TypedDict, total=False):
    """How to read a record. Pointing into it, rather than copying, stores each text once."""

    input: Place
    output: Place
    expected: Place
    after: Place  # Turns of a conversation that follow the output under review.
    documents: Place  # What was retrieved for the model to answer from.
    withheld: list[Path]  # Fields that hold someone's verdict.
    spans: list[list[Json]]  # A trace's outline, which `spans.outline` reads.


@dataclass(frozen=True, slots=True)
class Parts:
    source: str
    record: Json
    input: Json
    output: Json
    expected: Json
    after: Json
    documents: Json = ABSENT


@dataclass(frozen=True, slots=True)
class Content:
    """A record's JSON text as it arrived, and its layout."""

    source: str
    layout: Layout

    @classmethod
    def of(cls, **parts: Json) -> Content:
        """Content for an `input`, `output` or `expected` that came from no file."""
        layout = {name: {"path": [name]} for name in parts}
        return cls(exact_json.dumps(parts), layout)  # type: ignore[arg-type]

    def read(self, *, blind: bool = False) -> Parts:
        record, source = exact_json.DECODER.decode(self.source), self.source
        if blind and (withheld := self.layout.get("withheld")):
            for path in withheld:
                holder = value_at(record, path[:-1])
                if value_at(holder, path[-1:]) is not ABSENT:
                    holder[path[-1]] = WITHHELD_MARKER
            source = exact_json.dumps(record)
        return Parts(
            source,
            record,
            part_at(record, self.layout.get("input")),
            part_at(record, self.layout.get("output")),
            part_at(record, self.layout.get("expected")),
            part_at(record, self.layout.get("after")),
            part_at(record, self.layout.get("documents")),
        )


def value_at(value: Json, path: Path) -> Json:
    for step in path:
        if not isinstance(value, (dict, list)):
            return ABSENT
        try:
            value = value[step]  # type: ignore[index]
        except LookupError, TypeError:
            return ABSENT
    return value


def part_at(record: Json, place: Place | None) -> Json:
    if place is None:
        return ABSENT
    if "value" in place:
        return place["value"]
    value = value_at(record, place["path"])
    if isinstance(value, dict) and "fields" in place:
        return {field: value[field] for field in place["fields"]}
    if not isinstance(value, list):
        return value
    value = value[place.get("start") : place.get("stop")]
    if "system" in place:
        value.insert(0, {"role": "system", "content": value_at(record, place["system"])})
    return value


def withhold_in(layout: Layout, verdicts: list[Path]) -> bool:
    """Marks fields as holding verdicts, and says whether that changed anything."""
    known = layout.get("withheld", [])
    seen = set(map(tuple, known))
    if new := [path for path in verdicts if tuple(path) not in seen]:
        layout["withheld"] = known + new
    return bool(new)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def content_digest(value: Json) -> str:
    """The same for any spacing, escaping or order of keys, and different if a digit differs."""
    return hashlib.sha256(exact_json.encoded(value, sort_keys=True)).hexdigest()[:24]


class Facts(NamedTuple):
    """What traces are listed and filtered by."""

    name: str | None = None
    status: str | None = None  # ok or error
    latency_ms: float | None = None
    cost: float | None = None
    tokens: int | None = None
    metadata: str = ""  # See `fields.metadata_text`.


@dataclass(slots=True)
class NewTarget:
    """A target on its way in. One id with two digests is two targets."""

    external_id: str
    digest: str
    content: Content
    kind: TargetKind = "trace"
    application: str = ""
    preview: str = ""
    occurred_at: datetime | None = None
    thread_id: str | None = None
    parent_id: str | None = None  # The trace that a span belongs to.
    facts: Facts = Facts()  # noqa: RUF009 (a tuple)


@dataclass(frozen=True, slots=True)
class Target:
    id: str
    kind: TargetKind
    application: str
    external_id: str
    occurred_at: datetime | None
    created_at: datetime
    content: Content | None  # None once the target has been deleted.

    def read(self, *, blind: bool = False) -> Parts | None:
        return self.content.read(blind=blind) if self.content else None
