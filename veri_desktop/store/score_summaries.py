"""Every score as a list, and each score config's distribution and average over time.

These show verdicts. Whoever displays one for a target calls `scores.mark_verdict_seen`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Text,
    case,
    cast,
    exists,
    func,
    null,
    select,
    type_coerce,
    union_all,
)

from veri_desktop.domain.calibration import categories
from veri_desktop.domain.reviews import Score, Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import narrowing, score_configs, score_filters, score_listing
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.steering import FROM_SERVERS, unindexed
from veri_desktop.store.tables import LOCAL, batches, reviews, scores, targets
from veri_desktop.store.targets import published

_DAY = 86_400_000_000  # In microseconds.
_BINS = 10

_Counts = dict[Answer | None, Counter[str]]  # By answer, then by day.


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
    where = score_filters.on_answers(wanted, versions)
    where.append(scores.c.number.is_not(None) | scores.c.error.is_(None))
    on_targets = score_filters.on_targets(wanted)
    if on_targets or connection_id != LOCAL:
        on_targets += [targets.c.id == scores.c.target_id, targets.c.connection_id == connection_id]
        where.append(exists().where(*on_targets))
    # All the scores come from one index. The few that do not count are then taken away.
    every = [*score_filters.current(versions, *filter(None, [source])), *where]
    where += [
        unindexed(scores.c.version_id).in_([v.version_id for v in versions]),
        ~scores.c.superseded,
    ]
    where += [scores.c.source == source] if source else []
    if on_targets and (few := narrowing.few_scores(tx, wanted, versions, source)):
        every = few + where
    surplus = [*_surplus(versions, connection_id, merged is not None), *where]
    groups: dict[tuple[str, Source], _Counts] = defaultdict(lambda: defaultdict(Counter))
    for conditions, apply in ((every, Counter.update), (surplus, Counter.subtract)):
        for config, origin, answer, days in _days(tx, versions, conditions, utc_offset):
            apply(groups[(merged or config).version_id, origin][answer], days)
    configs = {version.version_id: version for version in versions}
    found = [_summary(configs[key], origin, counts) for (key, origin), counts in groups.items()]
    found.sort(key=lambda one: (one.config.name.casefold(), one.config.version, one.source))
    return [summary for summary in found if summary.scores]


def _surplus(versions: list[ScoreConfig], connection_id: str, merged: bool) -> list[Any]:
    """Scores that are hidden, are on a server's targets, or whose author has scored again."""
    ids = [version.version_id for version in versions]
    later, other = scores.alias("later"), scores.alias("other")
    its_version = unindexed(later.c.version_id)
    scored_again = exists().where(
        *(later.c[name] == scores.c[name] for name in ("target_id", "source")),
        unindexed(later.c.author) == scores.c.author,
        its_version.in_(ids) if merged else its_version == scores.c.version_id,
        later.c.id > scores.c.id,
        ~later.c.superseded,
        later.c.error.is_(None),
        ~exists().where(batches.c.id == later.c.batch_id),
    )
    loose = select(other.c.target_id).where(
        other.c.review_id.is_(None), unindexed(other.c.version_id).in_(ids)
    )
    reviewed = select(reviews.c.target_id)
    suspects = [
        select(other.c.target_id).where(other.c.batch_id.in_(select(batches.c.id))),
        reviewed.group_by(reviews.c.target_id, reviews.c.reviewer_id).having(func.count() > 1),
        loose.where(
            unindexed(other.c.source) == "human",
            reviewed.where(reviews.c.target_id == other.c.target_id).exists(),
        ),
    ]
    if merged and len(ids) > 1:
        suspects.append(loose.group_by(other.c.target_id).having(func.count() > 1))
    unwanted = scored_again | ~published(scores)
    if connection_id == LOCAL:
        suspects.append(select(targets.c.id).where(FROM_SERVERS))
        unwanted |= exists().where(targets.c.id == scores.c.target_id, FROM_SERVERS)
    return [scores.c.target_id.in_(union_all(*suspects)), unwanted]


def _days(
    tx: Transaction,
    versions: list[ScoreConfig],
    where: list[ColumnElement[bool]],
    utc_offset: timedelta,
) -> Iterator[tuple[ScoreConfig, Source, Answer | None, list[str]]]:
    """Each answer that was given, with the day of every time that it was. Text is no answer."""
    answers = {
        version.version_id: {version.spec.number_of(a): a for a in categories(version.spec)}
        for version in versions
    }
    # Grouping as the index is ordered needs no sorting. Only labels that share a number prevent it.
    alike = [v.version_id for v in versions if len(answers[v.version_id]) < len(v.spec.labels)]
    label = case((scores.c.version_id.in_(alike), scores.c.label)) if alike else null()
    local = type_coerce(scores.c.created_at, BigInteger) + utc_offset // timedelta(microseconds=1)
    key = scores.c["version_id", "source", "number"]
    query = select(
        *key, label.label("name"), func.aggregate_strings(cast(local // _DAY, Text), " ")
    )
    query = query.where(*where).group_by(*key, *(["name"] if alike else []))
    configs = {version.version_id: version for version in versions}
    for version_id, source, number, name, days in tx.all(query):
        config, answer = configs[version_id], answers[version_id].get(number, number)
        if name is not None:
            answer = score_store.answer_of(config.spec, number, name)
        yield config, source, answer, days.split()


class _Tally(NamedTuple):
    day: int
    number: float | None
    label: str
    passed: bool | None
    times: int


def _mean(pairs: list[tuple[float | None, int]]) -> float | None:
    known = [(value, times) for value, times in pairs if value is not None]
    return sum(v * times for v, times in known) / sum(t for _, t in known) if known else None


def _summary(config: ScoreConfig, source: Source, counts: _Counts) -> Summary:
    tallies = []
    for answer, days in counts.items():
        number = None if answer is None else config.spec.number_of(answer)
        passed = None if answer is None else config.spec.passes(answer)
        tallies += [
            _Tally(int(day), number, str(answer), passed, n) for day, n in days.items() if n > 0
        ]
    by_day: dict[int, list[tuple[float | None, int]]] = {}
    for tally in tallies:
        by_day.setdefault(tally.day, []).append((tally.number, tally.times))
    return Summary(
        config,
        source,
        sum(tally.times for tally in tallies),
        _mean([(tally.number, tally.times) for tally in tallies]),
        _mean([(tally.passed, tally.times) for tally in tallies]),
        _distribution(config.spec, tallies),
        [
            Day(date(1970, 1, 1) + timedelta(day), sum(times for _, times in pairs), _mean(pairs))
            for day, pairs in sorted(by_day.items())
        ],
    )


def _distribution(spec: ConfigSpec, tallies: list[_Tally]) -> dict[str, int]:
    if spec.type == "text":
        return {}
    if spec.type != "numeric":
        counts = dict.fromkeys([label.name for label in spec.labels] or ["False", "True"], 0)
        for tally in tallies:
            counts[tally.label] += tally.times
        return counts
    low, high = spec.bounds
    numbers = [(tally.number or 0, tally.times) for tally in tallies]
    if high - low <= 2 * _BINS and all(n == int(n) for n in (low, high, *dict(numbers))):
        names, width = [str(n) for n in range(int(low), int(high) + 1)], 1.0
    else:
        width = (high - low) / _BINS
        names = [f"{low + n * width:.10g}–{low + (n + 1) * width:.10g}" for n in range(_BINS)]
    counts = dict.fromkeys(names, 0)
    for number, times in numbers:
        counts[names[min(int(round((number - low) / width, 9)), len(names) - 1)]] += times
    return counts
