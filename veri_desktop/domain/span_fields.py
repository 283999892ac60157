"""Reads one span, however OpenTelemetry, Jaeger, Langfuse or LangSmith spelled it."""

import base64
import re
from dataclasses import dataclass

from veri_desktop.domain import exact_json, messages
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import (
    as_count,
    as_label,
    as_number,
    as_object,
    first,
)
from veri_desktop.domain.targets import ABSENT
from veri_desktop.domain.times import as_nanoseconds

Attributes = dict[str, Json]

_SPAN_ID = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_ID = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_ID = (
    *("parentSpanId", "parent_span_id", "parent_id", "parentId"),
    *("parentObservationId", "parent_observation_id", "parent_run_id"),
)
_START = ("startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time", "start_time_ns")
_END = ("endTimeUnixNano", "end_time_unix_nano", "endTime", "end_time", "end_time_ns")
_INPUT = (
    *("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages"),
    *("input.value", "gen_ai.tool.call.arguments", "traceloop.entity.input", "ai.prompt"),
    *("ai.toolCall.args", "langfuse.observation.input", "mlflow.spanInputs"),
    *("gcp.vertex.agent.tool_call_args", "input", "inputs"),
)
_OUTPUT = (
    *("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "ai.response.text"),
    *("output.value", "gen_ai.tool.call.result", "traceloop.entity.output", "ai.response.object"),
    *("ai.toolCall.result", "langfuse.observation.output", "mlflow.spanOutputs"),
    *("ai.response.toolCalls", "gcp.vertex.agent.tool_response", "output", "outputs"),
)
_INDEXED = (
    *("gen_ai.prompt.", "gen_ai.completion."),
    *("llm.input_messages.", "llm.output_messages.", "retrieval.documents."),
)
_INPUT_TOKENS = (
    *("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    *("ai.usage.promptTokens", "inputUsage", "promptTokens", "prompt_tokens"),
)
_OUTPUT_TOKENS = (
    *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
    *("llm.token_count.completion", "ai.usage.completionTokens"),
    *("outputUsage", "completionTokens", "completion_tokens"),
)
_COST = (
    *("gen_ai.usage.cost", "operation.cost", "llm.cost.total"),
    *("totalCost", "calculatedTotalCost", "total_cost"),
)
_KIND = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"),
    *("mlflow.spanType", "run_type", "span_kind", "span_type", "type"),
)
_MODEL = (
    *("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    *("model", "providedModelName"),
)
_THREAD = ("gen_ai.conversation.id", "session.id", "langfuse.session.id", "thread_id", "sessionId")
_KINDS = {
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content"), "llm"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval", "reranker", "embedding", "embeddings"), "retriever"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(("chain", "workflow", "task"), "chain"),
}
# OpenInference wraps each level of a message in a name that says nothing more.
_WRAPPERS = {"message", "tool_call", "message_content", "document"}


@dataclass(frozen=True, slots=True)
class SpanDetail:
    id: str
    parent_id: str | None
    name: str
    kind: str  # llm, tool, retriever, agent, chain or span
    start_ns: int | None
    end_ns: int | None
    status: str  # ok or error
    status_message: str
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    model: str | None
    thread_id: str | None
    service: str | None
    input: Json  # These three may be ABSENT.
    output: Json
    documents: Json
    attributes: Attributes  # With the fields of the span itself, its events and its resource.


def is_span(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    if "run_type" in value or "dotted_order" in value:
        return "id" in value
    if value.keys().isdisjoint(_START) or first(value, *_START) is None:
        return False
    if first(value, *_SPAN_ID) or first(value.get("context"), "span_id"):
        return True
    return "id" in value and any(key in value for key in _PARENT_ID)


def span_id_of(span: Attributes) -> str:
    own = first(span, *_SPAN_ID) or first(span.get("context"), "span_id") or span.get("id")
    return plain_id(own) or ""


def trace_id_of(span: Attributes) -> str | None:
    return plain_id(first(span, *_TRACE_ID) or first(span.get("context"), "trace_id"))


def plain_id(value: Json) -> str | None:
    """OpenTelemetry ids in lower-case hex, whether they came as that, 0x… or base64."""
    text = as_label(value)
    if text is None:
        return None
    if re.fullmatch(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==", text):
        return base64.b64decode(text).hex()
    digits = re.fullmatch(r"(?:0x)?([0-9a-fA-F]{16}|[0-9a-fA-F]{32})", text)
    return digits[1].lower() if digits else text


def attribute_map(attributes: Json) -> Attributes:
    """An object as it is, or OTLP's and Jaeger's list of keys and values as one."""
    if not isinstance(attributes, list):
        return as_object(attributes)
    pairs = (entry for entry in attributes if isinstance(entry, dict) and "key" in entry)
    return {str(entry["key"]): _any_value(entry.get("value")) for entry in pairs}


def _any_value(value: Json) -> Json:
    if not isinstance(value, dict) or len(value) != 1:
        return value
    kind, inner = next(iter(value.items()))
    if kind in ("arrayValue", "array_value"):
        entries = first(inner, "values")
        return [_any_value(entry) for entry in entries] if isinstance(entries, list) else []
    if kind in ("kvlistValue", "kvlist_value"):
        return attribute_map(first(inner, "values"))
    if kind in ("intValue", "int_value") and re.fullmatch(r"-?[0-9]{1,20}", str(inner)):
        return int(str(inner))
    return inner if kind.endswith(("Value", "_value")) else value


def read_span(span: Attributes) -> SpanDetail:
    attributes = _attributes(span)
    events = _events(span)
    known = {k: v for _, about in events for k, v in about.items() if k.startswith("gen_ai.")}
    known |= attributes | _gathered(attributes)
    start, end = as_nanoseconds(first(span, *_START)), as_nanoseconds(first(span, *_END))
    if end is None and start and (microseconds := as_count(span.get("duration"))) is not None:
        end = start + microseconds * 1000
    parent = first(span, *_PARENT_ID)
    if parent is None and isinstance(references := span.get("references"), list) and references:
        parent = first(references[0], "spanID")
    usage = first(span, "usageDetails", "usage")
    model = as_label(first(known, *_MODEL))
    kind = _KINDS.get(str(first(known, *_KIND)).strip('"').lower(), "llm" if model else "span")
    asked, answered = _exchange(known, events)
    resource = as_object(span.get("resource"))
    about = first(span.get("extra"), "metadata")
    return SpanDetail(
        span_id_of(span),
        plain_id(parent),
        as_label(first(span, "name", "operationName")) or "span",
        kind,
        start,
        end,
        *_status(span, known),
        as_count(first(known, *_INPUT_TOKENS) or first(usage, "input", "input_tokens")),
        as_count(first(known, *_OUTPUT_TOKENS) or first(usage, "output", "output_tokens")),
        as_number(first(known, *_COST) or first(span.get("costDetails"), "total")),
        model,
        as_label(
            first(known, *_THREAD) or first(about, "thread_id", "session_id", "conversation_id")
        ),
        as_label(attribute_map(resource.get("attributes", resource)).get("service.name")),
        asked,
        answered,
        known.get("retrieval.documents") or ABSENT,
        attributes,
    )


def _attributes(span: Attributes) -> Attributes:
    listed = "tags" if "operationName" in span else "attributes"
    found: Attributes = {}
    for key, value in attribute_map(span.get(listed)).items():
        if isinstance(value, dict) and "." not in key:
            _flatten(found, key, value)
        else:
            found[key] = value
    for key, value in span.items():
        if key not in (listed, "child_runs"):
            found.setdefault(key.removeprefix("attributes."), value)
    return found


def _flatten(found: Attributes, prefix: str, value: Json) -> None:
    if isinstance(value, dict) and value and prefix not in _INPUT[:-2] + _OUTPUT[:-2]:
        for key, child in value.items():
            _flatten(found, f"{prefix}.{key}", child)
    else:
        found[prefix] = value


def _events(span: Attributes) -> list[tuple[str, Attributes]]:
    events = first(span, "events", "span_events")
    return [
        (str(first(event, "name", "event_name")), attribute_map(event.get("attributes")))
        for event in (events if isinstance(events, list) else ())
        if isinstance(event, dict)
    ]


def _gathered(attributes: Attributes) -> Attributes:
    """Rebuilds the lists that were flattened to keys such as `gen_ai.prompt.0.content`."""
    trees: Attributes = {}

    def plant(prefix: str, rest: str, value: Json) -> None:
        steps = [s for s in rest.split(".")[:12] if s not in _WRAPPERS]
        *branches, leaf = [prefix[:-1], *("content" if s == "contents" else s for s in steps)]
        node = trees
        for step in branches:
            if not isinstance(node.get(step), dict):
                node[step] = {}
            node = node[step]
        node[leaf] = value

    for key, value in attributes.items():
        if key.startswith(_INDEXED):
            prefix = next(prefix for prefix in _INDEXED if key.startswith(prefix))
            if key[len(prefix) :][:1].isdigit():
                plant(prefix, key[len(prefix) :], value)
        elif isinstance(value, list) and f"{key}." in _INDEXED:
            for index, entry in enumerate(value):
                for rest, child in as_object(entry).items():
                    inner = as_object(child) if rest in _WRAPPERS else {}
                    for tail, leaf in (inner or {rest: child}).items():
                        plant(f"{key}.", f"{index}.{tail}", leaf)
    found = {key: _with_lists(tree) for key, tree in trees.items()}
    for key, role in (("gen_ai.prompt", "user"), ("gen_ai.completion", "assistant")):
        if isinstance(found.get(key), list):
            found[key] = [{"role": role} | e if isinstance(e, dict) else e for e in found[key]]
    return found


def _with_lists(node: Json) -> Json:
    if not isinstance(node, dict):
        return node
    if node and all(re.fullmatch("[0-9]{1,9}", key) for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=int)]
    return {key: _with_lists(child) for key, child in node.items()}


def decoded(value: Json) -> Json:
    """An input or output without the JSON strings that exporters wrap it in, or ABSENT."""
    if isinstance(value, str):
        value = exact_json.embedded(value) or value
    return ABSENT if value is None or value in ("", "{}", "null", {}) else value


def _exchange(known: Attributes, events: list[tuple[str, Attributes]]) -> tuple[Json, Json]:
    asked, answered = decoded(first(known, *_INPUT)), decoded(first(known, *_OUTPUT))
    said, choices = [], []
    for name, about in events:
        content = decoded(first(about, "content", "message"))
        if content is ABSENT:
            continue
        if speaker := re.fullmatch(r"gen_ai\.(\w+)\.message", name):
            said.append({"role": speaker[1], "content": content})
        elif name == "gen_ai.choice":
            choices.append(
                messages.as_message(content) or {"role": "assistant", "content": content}
            )
    if asked is ABSENT and said:
        asked = said
    if answered is ABSENT and choices:
        answered = choices
    system = decoded(known.get("gen_ai.system_instructions"))
    if system is not ABSENT and messages.is_chat(asked) and messages.role_of(asked[0]) != "system":
        asked = [{"role": "system", "content": system}, *asked]
    return asked, answered


def _status(span: Attributes, known: Attributes) -> tuple[str, str]:
    status = span.get("status")
    code = first(status, "code", "status_code") if isinstance(status, dict) else status
    codes = (code, first(known, "otel.status_code", "status_code", "level"))
    error = known.get("error")
    failed = code == 2 or any("error" in str(c).lower() for c in codes) or bool(error)
    message = first(status, "message", "description") or first(
        known, "statusMessage", "status_message", "otel.status_description", "error"
    )
    return "error" if failed else "ok", message if isinstance(message, str) else ""
