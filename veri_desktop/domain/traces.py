"""Makes targets of span trees and of single spans, and finds the scores they carry."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from veri_desktop.domain import exact_json, fields, messages, records, spans
from veri_desktop.domain.conversation import gist_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label, as_object, first
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.span_fields import (
    SpanDetail,
    decoded,
    is_span,
    plain_id,
    read_span,
    span_id_of,
    trace_id_of,
)
from veri_desktop.domain.spans import Span
from veri_desktop.domain.targets import (
    ABSENT,
    MAX_RECORD_BYTES,
    Content,
    Facts,
    Layout,
    NewTarget,
    Path,
    content_digest,
    value_at,
    withhold_in,
)
from veri_desktop.domain.times import as_nanoseconds, as_time

_SPAN_LISTS: tuple[Path, ...] = (
    ["spans"],
    ["observations"],
    ["trace", "observations"],
    ["trace", "spans"],
    ["data", "spans"],
    ["runs"],
)
_SCORE_FIELDS = ("scores", "feedback_stats", "feedback", "corrections")
_SOURCES: dict[str, Source] = {"eval": "judge", "model": "judge", "annotation": "human"}


class LooseSpans(NamedTuple):
    """Spans of one trace that came with no record of the trace itself."""

    trace_id: str
    spans: list[Json]


class CarriedScore(NamedTuple):
    name: str
    value: bool | float | str
    source: Source
    author: str
    reasoning: str | None
    span_id: str | None


def record_of(loose: LooseSpans) -> dict[str, Json]:
    """A span that comes twice, as a retry or as its start and then its end, becomes one."""
    merged: dict[str | int, Json] = {}
    for place, span in enumerate(loose.spans):
        key = span_id_of(span) or place
        if key in merged:
            span = merged[key] | {k: v for k, v in span.items() if v not in (None, {}, [])}
        merged[key] = span
    return {"trace_id": loose.trace_id, "spans": list(merged.values())}


def source_of(record: Json) -> str:
    """The text of a record that was put together from several."""
    source = exact_json.dumps(record)
    if len(source) > MAX_RECORD_BYTES:
        raise Invalid(f"It is larger than {MAX_RECORD_BYTES // 10**6} MB.", "too_large")
    exact_json.check_depth(record, source)
    return source


def span_paths(record: Json) -> list[Path]:
    """Where a record's spans are. Empty if it is not a trace."""
    found: list[Path] = [[]] if record.get("child_runs") and is_span(record) else []
    for path in _SPAN_LISTS:
        if path[0] in record and isinstance(listed := value_at(record, path), list):
            found += [[*path, place] for place, entry in enumerate(listed) if is_span(entry)]
    for path in found:  # Grows as it goes, to reach LangSmith's nested runs.
        if isinstance(runs := value_at(record, path).get("child_runs"), list):
            found += [[*path, "child_runs", n] for n, run in enumerate(runs) if is_span(run)]
    return found


def is_trace(record: Json) -> bool:
    if not isinstance(record, dict):
        return False
    if "observations" in record and "id" in as_object(record.get("trace")):
        return True
    return bool(span_paths(record))


def trace_target(record: dict[str, Json], source: str) -> NewTarget:
    paths = span_paths(record)
    details: dict[str, tuple[Path, SpanDetail]] = {}
    for path in paths:
        span = read_span(value_at(record, path))
        span = span if span.id else replace(span, id=fields.dotted(path))
        details.setdefault(span.id, (path, span))
    outline = spans.arrange(list(details.values()))
    read = [details[span.id][1] for span in outline]
    head_path: Path = ["trace"] if isinstance(record.get("trace"), dict) else []
    head = value_at(record, head_path)

    layout = _exchange(head, outline, read)
    layout["spans"] = [list(span) for span in outline]
    if (expected := decoded(first(head, "expected_output", "expectedOutput"))) is not ABSENT:
        layout["expected"] = {"value": expected}
    holders = {tuple(path): path for path in ([], head_path, *paths)}.values()
    withhold_in(layout, [v for path in holders for v in _verdicts(record, path)])

    total = spans.summary(outline)
    # Of several roots, the one that was meant to have no parent names the trace.
    root = min(read, key=lambda span: span.parent_id is not None, default=None)
    processes = as_object(record.get("processes"))
    services = [span.service for span in read] + [
        first(process, "serviceName") for process in processes.values()
    ]
    own_id = trace_id_of(head) or plain_id(head.get("id"))
    about = [*as_object(head.get("metadata")).items(), *_described(head, root, read)]
    return NewTarget(
        own_id or (trace_id_of(value_at(record, paths[0])) if paths else None) or "",
        content_digest(record),
        Content(source, layout),
        application=as_label((root and root.service) or next(filter(None, services), None)) or "",
        preview=_preview(layout),
        occurred_at=as_time(as_nanoseconds(head.get("timestamp")) or total.start_ns),
        thread_id=as_label(first(head, "sessionId", "thread_id"))
        or next((span.thread_id for span in read if span.thread_id), None),
        facts=Facts(
            as_label(head.get("name")) or (root.name if root else None),
            total.status,
            total.latency_ms,
            total.cost,
            total.tokens,
            fields.metadata_text(about),
        ),
    )


def _described(
    head: dict[str, Json], root: SpanDetail | None, read: list[SpanDetail]
) -> Iterator[tuple[str, Json]]:
    yield "model", list(dict.fromkeys(span.model for span in read if span.model))
    for key in ("tags", "userId", "environment", "release", "version"):
        yield key, head.get(key)
    if root:
        yield from as_object(first(root.attributes.get("extra"), "metadata")).items()
        yield from as_object(root.attributes.get("metadata")).items()
        yield from ((key, value) for key, value in root.attributes.items() if "." in key)


def _verdicts(record: Json, path: Path) -> list[Path]:
    holder = value_at(record, path)
    return [[*path, field] for field in _SCORE_FIELDS if holder.get(field)]


def _preview(layout: Layout) -> str:
    place = layout.get("input") or layout.get("output")
    return gist_of(place["value"]) if place else ""


def _exchange(head: dict[str, Json], outline: list[Span], read: list[SpanDetail]) -> Layout:
    """The trace's own input and output, or else those of its outermost spans that have some."""
    outermost, covered = [], set[str | None]()
    for span, own in zip(outline, read, strict=True):
        if span.parent_id in covered:
            covered.add(span.id)
        elif own.input is not ABSENT and own.output is not ABSENT:
            covered.add(span.id)
            outermost.append(own)
    steps = [span for span in outermost if span.kind not in ("tool", "retriever")] or outermost
    steps = steps or [span for span in read if span.input is not ABSENT][:1]
    steps.sort(key=lambda span: span.start_ns or 0)
    asked, answered = decoded(head.get("input")), decoded(head.get("output"))
    if asked is ABSENT and steps:
        asked = steps[0].input
        # An agent's last call repeats the whole conversation, tool results included.
        if messages.chat_in(steps[-1].input) and gist_of(steps[-1].input) == gist_of(asked):
            asked = steps[-1].input
    if answered is ABSENT:
        outputs = (span.output for span in [*reversed(steps), *read])
        answered = next((output for output in outputs if output is not ABSENT), ABSENT)
    retrieved = (span.documents for span in read if isinstance(span.documents, list))
    documents: Json = [document for found in retrieved for document in found]
    answer = _answer_in(answered, asked)
    if answer is not answered and not documents:
        documents = answered.get(fields.meanings_of(tuple(answered)).keys.get("documents"))
    return _layout(_question_in(asked), answer, documents)


def _question_in(asked: Json) -> Json:
    """A function's arguments read as a chat when they are only a prompt and a system prompt."""
    if not isinstance(asked, dict) or not all(isinstance(text, str) for text in asked.values()):
        return asked
    keys = fields.meanings_of(tuple(asked)).keys
    if "input" not in keys or keys.keys() - {"input", "system"} or len(keys) < len(asked):
        return asked
    roles = {"system": "system", "user": "input"}
    return [{"role": role, "content": asked[keys[m]]} for role, m in roles.items() if m in keys]


def _answer_in(answered: Json, asked: Json) -> Json:
    """A chain's result often repeats its question and documents around the answer."""
    if not isinstance(answered, dict):
        return answered
    keys = fields.meanings_of(tuple(answered)).keys
    answer = answered.get(keys.get("output", ""))
    repeated = [asked, *(asked.values() if isinstance(asked, dict) else ())]
    others = (
        v for k, v in answered.items() if k not in (keys.get("output"), keys.get("documents"))
    )
    return answer if isinstance(answer, str) and all(v in repeated for v in others) else answered


def _layout(asked: Json, answered: Json, documents: Json) -> Layout:
    layout: Layout = {}
    if asked is not ABSENT:
        layout["input"] = {"value": asked}
    if answered is not ABSENT:
        layout["output"] = {"value": answered}
    before, after = messages.chat_in(asked), messages.chat_in(answered)
    roles = set(map(messages.role_of, after.entries)) if after else set()
    # An agent's output may be its whole run, of which only the last answer is under review.
    if before and after and "assistant" in roles and roles & {"user", "tool"}:
        layout = records.split_chat(messages.continued(before.entries, after.entries))
    if documents and documents is not ABSENT:
        layout["documents"] = {"value": documents}
    return layout


def span_target(
    record: Json, span: Span, application: str, trace_target_id: str | None
) -> NewTarget:
    """One span of the trace whose `Parts.record` is given, as a target of its own."""
    own = {key: value for key, value in value_at(record, span.path).items() if key != "child_runs"}
    read = spans.detail(record, span)
    layout = _layout(read.input, read.output, read.documents)
    withhold_in(layout, _verdicts(own, []))
    return NewTarget(
        span.id,
        # One target for each span of a stored trace, however often it is asked for.
        trace_target_id or content_digest(own),
        Content(exact_json.dumps(own), layout),
        "span",
        application,
        _preview(layout) or span.name,
        as_time(span.start_ns),
        read.thread_id,
        trace_target_id,
        Facts(span.name, span.status, span.latency_ms, span.cost, span.tokens or None),
    )


def carried_scores(record: Json, layout: Layout) -> list[CarriedScore]:
    """Langfuse's scores and LangSmith's feedback, from the fields that were withheld."""
    owners = {tuple(row[-1]): row[0] for row in layout.get("spans", ()) if row[1] is not None}
    found: list[CarriedScore] = []
    for path in layout.get("withheld", ()):
        value, span_id = value_at(record, path), owners.get(tuple(path[:-1]))
        entries: Iterable[Json] = ()
        if path[-1] == "feedback_stats":
            stats = as_object(value).items()
            entries = ({"name": name, "value": first(stat, "avg")} for name, stat in stats)
        elif path[-1] in ("scores", "feedback") and isinstance(value, list):
            entries = value
        found += filter(None, (_carried(entry, span_id) for entry in entries))
    return found


def _carried(entry: Json, span_id: str | None) -> CarriedScore | None:
    name = as_label(first(entry, "name", "key"))
    if name is None:
        return None
    given = first(entry, "score", "value")
    value = given if isinstance(given, bool | str) else fields.as_number(given)
    if entry.get("dataType") == "BOOLEAN" and value is not None:
        value = value not in (0, "False", "false")
    elif entry.get("dataType") != "NUMERIC":
        value = as_label(entry.get("stringValue")) or value
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    origin = first(entry, "source") or first(entry.get("feedback_source"), "type")
    source = _SOURCES.get(str(origin).lower(), "api")
    author = as_label(first(entry, "authorName", "authorUserId")) if source == "human" else None
    comment = first(entry, "comment", "reason")
    return CarriedScore(
        name,
        value,
        source,
        (author or "imported")[:200],
        comment if isinstance(comment, str) else None,
        plain_id(entry.get("observationId")) or span_id,
    )
