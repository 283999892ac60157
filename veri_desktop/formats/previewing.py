"""Shows how the start of a file would be read, and stores nothing."""

import time
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from veri_desktop.domain import fields, messages
from veri_desktop.domain.targets import NewTarget
from veri_desktop.formats import reading, sources
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.problems import Problems
from veri_desktop.formats.reading import Found
from veri_desktop.formats.sources import Records

_TARGETS = 20
_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Preview:
    format: str
    fields: list[str]
    id_field: str | None
    input_field: str | None
    output_field: str | None
    expected_field: str | None
    targets: list[NewTarget]
    problems: list[str]
    thread_field: str | None = None
    sheets: tuple[str, ...] = ()


def preview(path: Path, options: ImportOptions) -> Preview:
    """Raises `Invalid` if there is nothing to show."""
    problems = Problems(path.name, tolerated=True)
    reader = reading.Reader(options.choices, problems.add, lambda: None)
    with (
        sources.opened(path, options.encoding) as source,
        closing(reading.records_in(source, options.sheet)) as found,
        closing(reader.targets(_start_of(found), options.target_type, options.application)) as read,
    ):
        shown = list(islice(read, _TARGETS))
    if not shown and not problems.count:
        raise problems.nothing_read()
    # An assembled record's fields are ours, so choosing them would find nothing.
    paths = {m: fields.dotted(p) for one in reversed(shown) for m, p in one.paths.items()}
    used = {meaning: field for meaning, field in paths.items() if field in reader.field_names}
    return Preview(
        source.format + (_family(shown[0]) if shown else ""),
        reader.field_names,
        used.get("id"),
        used.get("input"),
        used.get("output"),
        used.get("expected"),
        targets=[one.target for one in shown],
        problems=[*problems.named, *map(reader.lacking, sorted(reader.unseen)), *source.remarks],
        thread_field=used.get("thread"),
        sheets=source.sheets,
    )


def _start_of(found: Records) -> Records:
    deadline = None
    for record in found:
        yield record
        deadline = deadline or time.monotonic() + _SECONDS
        if time.monotonic() > deadline:
            return


def _family(found: Found) -> str:
    layout = found.target.content.layout
    if "spans" in layout:
        return " of traces with spans"
    if "input" not in layout and "output" not in layout:
        return " with no input or output that could be recognised"
    is_chat = messages.chat_in(found.target.content.read().input)
    return " of conversations" if is_chat else " of inputs and outputs"
