"""Traces that arrive a few spans at a time, and spans as targets of their own."""

from collections.abc import Sequence

from sqlalchemy import select

from veri_desktop.domain import exact_json, spans
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.targets import NewTarget
from veri_desktop.domain.traces import LooseSpans, record_of, source_of, span_target, trace_target
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL, contents, targets

# Such a trace is known by its id alone, since its content changes as it grows.
_GROWING = "growing"


def merge(
    tx: Transaction, arrivals: Sequence[LooseSpans], application: str | None = None
) -> list[str]:
    """Adds spans to their traces, which are made if new, and gives the traces' target ids.

    A span sent again changes nothing. Without `application`, a trace belongs to the service of
    its first spans.
    """
    # Locking traces in one order keeps two requests from waiting on each other.
    in_order = sorted(arrivals, key=lambda loose: loose.trace_id)
    target_ids = {loose.trace_id: _merge(tx, loose, application) for loose in in_order}
    return [target_ids[loose.trace_id] for loose in arrivals]


def _merge(tx: Transaction, loose: LooseSpans, application: str | None) -> str:
    tx.lock(f"trace {loose.trace_id}")
    query = select(targets.c.id).where(
        targets.c.external_id == loose.trace_id,
        targets.c.digest == _GROWING,
        targets.c.kind == "trace",
        targets.c.connection_id == LOCAL,
    )
    if application is not None:
        query = query.where(targets.c.application == application)
    target_id: str | None = tx.scalar(query.with_for_update(key_share=True))
    if target_id is None:
        trace = _trace(loose)
        trace.application = trace.application if application is None else application
        return target_store.add(tx, [trace]).ids[0]
    stored = target_store.get(tx, target_id).content
    if stored is None:  # It was erased, and late spans must not bring part of it back.
        return target_id
    trace = _trace(LooseSpans(loose.trace_id, stored.read().record["spans"] + loose.spans))
    if trace.content.source != stored.source:
        content = {"source": trace.content.source, "layout": exact_json.dumps(trace.content.layout)}
        tx.run(contents.update().where(contents.c.target_id == target_id).values(content))
        listing = {name: getattr(trace, name) for name in ("preview", "occurred_at", "thread_id")}
        change = targets.update().values(updated_at=tx.now, **listing, **trace.facts._asdict())
        tx.run(change.where(targets.c.id == target_id))
    return target_id


def _trace(loose: LooseSpans) -> NewTarget:
    record = record_of(loose)
    trace = trace_target(record, source_of(record))
    trace.external_id, trace.digest = loose.trace_id, _GROWING
    return trace


def new_span_target(tx: Transaction, trace_target_id: str, span_id: str) -> NewTarget | None:
    trace = target_store.get(tx, trace_target_id)
    if trace.content is None:
        return None
    span = next((span for span in spans.outline(trace.content) if span.id == span_id), None)
    return span and span_target(trace.content.read().record, span, trace.application, trace.id)


def target_for_span(tx: Transaction, trace_target_id: str, span_id: str) -> str:
    """The id of the span's own target, made if need be, to queue, score or comment on."""
    span = new_span_target(tx, trace_target_id, span_id)
    if span is None:
        raise NotFound("This trace has no such span.")
    connection_id = tx.scalar(
        select(targets.c.connection_id).where(targets.c.id == trace_target_id)
    )
    return target_store.add(tx, [span], connection_id=connection_id).ids[0]


def existing_span_target(tx: Transaction, trace_target_id: str, span_id: str) -> str | None:
    """As `target_for_span` but only reading, for showing a span's scores."""
    query = select(targets.c.id).where(
        targets.c.external_id == span_id,
        targets.c.parent_id == trace_target_id,
        target_store.published(targets),
    )
    found: str | None = tx.scalar(query)
    return found


def trace_of(tx: Transaction, span_target_id: str) -> str:
    """The target id of a span's trace, or the span's own if its trace is not here."""
    parent = select(targets.c.parent_id).where(targets.c.id == span_target_id)
    found: str | None = tx.scalar(select(targets.c.id).where(targets.c.id.in_(parent)))
    return found or span_target_id
