from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.build import make_queue
from tests.support.families import otlp_request, otlp_span
from tests.support.importing import targets_in, write_lines
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.otlp import traces_in
from veri_desktop.store import browsing, bulk, filling, search, traces
from veri_desktop.store.workspace import open_workspace

TEXTS = [
    "Refund for ITEM-007",
    "我需要为John生成发票",
    "STRASSE Ünï ＡＢＣ",
    "والكتاب جميل",
    "नमस्ते दुनिया",
]
TEXTS += ['{"said": "one\\ntwo \\u00e9t\\u00e9"}', "50% off 🎉", "ยินดีต้อนรับ"]


def ids(db, **wanted):
    return [int(row.external_id) for row in browsing.page(db, TraceFilter(**wanted))]


@pytest.fixture
def stocked(db, tmp_path):
    """Record n took n seconds on day n + 1; every tenth failed and was judged incorrect."""
    queue = make_queue(db, 0)
    rows = [
        {
            "id": n,
            "input": TEXTS[n] if n < len(TEXTS) else "plain words",
            "judge": n % 10 != 0,
            "judge_reason": "secret",
            "name": f"Agent {n % 2}",
            "status": "success" if n % 10 else "failed",
            "latency": n,
            "cost": n / 100,
            "timestamp": f"2026-03-{n + 1:02}T12:00:00Z",
            "metadata": {"Region": "EU_1" if n < 3 else "EUx1", "tags": [f"t{n}", "all"]},
        }
        for n in range(30)
    ]
    options = ImportOptions(judge_scores=(("correct", "judge"),), application="shop")
    import_file(db, write_lines(tmp_path / "a.jsonl", rows), None, options)
    return queue


def test_search_finds_the_same_in_any_script_with_or_without_the_index(db, stocked):
    searches = {"refun item-007": [0], "efund": [], '"refund for"': [0], '"for refund"': []}
    searches |= {
        "发票": [1],
        "票": [1],
        "票发": [],
        "john": [1],
        "straße üNÏ abc": [2],
        "كتاب": [3],
    }
    searches |= {"दुनिया": [4], "two été": [5], "%": [6], "🎉": [6], "ต้อน": [7], '"': []}
    searches |= {"secret": [], "verdict": [], "input": [], "NEAR(a* OR": [], "\0\ud83d": []}
    for _ in range(2):
        found = {typed: ids_for(db, typed) for typed in searches}
        assert found == searches
        search.update_index(db)
        assert search.backlog(db) == 0


def ids_for(db, typed):
    wanted = TraceFilter.model_construct(search=typed)
    return [int(row.external_id) for row in browsing.page(db, wanted)]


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


@pytest.mark.parametrize("typed", ["", "all"])
def test_pages_give_each_match_once_across_the_edge_of_the_index(
    db, stocked, tmp_path, monkeypatch, typed
):
    monkeypatch.setattr(browsing, "_FIRST_CANDIDATES", 2)
    search.update_index(db)
    later = [{"id": n, "input": "all"} for n in range(30, 35)]
    import_file(db, write_lines(tmp_path / "b.jsonl", later), None, ImportOptions())
    seen = []
    while page := browsing.page(db, TraceFilter(search=typed), seen[-1].id if seen else None, 4):
        seen += page
    assert [int(row.external_id) for row in seen] == list(range(34, -1, -1))


def test_the_index_follows_new_spans_and_survives_abandoned_batches(workspace):
    def send(span_id, text, trace="1"):
        span = otlp_span(span_id, attributes={"input.value": text}, trace=trace)
        with workspace.write() as tx:
            traces.merge(tx, traces_in(otlp_request(span)))

    send("a", "early")
    with bulk.batch(workspace, None) as batch, batch.pacer.step() as tx:
        batch.add_targets(tx, [traces._trace(traces_in(otlp_request(otlp_span("x")))[0])])
    search.update_index(workspace)
    send("b", "late")
    send("a", "other", trace="2")
    for _ in range(2):
        assert (ids(workspace, search="early late"), ids(workspace, search="other")) == ([1], [2])
        search.update_index(workspace)


def test_an_index_left_by_another_workspace_is_not_believed(tmp_path):
    for word in ("first", "second"):
        db = open_workspace(tmp_path / "w.sqlite3")
        path = write_lines(tmp_path / "a.jsonl", [{"id": 1, "input": word}])
        import_file(db, path, None, ImportOptions())
        assert ids(db, search=word) == [1]
        search.update_index(db)
        assert ids(db, search=word) == [1]
        db.close()
        Path(db.location).unlink()


def test_a_seed_fixes_a_sample_and_the_queue_records_it(db, stocked):
    def draw(seed):
        return filling.plan(db, stocked.id, TraceFilter(name="agent"), Sample(size=5, seed=seed))

    plan = draw(1)
    assert plan == draw(1)
    assert set(plan.target_ids) != set(draw(2).target_ids)
    assert targets_in(db, stocked) == []
    assert (filling.fill(db, stocked.id, plan), draw(1).already_present) == (5, 5)
    with db.read() as tx:
        (addition,) = filling.additions_of(tx, stocked.id)
    assert addition.selection == {
        "by": "sample",
        "by_score": False,
        "filter": {"name": "agent"},
        "population": 30,
        "chosen": 5,
        "seed": 1,
    }


@pytest.mark.parametrize(
    ("by", "equal", "chosen"),
    [
        ("status", False, {"error": 1, "ok": 9}),
        ("Region", True, {"eu_1": 3, "eux1": 7}),
        ("score:correct", True, {"False": 3, "True": 7}),
    ],
)
def test_a_stratified_sample_draws_from_every_stratum(db, stocked, by, equal, chosen):
    plan = filling.plan(db, stocked.id, TraceFilter(), Sample(size=10, stratify_by=by, equal=equal))
    assert {name: s["chosen"] for name, s in plan.selection["strata"].items()} == chosen
    assert (len(set(plan.target_ids)), plan.selection["by_score"]) == (10, "score" in by)


def test_a_sample_that_cannot_be_stratified_is_refused(db, stocked):
    with pytest.raises(Invalid, match="30 different values"):
        filling.plan(db, stocked.id, TraceFilter(), Sample(size=10, stratify_by="day"))
    with pytest.raises(Invalid, match="No match has"):
        filling.plan(db, stocked.id, TraceFilter(), Sample(size=10, stratify_by="regoin"))


@given(st.lists(st.integers(1, 50), max_size=6), st.integers(6, 120), st.booleans())
def test_shares_add_up_and_fit_their_strata(sizes, size, equal):
    populations = {str(n): population for n, population in enumerate(sizes)}
    shares = Sample(size=size, equal=equal).shares(populations)
    assert sum(shares.values()) == min(size, sum(sizes))
    assert all(1 <= shares[name] <= population for name, population in populations.items())


def test_every_record_is_as_likely_as_any_other():
    drawn = Counter(min("abcd", key=Sample(size=1, seed=seed).rank) for seed in range(4000))
    assert all(900 < times < 1100 for times in drawn.values())
