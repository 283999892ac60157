from hypothesis import given
from hypothesis import strategies as st

from tests.support.families import otlp_span
from veri_desktop.domain import exact_json, spans
from veri_desktop.domain.targets import Content
from veri_desktop.domain.traces import trace_target


@given(st.floats(1e-12, 1e9))
def test_a_cost_is_the_same_number_however_the_stored_layout_spells_it(cost):
    record = {"spans": [otlp_span("a") | {"totalCost": cost}]}
    content = trace_target(record, "").content
    for text in (exact_json.dumps(content.layout), exact_json.encoded(content.layout).decode()):
        stored = Content(content.source, exact_json.loads(text))
        assert spans.summary(spans.outline(stored)).cost == cost
