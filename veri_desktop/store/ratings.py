"""Reads everything that people and judges have said on one scale into arrays."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from json import loads
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import BigInteger, ColumnElement, Select, func, select, tuple_, type_coerce

from veri_desktop.domain.agreement import Answers, Ratings, Verdicts
from veri_desktop.domain.calibration import Judge, categories, check_comparable, same_scale
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.store import score_configs
from veri_desktop.store.calibration_tables import settlements
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import (
    batches,
    config_versions,
    reviewers,
    reviews,
    revisions,
    scores,
)
from veri_desktop.store.targets import published

# Short steps, so that a thread running this never keeps Python from the window for long.
_CHUNK = 4000

HUMAN = scores.c.source == "human"
_REVISION = tuple_(scores.c.review_id, scores.c.revision)
_SEEN = select(revisions.c.review_id, revisions.c.revision).where(revisions.c.verdict_seen)
_NOT_BLIND = scores.c.review_id.is_not(None) & _REVISION.in_(_SEEN)
_STANDING_AND_NOT_BLIND = (
    select(reviews.c.id)
    .join_from(revisions, reviews)
    .where(revisions.c.verdict_seen, revisions.c.revision == reviews.c.revision)
    .where(reviews.c.outcome == "completed")
)
# An answer that was amended after seeing a verdict counts as it was before.
BLIND = ~_NOT_BLIND & (~scores.c.superseded | scores.c.review_id.in_(_STANDING_AND_NOT_BLIND))
WHEN = type_coerce(scores.c.created_at, BigInteger)


class _Rows(NamedTuple):
    targets: Array
    authors: Array
    values: Array
    times: Array
    author_ids: list[str]


def on_scale(tx: Transaction, config: ScoreConfig) -> list[ScoreConfig]:
    """The versions whose answers can be compared with this one's, oldest first."""
    every = score_configs.versions(tx, config.id)
    return [version for version in every if same_scale(version.spec, config.spec)]


def last_judged_config(tx: Transaction, config_ids: Sequence[str]) -> str | None:
    query = select(config_versions.c.config_id, config_versions.c.id)
    owners = {version: config for config, version in tx.all(query) if config in config_ids}
    judged = select(scores.c.version_id).where(~HUMAN, scores.c.version_id.concat("").in_(owners))
    return owners.get(tx.scalar(judged.order_by(scores.c.id.desc()).limit(1)))


def latest_judged(tx: Transaction, config: ScoreConfig) -> ScoreConfig:
    """The newest version on today's scale that a judge has scored, or else the newest."""
    versions = on_scale(tx, config)[::-1]
    for version in versions if len(versions) > 1 else ():
        judged = select(scores.c.id).where(scores.c.version_id == version.version_id, ~HUMAN)
        if tx.first(judged.where(published(scores)).limit(1)):
            return version
    return versions[0]


def load(tx: Transaction, config: ScoreConfig, *, every_version: bool = False) -> Ratings:
    """People's answers on any version of the scale, and the judges of this version or of all."""
    check_comparable(config)
    versions = on_scale(tx, config)
    version_ids = [version.version_id for version in versions]
    places: dict[str, int] = defaultdict(count().__next__)
    visible = [published(scores)] if tx.first(select(batches).limit(1)) else []
    on_it = [scores.c.version_id.in_(version_ids), HUMAN, scores.c.error.is_(None), *visible]
    any_seen = tx.first(_SEEN.limit(1))
    people = _read(tx, config, places, *on_it, BLIND if any_seen else ~scores.c.superseded)
    unblind = select(func.count()).where(*on_it, ~scores.c.superseded, _NOT_BLIND)
    judged = [
        (
            version,
            _read(tx, config, places, ~HUMAN, scores.c.version_id == version.version_id, *visible),
        )
        for version in (versions if every_version else [config])
    ]
    places = dict(places)
    names = {row.id: row.name for row in tx.all(select(reviewers))}
    judges = [
        verdicts
        for version, rows in judged
        for verdicts in _verdicts(version, rows, names, len(places))
    ]
    settled, code = np.full(len(places), np.nan), _coder(config)
    decided = select(settlements.c.target_id, settlements.c.answer).order_by(
        settlements.c.created_at
    )
    for target_id, answer in tx.all(decided.where(settlements.c.version_id.in_(version_ids))):
        if target_id in places:
            value = loads(answer)
            settled[places[target_id]] = value if code is None else code(str(value))
    return Ratings(
        config,
        list(places),
        places,
        _latest(people),
        [names.get(author, author) for author in people.author_ids],
        settled,
        tx.scalar(unblind) if any_seen else 0,
        judges,
    )


def _coder(config: ScoreConfig) -> Callable[[str | None], float] | None:
    """Turns a stored label into its place. A number needs no turning."""
    places: dict[str | None, float] = {str(a): n for n, a in enumerate(categories(config.spec))}
    return (places | {None: np.nan}).__getitem__ if places else None


def _read(
    tx: Transaction, config: ScoreConfig, places: dict[str, int], *where: ColumnElement[bool]
) -> _Rows:
    code = _coder(config)
    answer = scores.c.number if code is None else scores.c.label
    authors: dict[str, int] = defaultdict(count().__next__)
    parts = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0, np.int64))]
    for chunk in _chunks(
        tx, select(scores.c.target_id, scores.c.author, answer, WHEN).where(*where)
    ):
        targets, by, answers, times = zip(*chunk, strict=True)
        parts.append(
            (
                np.fromiter(map(places.__getitem__, targets), int),
                np.fromiter(map(authors.__getitem__, by), int),
                np.array(answers, float)
                if code is None
                else np.fromiter(map(code, answers), float),
                np.array(times, np.int64),
            )
        )
    targets_, by_, values, times_ = map(np.concatenate, zip(*parts, strict=True))
    return _Rows(targets_, by_, values, times_, list(authors))


def _chunks(tx: Transaction, query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[Any]]:
    """The driver's own tuples, which cost half of what SQLAlchemy's rows do."""
    with tx.run(query) as result:
        while chunk := result.cursor.fetchmany(_CHUNK):
            yield chunk


def _latest(rows: _Rows) -> Answers:
    """Each author counts once on a target, whatever the number of queues and versions."""
    keys = rows.targets * len(rows.author_ids) + rows.authors
    order = np.lexsort((rows.times, keys))
    last = order[np.diff(keys[order], append=-1) != 0]
    return Answers(rows.targets[last], rows.authors[last], rows.values[last])


def _verdicts(config: ScoreConfig, rows: _Rows, names: dict[str, str], size: int) -> list[Verdicts]:
    """The judge to show first comes last: the one that began latest, if it gave any verdict."""
    latest, found = _latest(rows), []
    for number, author in enumerate(rows.author_ids):
        its = latest.raters == number
        values = np.full(size, np.nan)
        values[latest.targets[its]] = latest.values[its]
        errors = int(np.isnan(latest.values[its]).sum())
        rank = (errors < its.sum(), rows.times[rows.authors == number].min(), -number)
        found.append(
            (rank, Verdicts(Judge(config, author, names.get(author, author)), values, errors))
        )
    return [verdicts for _, verdicts in sorted(found, key=lambda entry: entry[0])]
