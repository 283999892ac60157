"""How often each answer was given on each day. An author counts once for each target."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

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
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import Answer, ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import narrowing, score_filters
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import Transaction
from veri_desktop.store.steering import FROM_SERVERS, unindexed
from veri_desktop.store.tables import LOCAL, batches, reviews, scores, targets
from veri_desktop.store.targets import published

_DAY = 86_400_000_000  # In microseconds.

Counts = dict[
    tuple[Answer | None, int], int
]  # By answer, which is None for text, and day from 1970.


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
    groups: dict[tuple[str, Source], Counts] = defaultdict(lambda: defaultdict(int))
    for conditions, sign in ((every, 1), (surplus, -1)):
        for config, origin, answer, days in _days(tx, versions, conditions, utc_offset):
            counts = groups[(merged or config).version_id, origin]
            for day, times in Counter(days).items():
                counts[answer, int(day)] += sign * times
    left = {key: {k: n for k, n in counts.items() if n > 0} for key, counts in groups.items()}
    return {key: counts for key, counts in left.items() if counts}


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
