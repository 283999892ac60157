"""The `.veripack` file: gzipped JSON Lines of a header, its entries, and a line that ends it."""

import gzip
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from pydantic import ConfigDict, Field, StrictBool, TypeAdapter, ValidationError

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import Model, Name
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.reviews import Outcome
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.selection import Instant, Ordinal
from veri_desktop.domain.spans import Span
from veri_desktop.domain.targets import MAX_RECORD_BYTES, Content, Layout, TargetKind
from veri_desktop.formats import sources

VERSION = 1
SUFFIX = ".veripack"

Id = Annotated[str, Field(pattern=r"^[\w.:-]{1,100}$")]
_LONGEST_LINE = 5 * MAX_RECORD_BYTES  # A record and its layout, escaped.
_SPANS = TypeAdapter(list[Span], config=ConfigDict(defer_build=True))
_END = {"end": True}


class Config(Model):
    id: Id  # Of the version, where the pack was made.
    name: Name
    spec: ConfigSpec


class Header(Model):
    veripack: int = VERSION
    holds: Literal["items", "answers"]
    queue_id: Id
    queue: QueueSettings
    configs: tuple[Config, ...] = ()


class Person(Model):
    id: Id
    name: str = Field(min_length=1, max_length=200)


class Item(Model):
    type: Literal["item"] = "item"
    id: Id
    external_id: str = Field(min_length=1, max_length=500)
    kind: TargetKind
    application: str = Field(max_length=500)
    occurred_at: Instant | None
    source: str
    layout: str

    def read(self) -> tuple[Content, Json]:
        """With its input. Raises `Invalid` unless the record can be read by the layout."""
        sources.check_text(self.source)
        exact_json.loads(self.source)
        try:
            content = Content(self.source, _layout(self.layout))
            return content, content.read(blind=True).input
        except ValueError, TypeError, LookupError, RecursionError:
            raise Invalid("Its layout does not fit its record.") from None


@lru_cache(maxsize=1)  # Most items have the layout of the one before.
def _layout(text: str) -> Layout:
    layout: Layout = exact_json.DECODER.decode(text)
    if spans := _Layout.model_validate(layout).spans:
        _SPANS.validate_json(json.dumps(spans), strict=True)
    return layout


class _Place(Model):
    path: list[str | int] = Field(default_factory=list)
    start: int = 0
    stop: int = 0
    fields: list[str] = Field(default_factory=list)
    system: list[str | int] = Field(default_factory=list)
    value: Any = None


class _Layout(Model):
    input: _Place | None = None
    output: _Place | None = None
    expected: _Place | None = None
    after: _Place | None = None
    documents: _Place | None = None
    withheld: list[list[str | int]] = Field(default_factory=list)
    spans: list[Any] = Field(default_factory=list)


class Answer(Model):
    type: Literal["review"] = "review"
    id: Id
    revision: Ordinal
    item_id: Id
    reviewer: Person
    outcome: Outcome
    answers: dict[Id, StrictBool | int | float | str]
    note: str | None
    correction: str | None  # JSON text.
    for_dataset: bool
    seconds: float = Field(ge=0)
    verdict_seen: bool
    completed_at: Instant


SAME_IN_A_REVIEW = (
    *("revision", "item_id", "outcome", "note", "correction"),
    *("seconds", "verdict_seen", "completed_at"),
)


class Remark(Model):
    type: Literal["comment"] = "comment"
    id: Id
    item_id: Id
    reviewer: Person
    body: str = Field(pattern=r"\S")


Entry = Item | Answer | Remark
_ENTRIES: dict[tuple[str, str], type[Entry]] = {
    ("items", "item"): Item,
    ("answers", "review"): Answer,
    ("answers", "comment"): Remark,
}


def write(file: IO[bytes], header: Header, entries: Iterable[Entry]) -> int:
    count = 0
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
        packed.write(_line(header))
        for entry in entries:
            packed.write(_line(entry))
            count += 1
        packed.write(json.dumps(_END).encode() + b"\n")
    return count


def _line(model: Model) -> bytes:
    fields = model.model_dump().items()
    plain = {name: v.isoformat() if isinstance(v, datetime) else v for name, v in fields}
    return exact_json.encoded(plain) + b"\n"


@contextmanager
def opened(path: Path) -> Iterator[tuple[Header, Iterator[Entry], sources.Source]]:
    with sources.opened(path) as source:
        opening = _parsed(source.stream.readline(MAX_RECORD_BYTES))
        version = opening.get("veripack")
        if not isinstance(version, int):
            raise Invalid(f"{path.name} is not a review pack.")
        if version > VERSION:
            raise Invalid(f"{path.name} was made by a newer Veri Desktop. Install the latest.")
        try:
            header = Header(**opening)
        except ValidationError:
            raise damaged(path, 1) from None
        yield header, _entries(path, header, source.stream), source


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}


def _entries(path: Path, header: Header, stream: IO[bytes]) -> Iterator[Entry]:
    number = 2
    while (line := _parsed(stream.readline(_LONGEST_LINE))) != _END:
        try:
            entry = _ENTRIES[header.holds, str(line.get("type"))](**line)
            if isinstance(entry, Answer) and entry.correction is not None:
                exact_json.loads(entry.correction)
        except KeyError, ValidationError, Invalid:
            raise damaged(path, number) from None
        yield entry
        number += 1
    stream.read(1)  # Reaching the end is what checks the checksum.


def damaged(path: Path, line: int) -> Invalid:
    return Invalid(f"{path.name} is damaged or incomplete at line {line:,}. Ask for it again.")
