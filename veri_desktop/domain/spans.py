"""A trace's spans as a tree.

The outline is worked out once and kept in the trace's layout, so opening it parses no span.
A span's input, output and attributes are read from the source when it is selected.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.span_fields import SpanDetail, read_span
from veri_desktop.domain.targets import ABSENT, Content, Parts, Path, value_at


class Span(NamedTuple):
    id: str
    parent_id: str | None  # None for a root, which is any span whose parent is not here.
    depth: int
    name: str
    kind: str  # llm, tool, retriever, agent, chain or span
    start_ns: int | None
    end_ns: int | None
    status: str  # ok or error
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    path: Path  # Where it is in the trace's record.

    @property
    def latency_ms(self) -> float | None:
        return _milliseconds(self.start_ns, self.end_ns)

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Summary(NamedTuple):
    spans: int
    status: str  # error if any span failed
    start_ns: int | None
    end_ns: int | None
    tokens: int | None
    cost: float | None

    @property
    def latency_ms(self) -> float | None:
        return _milliseconds(self.start_ns, self.end_ns)


def _milliseconds(start_ns: int | None, end_ns: int | None) -> float | None:
    return None if start_ns is None or end_ns is None else max(end_ns - start_ns, 0) / 1e6


def outline(content: Content) -> list[Span]:
    """Each span after its parent, siblings by start time. Empty if the record has no spans."""
    stored = (Span(*row) for row in content.layout.get("spans", ()))
    # A layout is read as exact JSON, where a number such as 0.00001 is not yet a float.
    return [span._replace(cost=float(span.cost)) if span.cost else span for span in stored]


def detail(record: Json, span: Span) -> SpanDetail:
    """`record` is the trace's `Parts.record`, so a blind reading stays blind."""
    found = value_at(record, span.path)
    return read_span(found if isinstance(found, dict) else {})


def parts_of(record: Json, span: Span) -> Parts:
    """One span, for the same views that show a whole record."""
    own, read = value_at(record, span.path), detail(record, span)
    return Parts(
        exact_json.dumps(own), own, read.input, read.output, ABSENT, ABSENT, read.documents
    )


def summary(spans: Sequence[Span]) -> Summary:
    tokens = _total(spans, (span.tokens for span in spans))
    return Summary(
        len(spans),
        "error" if any(span.status == "error" for span in spans) else "ok",
        min((span.start_ns for span in spans if span.start_ns), default=None),
        max((span.end_ns for span in spans if span.end_ns), default=None),
        int(tokens) or None,
        _total(spans, (span.cost or 0 for span in spans)) or None,
    )


def _total(spans: Sequence[Span], amounts: Iterable[float]) -> float:
    """Parents often repeat their children's figures, so a span adds only what exceeds those."""
    below: dict[str | None, float] = {}
    for span, amount in reversed(list(zip(spans, amounts, strict=True))):
        below[span.parent_id] = below.get(span.parent_id, 0) + max(amount, below.get(span.id, 0))
    return below.get(None, 0)


def arrange(found: Sequence[tuple[Path, SpanDetail]]) -> list[Span]:
    """Puts spans, whose ids must differ, in tree order. A loop of parents is cut."""
    by_start = sorted(found, key=lambda entry: entry[1].start_ns or 0)
    ids = {span.id for _, span in found}
    children: dict[str | None, list[tuple[Path, SpanDetail]]] = {}
    for entry in by_start:
        children.setdefault(entry[1].parent_id, []).append(entry)
    arranged: dict[str, Span] = {}
    for root in [entry for entry in by_start if entry[1].parent_id not in ids] + by_start:
        stack: list[tuple[tuple[Path, SpanDetail], str | None, int]] = [(root, None, 0)]
        while stack:
            (path, span), parent_id, depth = stack.pop()
            if span.id in arranged:
                continue
            arranged[span.id] = Span(
                *(span.id, parent_id, depth, span.name, span.kind, span.start_ns, span.end_ns),
                *(span.status, span.input_tokens, span.output_tokens, span.cost, path),
            )
            stack += [(child, span.id, depth + 1) for child in children.get(span.id, [])[::-1]]
    return list(arranged.values())
