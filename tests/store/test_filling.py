from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.importing import targets_in
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.store import filling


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
