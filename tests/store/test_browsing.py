from tests.support.stock import ids
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import browsing


def test_each_filter_narrows_the_list(db, stocked):
    assert ids(db, status="error") == [20, 10, 0]
    assert ids(db, since="2026-03-02T12:00", until="2026-03-03T12:00") == [2, 1]
    assert ids(db, name="gent 1", max_latency_ms=3000) == [3, 1]
    assert ids(db, min_latency_ms=28_000, max_cost=0.28, min_cost=0.1) == [28]
    assert ids(db, metadata={"region": "eu_1"}) == [2, 1, 0]
    assert ids(db, metadata={"tags": "t2"}, application="shop") == [2]
    assert ids(db, application="other") == []
    assert ids(db, score=ScoreFilter(evaluator="correct", passed=False), search="plain") == [20, 10]
    assert len(browsing.page(db, TraceFilter(search="plain"))) == 22
    with db.read() as tx:
        assert browsing.applications(tx) == {"shop": 30}
