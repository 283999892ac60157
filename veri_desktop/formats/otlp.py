"""OTLP/JSON, as collectors, SDKs and Grafana Tempo write it."""

from collections.abc import Iterator

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import first
from veri_desktop.domain.span_fields import attribute_map, span_id_of, trace_id_of
from veri_desktop.domain.traces import LooseSpans

RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_MARKS = {*RESOURCES[:2], *_SCOPES}


def is_otlp(value: Json) -> bool:
    """Whether this is an export request, or the spans of one resource from inside one."""
    if not isinstance(value, dict):
        return False
    if isinstance(batches := value.get("batches"), list):
        return any(first(batch, *_SCOPES) is not None for batch in batches)
    return not value.keys().isdisjoint(_MARKS)


def traces_in(document: Json) -> list[LooseSpans]:
    """A parsed document's spans by trace, each with its resource's attributes and its scope.

    `store.traces.merge` stores them. Ids may be hex or base64.
    """
    if not isinstance(document, dict):
        raise Invalid("An OTLP request is a JSON object.")
    by_trace: dict[str, list[Json]] = {}
    for resource in [document] if first(document, *_SCOPES) else _objects(document, *RESOURCES):
        about = attribute_map(first(resource.get("resource"), "attributes"))
        for scope in _objects(resource, *_SCOPES):
            origin = {"resource": about, "scope": first(scope, "scope", "instrumentationLibrary")}
            for span in _objects(scope, "spans"):
                trace_id = trace_id_of(span)
                if not trace_id or not span_id_of(span):
                    raise Invalid("An OTLP span needs a traceId and a spanId.")
                # Protobuf leaves out a time of zero, and a span is known by having one.
                start = {} if "start_time_unix_nano" in span else {"startTimeUnixNano": "0"}
                missing = {k: v for k, v in (start | origin).items() if v and k not in span}
                by_trace.setdefault(trace_id, []).append(span | missing)
    return [LooseSpans(*entry) for entry in by_trace.items()]


def _objects(holder: dict[str, Json], *keys: str) -> Iterator[dict[str, Json]]:
    listed = first(holder, *keys) or []
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise Invalid(f"In OTLP, “{keys[0]}” is a list of objects.")
    return iter(listed)
