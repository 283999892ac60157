"""Every score as a list, and each score config's distribution and average over time.

These show verdicts. Whoever displays one for a target calls `scores.mark_verdict_seen`.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import BigInteger, ColumnElement, case, exists, func, select, type_coerce

from veri_desktop.domain.reviews import Score, Source
from veri_desktop.domain.score_configs import ConfigSpec, ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import score_configs, selection
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL, scores, targets

_DAY = 86_400_000_000  # In microseconds.
_BINS = 10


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


def _conditions(
    tx: Transaction, wanted: ScoreFilter, source: Source | None, connection_id: str
) -> list[ColumnElement[bool]]:
    where = selection.score_conditions(tx, wanted, connection_id)
    return [*where, scores.c.source == source] if source else where


def page(
    tx: Transaction,
    wanted: ScoreFilter,
    *,
    source: Source | None = None,
    after: str | None = None,
    limit: int = 100,
    connection_id: str = LOCAL,
) -> list[ScoreRow]:
    """The newest first. `after` is the id of the previous page's last score."""
    query = (
        score_store.CURRENT.add_columns(*(targets.c[name] for name in ScoreRow._fields[1:]))
        .join(targets, targets.c.id == scores.c.target_id)
        .where(*_conditions(tx, wanted, source, connection_id))
    )
    if after:
        query = query.where(scores.c.id < after)
    rows = list(tx.all(query.order_by(scores.c.id.desc()).limit(limit)))
    found = zip(score_store.from_rows(tx, rows), rows, strict=True)
    return [ScoreRow(score, *row[-4:]) for score, row in found]


def summaries(
    tx: Transaction,
    wanted: ScoreFilter,
    *,
    source: Source | None = None,
    utc_offset: timedelta = timedelta(),
    connection_id: str = LOCAL,
) -> list[Summary]:
    """Reads every matching score, so it is bulk work. An author counts once for each target."""
    later = scores.alias("later")
    scored_again = exists().where(
        later.c.target_id == scores.c.target_id,
        # Without the concatenation, SQLite may look through all of the version's scores.
        later.c.version_id.concat("") == scores.c.version_id,
        *(later.c[name] == scores.c[name] for name in ("source", "author")),
        later.c.id > scores.c.id,
        ~later.c.superseded,
        later.c.error.is_(None),
        later.c.review_id.is_not(None),
    )
    local = type_coerce(scores.c.created_at, BigInteger) + utc_offset // timedelta(microseconds=1)
    each = (
        select(
            scores.c.version_id,
            scores.c.source,
            (local // _DAY).label("day"),
            scores.c.number,
            case((scores.c.number.is_not(None), scores.c.label)).label("label"),
            scores.c.passed,
        )
        .join_from(scores, targets)
        .where(*_conditions(tx, wanted, source, connection_id))
        .where(scores.c.error.is_(None), ~scored_again)
        .subquery()
    )
    groups: dict[tuple[str, Source], list[_Tally]] = {}
    for version_id, origin, *tally in tx.all(select(each, func.count()).group_by(*each.c)):
        groups.setdefault((version_id, origin), []).append(_Tally(*tally))
    configs = score_configs.by_version_id(tx, {version_id for version_id, _ in groups})
    found = [_summary(configs[key[0]], key[1], tallies) for key, tallies in groups.items()]
    return sorted(found, key=lambda s: (s.config.name.casefold(), s.config.version, s.source))


class _Tally(NamedTuple):
    day: int
    number: float | None
    label: str | None
    passed: bool | None
    times: int


def _mean(pairs: list[tuple[float | None, int]]) -> float | None:
    known = [(value, times) for value, times in pairs if value is not None]
    return sum(v * times for v, times in known) / sum(t for _, t in known) if known else None


def _summary(config: ScoreConfig, source: Source, tallies: list[_Tally]) -> Summary:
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
            counts[str(tally.label)] = counts.get(str(tally.label), 0) + tally.times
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
