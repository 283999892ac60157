"""How often each answer was given on each day. An author counts once for each target."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Select,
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
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import narrowing, score_filters
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.steering import FROM_SERVERS, unindexed
from veri_desktop.store.tables import LOCAL, batches, reviews, scores, targets
from veri_desktop.store.targets import published

_DAY = 86_400_000_000  # In microseconds.
_MOST_NUMBERS = 500  # Beyond this many different answers, near ones are counted together.
BINS = 10

# By answer, which is None for text, and by day from 1970. Where near numbers are counted together
# they stand as their mean, so a score that is taken away has a count of its own, below zero.
Counts = dict[tuple[Answer | None, int], int]
_Tally = tuple[str, Source, Answer | None, int, int]  # Version id, source, answer, day and times.


def bin_starts(spec: ConfigSpec) -> list[float]:
    """Of each tenth of the range but the first. A shade low, so that 0.3 starts its tenth."""
    low, high = spec.bounds
    return [low + (high - low) / BINS * (n - 1e-9) for n in range(1, BINS)]


def by_version_and_source(
    tx: Transaction,
    wanted: ScoreFilter,
    versions: list[ScoreConfig],
    merged: ScoreConfig | None,
    source: Source | None,
    utc_offset: timedelta,
    connection_id: str,
) -> dict[tuple[str, Source], Counts]:
    """With `merged`, the scores of all the versions count as that one's."""
    where = score_filters.on_answers(wanted, versions)
    where.append(scores.c.number.is_not(None) | scores.c.error.is_(None))
    on_targets = score_filters.on_targets(wanted)
    few = narrowing.few_scores(tx, wanted, versions, source) if on_targets else []
    if on_targets or connection_id != LOCAL:
        on_targets += [targets.c.id == scores.c.target_id, targets.c.connection_id == connection_id]
        where.append(exists().where(*on_targets))

    def of(some: list[ScoreConfig], lead: list[Any]) -> list[Any]:
        if not lead:
            return [*score_filters.current(some, *filter(None, [source])), *where]
        its = unindexed(scores.c.version_id).in_([version.version_id for version in some])
        return [
            *lead,
            its,
            ~scores.c.superseded,
            *where,
            *([scores.c.source == source] if source else []),
        ]

    local = type_coerce(scores.c.created_at, BigInteger) + utc_offset // timedelta(microseconds=1)
    day = local // _DAY
    labelled = [version for version in versions if version.spec.type != "numeric"]
    every = list(_tallies(labelled, tx.all(_by_answer(labelled, day).where(*of(labelled, few)))))
    for version in versions:
        if version.spec.type == "numeric":
            every += _of_numbers(tx, version, (merged or version).spec, day, of([version], few))
    # All of those came from one index. The few that do not count are now taken away.
    unwanted = of(versions, _surplus(versions, connection_id, merged is not None))
    surplus = _tallies(versions, tx.all(_by_answer(versions, day).where(*unwanted)))
    groups: dict[tuple[str, Source], Counts] = defaultdict(lambda: defaultdict(int))
    for tallies, sign in ((every, 1), (surplus, -1)):
        for version_id, origin, answer, on_day, times in tallies:
            groups[merged.version_id if merged else version_id, origin][answer, on_day] += (
                sign * times
            )
    left = {key: {k: n for k, n in counts.items() if n} for key, counts in groups.items()}
    return {key: counts for key, counts in left.items() if sum(counts.values()) > 0}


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


def _by_answer(versions: list[ScoreConfig], day: ColumnElement[int]) -> Select[*tuple[Any, ...]]:
    """Each answer, with the day of every time that it was given."""
    # Grouping as the index is ordered needs no sorting. Only labels that share a number prevent it.
    alike = [v.version_id for v in versions if len(_by_number(v.spec)) < len(v.spec.labels)]
    label = case((scores.c.version_id.in_(alike), scores.c.label)) if alike else null()
    key = scores.c["version_id", "source", "number"]
    query = select(*key, label.label("name"), func.aggregate_strings(cast(day, Text), " "))
    return query.group_by(*key, *(["name"] if alike else []))


def _by_number(spec: ConfigSpec) -> dict[float | None, Answer]:
    return {spec.number_of(answer): answer for answer in categories(spec)}


def _tallies(versions: list[ScoreConfig], rows: Sequence[AnyRow]) -> Iterator[_Tally]:
    """Reads rows of `_by_answer`."""
    specs = {version.version_id: version.spec for version in versions}
    answers = {version_id: _by_number(spec) for version_id, spec in specs.items()}
    for version_id, source, number, name, days in rows:
        answer = answers[version_id].get(number, number)
        if name is not None:
            answer = score_store.answer_of(specs[version_id], number, name)
        for day, times in Counter(days.split()).items():
            yield version_id, source, answer, int(day), times


def _of_numbers(
    tx: Transaction,
    version: ScoreConfig,
    spec: ConfigSpec,
    day: ColumnElement[int],
    where: list[Any],
) -> Iterator[_Tally]:
    """Numbers are near if they share a tenth of the range, and a side of `spec`'s pass mark."""
    rows = tx.all(_by_answer([version], day).where(*where).limit(_MOST_NUMBERS + 1))
    if len(rows) <= _MOST_NUMBERS:
        yield from _tallies([version], rows)
        return
    number, mark = scores.c.number, spec.pass_threshold or 0
    tenth = case(*((number < start, n) for n, start in enumerate(bin_starts(spec))), else_=BINS)
    side = case((number < mark, 0), (number > mark, 1), else_=2)
    query = select(
        scores.c.source,
        day.label("day"),
        (tenth * 3 + side).label("part"),
        *(figure(number) for figure in (func.min, func.avg, func.max, func.count)),
    )
    for source, on_day, _, low, mean, high, times in tx.all(
        query.where(*where).group_by("day", "part", scores.c.source)
    ):
        # Rounding could otherwise take the mean of equal numbers over the pass mark.
        yield version.version_id, source, min(max(mean, low), high), on_day, times
