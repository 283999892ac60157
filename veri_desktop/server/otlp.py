"""OTLP/HTTP, so that any app instrumented with OpenTelemetry can send its traces here."""

import base64
from typing import Annotated

from fastapi import Depends, Header, Request, Response
from google.protobuf import json_format, message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.wording import printable
from veri_desktop.formats import otlp
from veri_desktop.server.access import Caller
from veri_desktop.server.errors import Unsupported
from veri_desktop.server.routing import SENDERS, json_in, reply, router
from veri_desktop.store import traces

senders = router(SENDERS)

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_TRACES_PER_TRANSACTION = 20
_BODY = {_JSON: {"schema": {"type": "object"}}, _PROTOBUF: {}}


async def _content(request: Request) -> bytes:
    return await request.body()


def _from_protobuf(content: bytes) -> Json:
    """The same request in OTLP/JSON, which unlike protobuf's own JSON spells ids in hex."""
    try:
        request = ExportTraceServiceRequest.FromString(content)
    except message.DecodeError:
        raise Invalid("The request is not an OTLP export of traces.") from None
    document = json_format.MessageToDict(request, use_integers_for_enums=True)
    for resource in document.get("resourceSpans", ()):
        for scope in resource.get("scopeSpans", ()):
            for span in scope.get("spans", ()):
                for holder in (span, *span.get("links", ())):
                    for key in holder.keys() & {"traceId", "spanId", "parentSpanId"}:
                        holder[key] = base64.b64decode(holder[key]).hex()
    return document


@senders.post("/v1/traces", openapi_extra={"requestBody": {"content": _BODY}})
def export_traces(
    call: Caller,
    content: Annotated[bytes, Depends(_content)],
    content_type: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """A trace's spans may come in any order, over many requests, and more than once."""
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _BODY:
        raise Unsupported(f"Send OTLP as {_PROTOBUF} or {_JSON}.")
    document = _from_protobuf(content) if media_type == _PROTOBUF else json_in(content)
    if document and not otlp.is_otlp(document):
        raise Invalid("An OTLP export of traces is an object with resourceSpans.")
    # In one order, so that two requests never wait for each other's traces.
    arrivals = sorted(otlp.traces_in(document), key=lambda loose: loose.trace_id)
    answer = ExportTraceServiceResponse()
    for start in range(0, len(arrivals), _TRACES_PER_TRANSACTION):
        with call.site.write() as tx:
            for loose in arrivals[start : start + _TRACES_PER_TRANSACTION]:
                try:
                    traces.merge(tx, [loose])
                except Invalid as error:
                    cause = f"The trace {loose.trace_id} was refused. {error}"
                    answer.partial_success.rejected_spans += len(loose.spans)
                    answer.partial_success.error_message = printable(cause)
    if media_type == _JSON:
        return reply(json_format.MessageToDict(answer))
    return Response(answer.SerializeToString(), media_type=_PROTOBUF)
