import warnings
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from veri_desktop.domain import statistics


def pairs_of(values):
    return st.lists(st.tuples(values, values), min_size=2, max_size=80).map(lambda p: np.array(p).T)


def assert_same(ours, compute):
    """Where the library warns and gives NaN, we give None."""
    with warnings.catch_warnings(action="ignore"):
        theirs = compute()
    assert ours == (None if np.isnan(theirs) else pytest.approx(theirs, abs=1e-9))


@given(pairs_of(st.integers(0, 4)))
def test_kappas_match_scikit_learn(pairs):
    a, b = pairs
    assert_same(statistics.kappa(a, b), lambda: cohen_kappa_score(a, b, labels=range(5)))
    assert_same(
        statistics.quadratic_kappa(a, b),
        lambda: cohen_kappa_score(a, b, labels=range(5), weights="quadratic"),
    )


@given(
    st.one_of(pairs_of(st.integers(1, 3)), pairs_of(st.integers(-999, 999).map(lambda n: n / 7)))
)
def test_correlations_match_scipy(pairs):
    a, b = pairs.astype(float)
    assert_same(statistics.pearson(a, b), lambda: stats.pearsonr(a, b).statistic)
    assert_same(statistics.spearman(a, b), lambda: stats.spearmanr(a, b).statistic)
    assert_same(statistics.kendall_tau_b(a, b), lambda: stats.kendalltau(a, b).statistic)


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_the_interval_matches_scipy(hits):
    theirs = stats.binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert statistics.share(np.array(hits)).interval == pytest.approx(tuple(theirs))


def alpha_by_definition(units, level):
    units = [unit for unit in units if len(unit) > 1]
    values = [value for unit in units for value in unit]

    def distance(a, b):
        if level == "ordinal":
            between = sum(min(a, b) <= value <= max(a, b) for value in values)
            return (between - (values.count(a) + values.count(b)) / 2) ** 2
        return (a - b) ** 2 if level == "interval" else a != b

    observed = sum(distance(*p) / (len(unit) - 1) for unit in units for p in permutations(unit, 2))
    expected = sum(distance(*pair) for pair in permutations(values, 2))
    return 1 - (len(values) - 1) * observed / expected if expected else np.nan


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@given(st.lists(st.lists(st.sampled_from([0, 1, 2, 7]), max_size=4), max_size=8))
def test_alpha_matches_its_definition(level, units):
    places = np.array([n for n, unit in enumerate(units) for _ in unit], int)
    values = np.array([value for unit in units for value in unit], float)
    ours = statistics.krippendorff_alpha(places, values, level)
    assert_same(ours, lambda: alpha_by_definition(units, level))


@pytest.mark.parametrize(("n", "rate"), [(30, 0.8), (120, 0.75), (100, 0.93), (1000, 0.5)])
def test_the_agreement_interval_covers_about_95_times_in_100(n, rate):
    draws = np.random.default_rng(1).random((4000, n)) < rate
    intervals = [statistics.share(hits).interval for hits in draws]
    assert 0.93 <= np.mean([low <= rate <= high for low, high in intervals]) <= 0.975


@pytest.mark.parametrize(
    ("size", "labelled", "passing", "catches", "confirms"),
    [
        (5000, 50, 0.7, 0.5, 0.9),
        (5000, 200, 0.7, 0.8, 0.9),
        (5000, 100, 0.9, 0.9, 0.95),
        (400, 200, 0.5, 0.7, 0.7),
    ],
)
def test_the_pass_rate_is_unbiased_and_its_interval_covers(
    size, labelled, passing, catches, confirms
):
    generator, errors, covered = np.random.default_rng(2), [], []
    for _ in range(2000):
        passed = generator.random(size) < passing
        approved = generator.random(size) < np.where(passed, confirms, 1 - catches)
        strata = [
            (s.sum(), s[:labelled].sum(), (s & passed)[:labelled].sum())
            for s in (approved, ~approved)
        ]
        if all(sampled for _, sampled, _ in strata):
            estimate, (low, high) = statistics.stratified_rate(strata)
            errors.append(estimate - passed.mean())
            covered.append(low <= passed.mean() <= high)
    assert abs(np.mean(errors)) < 0.004
    assert 0.93 <= np.mean(covered) <= 0.98
