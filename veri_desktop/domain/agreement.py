"""Compares judges with people, and people with each other.

Targets are numbered from 0. An answer is its place among `categories`, or the number itself, and
NaN stands for no answer.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from veri_desktop.domain import statistics
from veri_desktop.domain.calibration import (
    HELD_OUT_SHARE,
    Confusion,
    Consistency,
    Figures,
    Judge,
    Level,
    Pair,
    Part,
    categories,
    has_pass_rule,
    spoken,
)
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.domain.wording import plain_number

MOST_PAIRS = 500
_FAR_APART = 0.25  # Of the scale: where numbers with no pass mark count as a disagreement.
_SCATTER_STEPS = 40


class Answers(NamedTuple):
    """One for each target and rater, sorted by both."""

    targets: Array
    raters: Array
    values: Array


class Verdicts(NamedTuple):
    judge: Judge
    values: Array  # By target.
    errors: int


class Point(NamedTuple):
    people: float
    judge: float
    items: int


@dataclass(frozen=True)
class Ratings:
    """Everything said on one scale. `config` supplies the pass rule and the order of labels."""

    config: ScoreConfig
    target_ids: list[str]
    places: dict[str, int]
    people: Answers
    names: list[str]  # By rater.
    settled: Array  # By target.
    not_blind: int
    judges: list[Verdicts]

    @property
    def spec(self) -> ConfigSpec:
        return self.config.spec

    @cached_property
    def answer_counts(self) -> Array:
        return np.bincount(self.people.targets, minlength=len(self.target_ids))

    @cached_property
    def disputed(self) -> Array:
        targets, _, values = self.people
        disputed = np.zeros(len(self.target_ids), bool)
        disputed[targets[1:][(targets[1:] == targets[:-1]) & (values[1:] != values[:-1])]] = True
        return disputed

    @cached_property
    def reference(self) -> Array:
        """The settled answer, else the commonest (the mean, for numbers). A tie has none."""
        targets, _, values = self.people
        reference = np.full(len(self.target_ids), np.nan)
        reference[targets] = values
        split = self.disputed[targets]
        targets, values = targets[split], values[split]
        if self.spec.type == "numeric":
            sums = np.bincount(targets, values, len(reference))
            # Rounding keeps a mean that is exactly the pass mark from falling just short of it.
            reference[targets] = (sums[targets] / self.answer_counts[targets]).round(12)
        else:
            size = len(categories(self.spec))
            cells, votes = np.unique(targets * size + values.astype(int), return_counts=True)
            most = np.zeros(len(reference), int)
            np.maximum.at(most, cells // size, votes)
            winners = cells[votes == most[cells // size]]
            reference[winners // size] = winners % size
            reference[np.bincount(winners // size, minlength=len(reference)) > 1] = np.nan
        return np.where(self.is_settled, self.settled, reference)

    @cached_property
    def is_settled(self) -> Array:
        """A settlement lapses if the dispute does, as when a review is undone."""
        settled: Array = self.disputed & ~np.isnan(self.settled)
        return settled

    @cached_property
    def tied(self) -> Array:
        tied: Array = self.disputed & np.isnan(self.reference)
        return tied

    @cached_property
    def held_out(self) -> Array:
        """Depends on a target's id alone, so no new label or version moves it to the other part."""
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, self.target_ids)), np.uint32)
        held: Array = hashes * np.uint32(2_654_435_761) < HELD_OUT_SHARE * 2**32
        return held

    def within(self, part: Part) -> Array:
        if part == "all":
            return np.ones(len(self.target_ids), bool)
        return self.held_out if part == "held-out" else ~self.held_out

    def answer(self, value: float) -> Answer | None:
        if np.isnan(value):
            return None
        if self.spec.type == "numeric":
            return plain_number(float(value))
        return categories(self.spec)[int(value)]

    def ids(self, places: Array) -> list[str]:
        return [self.target_ids[place] for place in places.tolist()]

    def in_order(self, places: Array) -> Array:
        """As the targets arrived, which their numbers here say nothing about."""
        return np.array(sorted(places.tolist(), key=self.target_ids.__getitem__), int)

    def passing(self, values: Array) -> Array:
        spec = self.spec
        if spec.pass_threshold is None:
            return np.isin(values, [n for n, a in enumerate(categories(spec)) if spec.passes(a)])
        margins = values - spec.pass_threshold
        return margins >= 0 if spec.higher_is_better else margins <= 0

    def shared(self, verdicts: Verdicts, part: Part = "all") -> Array:
        """The targets that have both a verdict and a reference."""
        return np.flatnonzero(~np.isnan(self.reference + verdicts.values) & self.within(part))

    def _classes(self, values: Array) -> Array:
        return (~self.passing(values) if self.spec.type == "numeric" else values).astype(int)

    def _agrees(self, verdicts: Verdicts, places: Array) -> Array:
        people, judge = self.reference[places], verdicts.values[places]
        low, high = self.spec.bounds
        agrees: Array = (
            abs(people - judge) < (high - low) * _FAR_APART
            if self.spec.type == "numeric" and not has_pass_rule(self.spec)
            else self._classes(people) == self._classes(judge)
        )
        return agrees

    def disagreements(self, verdicts: Verdicts) -> Array:
        """On a scale, the widest gaps come first."""
        shared = self.shared(verdicts)
        places = self.in_order(shared[~self._agrees(verdicts, shared)])
        if self.spec.type == "numeric" or self.spec.ordered:
            gaps = abs(self.reference[places] - verdicts.values[places])
            places = places[np.argsort(-gaps, kind="stable")]
        return places

    def cell(self, verdicts: Verdicts, people: int, judge: int) -> Array:
        shared = self.shared(verdicts)
        in_row = self._classes(self.reference[shared]) == people
        return self.in_order(shared[in_row & (self._classes(verdicts.values[shared]) == judge)])

    def changes(self, before: Verdicts, after: Verdicts) -> tuple[Array, Array]:
        """The targets fixed and the targets broken, among those that both have judged."""
        both = np.intersect1d(self.shared(before), self.shared(after), assume_unique=True)
        was, now = self._agrees(before, both), self._agrees(after, both)
        return self.in_order(both[now & ~was]), self.in_order(both[was & ~now])

    def disputes(self) -> Array:
        """Ties first, since they count for nothing until they are settled; settled ones last."""
        places = self.in_order(np.flatnonzero(self.disputed))
        urgency = self.is_settled[places].astype(int) - self.tied[places]
        by_urgency: Array = places[np.argsort(urgency, kind="stable")]
        return by_urgency

    def figures(self, verdicts: Verdicts, part: Part = "all") -> Figures:
        shared, spec = self.shared(verdicts, part), self.spec
        people, judge = self.reference[shared], verdicts.values[shared]
        ties = self.tied & ~np.isnan(verdicts.values) & self.within(part)
        figures = Figures(n=len(shared), errors=verdicts.errors, ties=int(ties.sum()))
        if not len(shared):
            return figures
        if spec.type == "numeric":
            figures = replace(
                figures,
                pearson=statistics.pearson(people, judge),
                spearman=statistics.spearman(people, judge),
                kendall_tau_b=statistics.kendall_tau_b(people, judge),
                mean_abs_error=float(abs(judge - people).mean()),
                bias=float((judge - people).mean()),
            )
        if has_pass_rule(spec):
            passed, approved = self.passing(people), self.passing(judge)
            figures = replace(
                figures,
                failures_caught=statistics.share(~approved[~passed]),
                passes_confirmed=statistics.share(approved[passed]),
            )
        elif spec.type == "numeric":
            return figures
        return self._with_classes(figures, self._classes(people), self._classes(judge))

    def _with_classes(self, figures: Figures, people: Array, judge: Array) -> Figures:
        spec, answers = self.spec, categories(self.spec)
        labels = [spoken(spec, answer) for answer in answers] or ["pass", "fail"]
        size = len(labels)
        counts = np.bincount(people * size + judge, minlength=size**2).reshape(size, size)
        agreed, commonest = statistics.share(people == judge), int(counts.sum(axis=1).argmax())
        return replace(
            figures,
            agree=agreed.count,
            agreement=agreed.rate,
            interval=agreed.interval,
            kappa=statistics.kappa(people, judge),
            weighted_kappa=statistics.quadratic_kappa(people, judge) if spec.ordered else None,
            baseline=int(counts[commonest].sum()) / len(people),
            baseline_label=labels[commonest],
            baseline_passes=spec.passes(answers[commonest]) if answers else commonest == 0,
            confusion=Confusion(labels, counts.tolist()),
        )

    def scatter(self, verdicts: Verdicts, part: Part = "all") -> list[Point]:
        """Near points are merged, so a plot of any number of items has a bounded size."""
        if self.spec.type != "numeric":
            return []
        shared, (low, high) = self.shared(verdicts, part), self.spec.bounds
        step, side = (high - low) / _SCATTER_STEPS, _SCATTER_STEPS + 1
        x, y = (((v[shared] - low) / step).round() for v in (self.reference, verdicts.values))
        cells, counts = np.unique(x * side + y, return_counts=True)
        return [
            Point(low + cell // side * step, low + cell % side * step, count)
            for cell, count in zip(cells.tolist(), counts.tolist(), strict=True)
        ]

    def consistency(self, part: Part = "all") -> Consistency:
        within = self.within(part)
        people = Answers(*(column[within[self.people.targets]] for column in self.people))
        level: Level = "ordinal" if self.spec.ordered else "nominal"
        level = "interval" if self.spec.type == "numeric" else level
        return Consistency(
            count=int(np.count_nonzero(np.bincount(people.raters))),
            n=int((within & (self.answer_counts > 1)).sum()),
            alpha=statistics.krippendorff_alpha(people.targets, people.values, level),
            level=level,
            pairs=self._pairs(people),
            disputed=int((within & self.disputed).sum()),
            settled=int((within & self.is_settled).sum()),
            ties=int((within & self.tied).sum()),
            not_blind=self.not_blind,
        )

    def _pairs(self, people: Answers) -> list[Pair]:
        """Every two reviewers who share an item, or the `MOST_PAIRS` who share the most."""
        targets, raters, values = people
        firsts, seconds, step = [], [], 1
        while len(found := np.flatnonzero(targets[step:] == targets[:-step])):
            firsts.append(found)
            seconds.append(found + step)
            step += 1
        if not firsts:
            return []
        first, second = np.concatenate(firsts), np.concatenate(seconds)
        keys = raters[first] * len(self.names) + raters[second]
        order, values = np.argsort(keys), statistics.codes(values)
        distinct, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        pairs = []
        for place in np.argsort(-sizes, kind="stable")[:MOST_PAIRS]:
            rows = order[starts[place] : starts[place] + sizes[place]]
            a, b = values[first[rows]], values[second[rows]]
            one, other = sorted(self.names[r] for r in divmod(distinct[place], len(self.names)))
            agree = int((a == b).sum())
            pairs.append(Pair(one, other, len(a), agree, agree / len(a), statistics.kappa(a, b)))
        return sorted(pairs, key=lambda pair: (pair.a, pair.b))
