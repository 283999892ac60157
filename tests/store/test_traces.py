import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.families import ANSWER, OPENINFERENCE, otlp_request, otlp_span
from veri_desktop.domain import conversation, spans
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.traces import trace_target
from veri_desktop.formats.otlp import traces_in
from veri_desktop.store import targets, traces


def send(db, *new_spans):
    with db.write() as tx:
        (target_id,) = traces.merge(tx, traces_in(otlp_request(*new_spans)))
        return targets.get(tx, target_id)


def test_spans_that_arrive_apart_and_twice_make_one_trace(db):
    child = otlp_span("c", "r", 5, OPENINFERENCE, status={"code": 2})
    first, _, trace = send(db, child), send(db, otlp_span("r")), send(db, child)
    outline = spans.outline(trace.content)
    total = spans.summary(outline)
    assert (trace.id, trace.application) == (first.id, "shop")
    assert [(span.id, span.parent_id, span.kind) for span in outline] == [
        ("r", None, "span"),
        ("c", "r", "llm"),
    ]
    assert (total.spans, total.status, total.tokens, total.latency_ms) == (2, "error", 7, 15)
    detail = spans.detail(trace.content.read().record, outline[1])
    assert detail.attributes["llm.token_count.prompt"] == 7


def test_a_span_becomes_one_target_of_its_own(db):
    trace = send(db, otlp_span("r"), otlp_span("c", "r", 5, OPENINFERENCE))
    with db.write() as tx:
        span = targets.get(tx, traces.target_for_span(tx, trace.id, "c"))
        assert traces.target_for_span(tx, trace.id, "c") == span.id
        with pytest.raises(NotFound):
            traces.target_for_span(tx, trace.id, "gone")
    assert (span.kind, conversation.answer_of(span.content.read().output)) == ("span", ANSWER)


@given(st.lists(st.integers(0, 12), min_size=1, max_size=10))
def test_every_span_comes_once_after_its_parent_despite_orphans_and_loops(parents):
    record = {"spans": [otlp_span(f"s{n}", f"s{parent}") for n, parent in enumerate(parents)]}
    depths = {None: -1}
    for span in spans.outline(trace_target(record, "").content):
        assert span.id not in depths
        assert span.depth == depths[span.parent_id] + 1
        depths[span.id] = span.depth
    assert len(depths) == len(parents) + 1
