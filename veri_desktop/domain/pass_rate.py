"""The pass rate of all judged items, corrected for the judge's errors by people's labels.

This is prediction-powered inference, stratified by the judge's verdict: the judge says how large
each stratum is, and the labelled sample says how often each really passes.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from veri_desktop.domain.agreement import Ratings, Verdicts
from veri_desktop.domain.calibration import ENOUGH, NOT_RANDOM, PassRate, has_pass_rule
from veri_desktop.domain.statistics import Array, stratified_rate


class Draw(NamedTuple):
    """A random sample of everything that was in the workspace at the time."""

    reviewed: list[str]
    arrived_later: list[str]


def pass_rate(
    ratings: Ratings, verdicts: Verdicts, draws: Iterable[Draw], *, known_random: bool = False
) -> PassRate:
    """`known_random` is someone's word that all the labelled items were chosen at random."""
    judged = ~np.isnan(verdicts.values)
    labelled = judged & ~np.isnan(ratings.reference)
    if not has_pass_rule(ratings.spec):
        return PassRate(int(judged.sum()), withheld="This score config has no pass rule.")
    if not judged.any():
        return PassRate(0, withheld="The judge has given no verdicts.")
    approved = judged & ratings.passing(np.nan_to_num(verdicts.values))
    if known_random or ratings.answer_counts[judged].all():
        covered, sample = judged, labelled
    else:
        covered, sample = _random_part(ratings, judged, labelled, draws)

    size, judge_rate = int(covered.sum()), float(approved[covered].mean())
    strata = {"passed": covered & approved, "failed": covered & ~approved}
    strata = {verdict: stratum for verdict, stratum in strata.items() if stratum.any()}

    def missing_from(chosen: Array) -> str | None:
        return next((v for v, stratum in strata.items() if not (stratum & chosen).any()), None)

    withheld = None
    if not labelled.any():
        withheld = "People have not labelled any judged item."
    elif not sample.any() and not missing_from(labelled):
        withheld = NOT_RANDOM
    elif verdict := missing_from(sample if sample.any() else labelled):
        withheld = (
            f"No item that the judge {verdict} is in the labelled sample, so nothing shows how "
            "often it is wrong about those. Review a random sample of all the judged items."
        )
    elif sample.sum() < min(ENOUGH, size):
        withheld = f"It needs at least {ENOUGH} labelled items that were chosen at random."
    if withheld:
        return PassRate(size, judge_rate, withheld=withheld)
    passed = sample & ratings.passing(np.nan_to_num(ratings.reference))
    estimate, interval = stratified_rate(
        [(int(s.sum()), int((s & sample).sum()), int((s & passed).sum())) for s in strata.values()]
    )
    later = int(judged.sum()) - size
    return PassRate(size, judge_rate, int(sample.sum()), estimate, interval, later)


def _random_part(
    ratings: Ratings, judged: Array, labelled: Array, draws: Iterable[Draw]
) -> tuple[Array, Array]:
    """The most judged items that enough labels speak for, and those labels.

    Draws come newest first. They are pooled only if they were made from the same items:
    otherwise the older items would have had more chances.
    """

    def mask(target_ids: list[str]) -> Array:
        found = np.zeros(len(judged), bool)
        found[[ratings.places[key] for key in target_ids if key in ratings.places]] = True
        return found

    covered, sample = judged, np.zeros(len(judged), bool)
    for draw in draws:
        reach = judged & ~mask(draw.arrived_later)
        drawn = reach & labelled & mask(draw.reviewed)
        if (reach == covered).all():
            sample |= drawn
        elif sample.sum() >= ENOUGH:
            break
        elif drawn.any():
            covered, sample = reach, drawn
    return covered, sample
