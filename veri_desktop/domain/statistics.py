"""Measures of agreement, on arrays. Each gives None where it is undefined."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from veri_desktop.domain.calibration import Interval, Level, Share

Array = NDArray[Any]

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations.


def wilson(rate: float, n: float) -> Interval:
    weight = _Z**2 / n
    centre = (rate + weight / 2) / (1 + weight)
    half = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return 0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half


def share(hits: Array) -> Share:
    count, n = int(hits.sum()), len(hits)
    return Share(count, n, count / n, wilson(count / n, n)) if n else Share(0, 0, None, None)


def kappa(a: Array, b: Array) -> float | None:
    """Cohen's, unweighted, on codes that count from 0."""
    n = len(a)
    size = int(max(a.max(initial=0), b.max(initial=0))) + 1
    by_chance = int(np.bincount(a, minlength=size) @ np.bincount(b, minlength=size))
    if by_chance == n * n:
        return None
    return (n * int((a == b).sum()) - by_chance) / (n * n - by_chance)


def quadratic_kappa(a: Array, b: Array) -> float | None:
    """Cohen's, with a miss weighing the square of its distance."""
    if not len(a):
        return None
    by_chance = a.var() + b.var() + (a.mean() - b.mean()) ** 2
    return float(1 - np.mean((a - b) ** 2) / by_chance) if by_chance else None


def _varies(values: Array) -> bool:
    return len(values) > 1 and bool(values.min() < values.max())


def pearson(a: Array, b: Array) -> float | None:
    if not (_varies(a) and _varies(b)):
        return None
    a, b = (a - a.mean()) / np.ptp(a), (b - b.mean()) / np.ptp(b)
    return float(np.clip((a * b).sum() / math.sqrt((a * a).sum() * (b * b).sum()), -1, 1))


def codes(values: Array) -> Array:
    """Each value's place among the distinct values."""
    return np.unique(values, return_inverse=True)[1]


def _midranks(values: Array) -> Array:
    places = codes(values)
    counts = np.bincount(places)
    ranks: Array = (counts.cumsum() - counts / 2)[places]
    return ranks


def spearman(a: Array, b: Array) -> float | None:
    return pearson(_midranks(a), _midranks(b))


def kendall_tau_b(a: Array, b: Array) -> float | None:
    if not (_varies(a) and _varies(b)):
        return None
    a, b, n = codes(a), codes(b), len(a)
    both = np.sort(a * n + b)
    pairs, tied_a, tied_b = n * (n - 1) // 2, _tied_pairs(a), _tied_pairs(b)
    untied = pairs - tied_a - tied_b + _tied_pairs(codes(both))
    return (untied - 2 * _inversions(both % n)) / math.sqrt((pairs - tied_a) * (pairs - tied_b))


def _tied_pairs(places: Array) -> int:
    counts = np.bincount(places)
    return int((counts * (counts - 1) // 2).sum())


def _inversions(values: Array) -> int:
    """Counts each pair that is out of order at the highest bit in which it differs."""
    total, places = 0, np.arange(len(values))
    for bit in reversed(range(int(values.max()).bit_length())):
        ones = (values >> bit) & 1
        earlier_ones = ones.cumsum() - ones
        # Stable partitions have kept values with the same higher bits together, and in order.
        starts = np.diff(values >> (bit + 1), prepend=-1) != 0
        group_start = np.maximum.accumulate(places * starts)
        total += int((earlier_ones - earlier_ones[group_start])[ones == 0].sum())
        values = np.concatenate((values[ones == 0], values[ones == 1]))
    return total


def krippendorff_alpha(units: Array, values: Array, level: Level) -> float | None:
    """`units` says which item each value was given to. A lone value has no pair, and is ignored."""
    paired = np.bincount(units)[units] > 1
    units, values = codes(units[paired]), values[paired]
    if not _varies(values):
        return None
    n, sizes = len(values), np.bincount(units)
    if level == "nominal":
        values = codes(values)
        cells, counts = np.unique(units * n + values, return_counts=True)
        within = sizes**2 - np.bincount(cells // n, counts**2)
        overall = float(n**2 - (np.bincount(values) ** 2).sum())
    else:
        # The ordinal distance between two values is the distance between their mean ranks.
        values = _midranks(values) if level == "ordinal" else values
        means = np.bincount(units, values) / sizes
        within = sizes * np.bincount(units, (values - means[units]) ** 2)
        overall = n**2 * values.var()
    return float(1 - (n - 1) * (within / (sizes - 1)).sum() / overall)


def stratified_rate(strata: Sequence[tuple[int, int, int]]) -> tuple[float, Interval]:
    """A population's rate, from each stratum's size, sample size and hits in that sample.

    The strata's Wilson intervals are combined by recovering their variances (MOVER), which keeps
    its coverage when a stratum has few misses or none, as a normal interval does not.
    """
    population = sum(size for size, _, _ in strata)
    hits = below = above = 0.0
    for size, sampled, found in strata:
        rate = found / sampled
        hits += size * rate
        if sampled < size:
            low, high = wilson(rate, sampled * (size - 1) / (size - sampled))
            below += (size * (rate - low)) ** 2
            above += (size * (high - rate)) ** 2
    low, high = (hits - math.sqrt(below)) / population, (hits + math.sqrt(above)) / population
    return hits / population, (max(0.0, low), min(1.0, high))
