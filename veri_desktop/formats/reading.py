"""Turns a file's records into targets, putting spans, events and threads together."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from veri_desktop.domain import fields, messages, records, spans, traces
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.span_fields import is_span, read_span, trace_id_of
from veri_desktop.domain.targets import ABSENT, NewTarget, Path, TargetKind, value_at
from veri_desktop.domain.threads import thread_target
from veri_desktop.domain.wording import shortened
from veri_desktop.formats import json_files, otlp, tables, workbooks
from veri_desktop.formats.sources import NOT_TEXT, BadLine, Record, Records, Source
from veri_desktop.formats.spool import Spool

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_RECORDS_TO_LOOK_AT = 30
_MOST_FIELDS = 300


@dataclass(slots=True)
class Found:
    line: int
    target: NewTarget
    record: Json
    paths: dict[str, Path]  # The fields that were recognised or chosen.


def records_in(source: Source, sheet: str | None) -> Generator[Record | BadLine]:
    start = source.stream.read(4)
    source.stream.seek(0)
    if start in _WORKBOOK_STARTS:
        yield from workbooks.read(source, sheet)
        return
    with source.text() as text:
        head = text.read(json_files.HEAD)
        text.seek(0)
        if head[:1000].count("\0") > 1:
            raise Invalid(f"{source.name} cannot be read as JSON, CSV or a workbook. {NOT_TEXT}")
        if head.startswith('{"veripack":'):
            raise Invalid(f"{source.name} is a review pack. Rename it to end in .veripack.")
        looks_like_json = head.lstrip()[:1] in ("{", "[") and source.suffix not in (".csv", ".tsv")
        if looks_like_json or source.suffix in (".json", ".jsonl", ".ndjson"):
            yield from json_files.read(source, text, head)
        else:
            yield from tables.read_text(source, text, head)


class Reader:
    """`on_record` is called as work goes on, and `on_bad_line` for each line left out."""

    def __init__(
        self,
        choices: records.Choices,
        on_bad_line: Callable[[BadLine], None],
        on_record: Callable[[], None],
    ) -> None:
        self._chosen = choices.given()
        self._on_bad_line = on_bad_line
        self._on_record = on_record
        self._occurrences: dict[int, int] = {}
        # Naming the input or output says that each record stands alone.
        self._assembles = not (self._chosen.get("input") or self._chosen.get("output"))
        self.unseen = {field for field in self._chosen.values() if field}
        self.field_names: list[str] = []  # Those of the first few records.

    def targets(
        self, found: Records, kind: TargetKind, application: str | None
    ) -> Generator[Found]:
        read = self._traces(found)
        if kind == "thread":
            read = _as_threads(read, self._on_bad_line)
        elif kind == "span":
            read = _as_spans(read)
        for one in read:
            if kind == "experiment_item":
                one.target.kind = kind
                if path := one.paths.get("experiment"):
                    one.target.application = fields.as_label(value_at(one.record, path)) or ""
            if application:
                one.target.application = application
            yield one

    def lacking(self, field: str) -> str:
        there_are = shortened(", ".join(self.field_names), 300)
        return f"No record has a field called “{field}”. There are: {there_are}"

    def _traces(self, found: Records) -> Iterator[Found]:
        good = self._good(found)
        opening = list(islice(good, _RECORDS_TO_LOOK_AT))
        names = (islice(fields.field_names(record.value), _MOST_FIELDS) for record in opening)
        self.field_names = list(dict.fromkeys(chain.from_iterable(names)))
        is_log = self._assembles and _is_event_log([record.value for record in opening])
        with closing(Spool[Record]()) as waiting:
            if is_log:
                self._gather_events(chain(opening, good), waiting)
            for record in () if is_log else chain(opening, good):
                try:
                    if not (self._assembles and _gather_spans(record, waiting)):
                        yield self._found(record)
                except Invalid as error:
                    self._on_bad_line(BadLine(record.line, str(error)))
            for key in waiting.keys():  # noqa: SIM118 (not a dict)
                self._on_record()
                line = next(waiting.entries(key)).line
                try:
                    values = [record.value for record in waiting.record(key)]
                    whole = _log(key, values) if is_log else _trace(key, values)
                    yield self._found(Record(line, whole))
                except Invalid as error:
                    self._on_bad_line(BadLine(line, str(error)))

    def _good(self, found: Records) -> Iterator[Record]:
        for record in found:
            self._on_record()
            if isinstance(record, BadLine):
                self._on_bad_line(record)
            else:
                yield record

    def _gather_events(self, events: Iterator[Record], waiting: Spool[Record]) -> None:
        """An event with no thread id belongs to the thread before it, or else to the first."""
        thread, early = None, []
        for event in events:
            path = records.locate(event.value, self._chosen).get("thread")
            if path:
                self.unseen.discard(self._chosen.get("thread", ""))
                thread = fields.as_label(value_at(event.value, path)) or thread
            early.append(event._replace(source=None))
            if thread or len(early) > _RECORDS_TO_LOOK_AT:
                for held in early:
                    waiting.add(thread, held)
                early.clear()
        for held in early:
            waiting.add(thread, held)

    def _found(self, record: Record) -> Found:
        value, source = record.value, record.source or traces.source_of(record.value)
        if self.unseen:
            self.unseen = {f for f in self.unseen if fields.path_to(value, f) is None}
        if traces.is_trace(value):
            paths = {m: p for m, f in self._chosen.items() if (p := fields.path_to(value, f))}
            target = traces.trace_target(value, source)
            if paths:
                _overlay(target, records.target_of(value, source, paths), paths)
        else:
            paths = records.locate(value, self._chosen)
            target = records.target_of(value, source, paths)
        if not target.external_id:
            # Identical rows all survive, and each gets the same id at every import.
            name = target.digest[:16]
            key = int(name, 16)
            count = self._occurrences[key] = self._occurrences.get(key, 0) + 1
            target.external_id = name if count == 1 else f"{name}-{count}"
        return Found(record.line, target, value, paths)


def _overlay(trace: NewTarget, chosen: NewTarget, paths: dict[str, Path]) -> None:
    """Fields that a person named win over what the spans say."""
    trace.external_id = chosen.external_id or trace.external_id
    trace.thread_id = chosen.thread_id or trace.thread_id
    for part in ("input", "output", "expected"):
        if part in paths and part in chosen.content.layout:
            trace.content.layout[part] = chosen.content.layout[part]
            trace.digest = chosen.digest
    if "input" in paths:
        trace.preview = chosen.preview


def _is_event_log(values: list[Json]) -> bool:
    """Whether the records are messages, rather than each holding an exchange of its own."""
    if not {"user", "assistant"} <= set(map(messages.role_of, values)):
        return False
    return not any({"input", "output"} <= records.locate(value, {}).keys() for value in values)


def _log(thread: object, events: list[Json]) -> Json:
    return (
        {"id": thread, "thread_id": thread, "messages": events} if thread else {"messages": events}
    )


def _trace(trace_id: object, loose: list[Json]) -> Json:
    return traces.record_of(traces.LooseSpans(str(trace_id), loose))


def _gather_spans(record: Record, waiting: Spool[Record]) -> bool:
    """Sets aside the spans of a record that holds only part of a trace, or parts of several."""
    value = record.value
    if not isinstance(value, dict):
        return False
    if otlp.is_otlp(value):
        loose = [span for trace in otlp.traces_in(value) for span in trace.spans]
    elif is_span(value):
        loose = [] if value.get("child_runs") else [value]
    elif "post" in value or "spans" in value:  # A LangSmith upload, or a dump under one key.
        lists = [
            value[key] for key in ("post", "patch", "spans") if isinstance(value.get(key), list)
        ]
        loose = [span for listed in lists for span in listed]
        is_dump = "spans" not in value or len(value) == 1
        loose = loose if is_dump and all(map(is_span, loose)) else []
    else:
        return False
    for span in loose:
        if not (trace_id := trace_id_of(span)):
            read = read_span(span)
            trace_id = read.parent_id or read.id
        waiting.add(trace_id, Record(record.line, span))
    return bool(loose) or otlp.is_otlp(value)


def _as_threads(found: Iterator[Found], on_bad_line: Callable[[BadLine], None]) -> Iterator[Found]:
    """A record with no thread id is a thread by itself. Its last record speaks for a thread."""
    with closing(Spool[Found]()) as waiting:
        for one in found:
            if one.target.thread_id:
                waiting.add((one.target.application, one.target.thread_id), one)
            else:
                one.target.kind = "thread"
                yield one
        for key in waiting.keys():  # noqa: SIM118 (not a dict)
            first = next(waiting.entries(key))
            try:
                members = waiting.record(key)
                target = thread_target(str(first.target.thread_id), [m.target for m in members])
            except Invalid as error:
                on_bad_line(BadLine(first.line, str(error)))
                continue
            yield Found(first.line, target, members[-1].record, first.paths)


def _as_spans(found: Iterator[Found]) -> Iterator[Found]:
    """Each span that has an input or an output. A record with no spans counts as one."""
    for one in found:
        trace = one.target
        outline = spans.outline(trace.content)
        if not outline:
            trace.kind = "span"
            yield one
        for span in outline:
            read = spans.detail(one.record, span)
            if read.input is not ABSENT or read.output is not ABSENT:
                target = traces.span_target(one.record, span, trace.application, None)
                yield Found(one.line, target, value_at(one.record, span.path), {})
