"""Every score as a list, and each score config's distribution and average over time.

These show verdicts. Whoever displays one for a target calls `scores.mark_verdict_seen`.
"""

from bisect import bisect
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from typing import NamedTuple

from veri_desktop.domain.calibration import has_pass_rule
from veri_desktop.domain.reviews import Score, Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import score_configs, score_counts, score_filters, score_listing
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.score_counts import BINS
from veri_desktop.store.tables import LOCAL, scores, targets


class ScoreRow(NamedTuple):
    score: Score
    external_id: str
    kind: TargetKind
    application: str
    preview: str


class Day(NamedTuple):
    day: date
    scores: int
    average: float | None


@dataclass(frozen=True, slots=True)
class Summary:
    """One version's scores from one source. Versions stay apart, as their scales may differ."""

    config: ScoreConfig
    source: Source
    scores: int
    average: float | None  # Of the labels' numbers, or of 1 and 0. None for text.
    pass_rate: float | None
    distribution: dict[str, int]  # Every label, whole number or tenth of the range, in order.
    days: list[Day]


def _versions(
    tx: Transaction, wanted: ScoreFilter, connection_id: str, same_scale: bool
) -> tuple[list[ScoreConfig] | None, ScoreConfig | None]:
    """Those that the filter takes in, and the one that stands for them all, if one does."""
    named = score_filters.versions(tx, wanted, connection_id)
    if named and same_scale:
        return score_configs.on_scale(tx, named[-1]), named[-1]
    return named, None


def page(
    tx: Transaction,
    wanted: ScoreFilter,
    *,
    source: Source | None = None,
    after: str | None = None,
    limit: int = 100,
    connection_id: str = LOCAL,
    same_scale: bool = False,
) -> list[ScoreRow]:
    """The newest first. `after` is the id of the previous page's last score.

    With `same_scale`, the evaluator stands for every version that shares its scale.
    """
    versions, _ = _versions(tx, wanted, connection_id, same_scale)
    columns = score_store.CURRENT.add_columns(*targets.c[ScoreRow._fields[1:]]).limit(limit)
    if after:
        columns = columns.where(scores.c.id < after)
    with closing(
        score_listing.newest(tx, columns, wanted, versions, connection_id, source)
    ) as every:
        rows = list(islice(every, limit))
    found = zip(score_store.from_rows(tx, rows), rows, strict=True)
    return [ScoreRow(score, *row[-4:]) for score, row in found]


def summaries(
    tx: Transaction,
    wanted: ScoreFilter,
    *,
    source: Source | None = None,
    utc_offset: timedelta = timedelta(),
    connection_id: str = LOCAL,
    same_scale: bool = False,
) -> list[Summary]:
    """An author counts once for each target. `same_scale` is as for `page`, and merges versions."""
    versions, merged = _versions(tx, wanted, connection_id, same_scale)
    versions = score_configs.every_version(tx) if versions is None else versions
    groups = score_counts.by_version_and_source(
        tx, wanted, versions, merged, source, utc_offset, connection_id
    )
    configs = {version.version_id: version for version in versions}
    found = [_summary(configs[key], origin, counts) for (key, origin), counts in groups.items()]
    return sorted(found, key=lambda s: (s.config.name.casefold(), s.config.version, s.source))


def _summary(config: ScoreConfig, source: Source, counts: score_counts.Counts) -> Summary:
    spec = config.spec
    answers: dict[Answer, int] = defaultdict(int)
    on_day, sums = Counter[int](), defaultdict[int, float](float)
    for (answer, day), times in counts.items():
        on_day[day] += times
        if answer is not None:
            answers[answer] += times
            sums[day] += (spec.number_of(answer) or 0) * times
    total, passes = on_day.total(), sum(n for answer, n in answers.items() if spec.passes(answer))
    return Summary(
        config,
        source,
        total,
        sum(sums.values()) / total if answers else None,
        passes / total if has_pass_rule(spec) else None,
        _distribution(spec, answers),
        [
            Day(date(1970, 1, 1) + timedelta(day), times, sums[day] / times if answers else None)
            for day, times in sorted((+on_day).items())
        ],
    )


def _distribution(spec: ConfigSpec, answers: dict[Answer, int]) -> dict[str, int]:
    if spec.type != "numeric":
        every = [False, True] if spec.type == "boolean" else [label.name for label in spec.labels]
        return {str(answer): answers.get(answer, 0) for answer in every}
    low, high = spec.bounds
    if high - low <= 2 * BINS and all(n == int(n) for n in (low, high, *answers)):
        return {str(n): answers.get(n, 0) for n in range(int(low), int(high) + 1)}
    width, starts = (high - low) / BINS, score_counts.bin_starts(spec)
    names = [f"{low + n * width:.10g}–{low + (n + 1) * width:.10g}" for n in range(BINS)]
    counts = dict.fromkeys(names, 0)
    for number, times in answers.items():
        counts[names[bisect(starts, float(number))]] += times
    return counts
