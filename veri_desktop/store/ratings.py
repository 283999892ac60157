"""Reads everything that people and judges have said on one scale into arrays."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from json import loads
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Integer, Text, case, cast, exists, func, select, text

from veri_desktop.domain.agreement import Answers, Ratings, Verdicts
from veri_desktop.domain.calibration import Judge, categories, check_comparable
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.domain.wording import plain_number, printable
from veri_desktop.store import score_configs
from veri_desktop.store.calibration_tables import settlements
from veri_desktop.store.database import Transaction
from veri_desktop.store.score_filters import current
from veri_desktop.store.steering import BY_ANSWER, unindexed
from veri_desktop.store.tables import (
    batches,
    reviewers,
    reviews,
    revisions,
    scores,
)
from veri_desktop.store.targets import published

_SEPARATOR = "\x1f" + secrets.token_hex(3)  # In no label or name.
_STEP_CHARACTERS = 100_000
_PROBED = 1000
_JUDGES: tuple[Source, ...] = ("judge", "api")

HUMAN = scores.c.source == "human"
# Spelled as its index spells it, without the “= 1” that would keep SQLite from using that.
_SEEN_ON = select(scores.alias("seen").c.target_id).where(text("seen.verdict_seen"))
_seen = revisions.alias()
_AMENDED_NOT_BLIND = exists().where(
    reviews.c.id == scores.c.review_id,
    reviews.c.outcome == "completed",
    _seen.c.review_id == reviews.c.id,
    _seen.c.revision == reviews.c.revision,
    _seen.c.verdict_seen,
)
_AMENDED_BLIND = exists().where(
    _seen.c.review_id == scores.c.review_id,
    _seen.c.revision > scores.c.revision,
    ~_seen.c.verdict_seen,
)
# An answer that was amended after seeing a verdict counts as it last stood before.
BLIND = ~scores.c.verdict_seen & (~scores.c.superseded | (_AMENDED_NOT_BLIND & ~_AMENDED_BLIND))


class _Coding(NamedTuple):
    """An answer as text in SQL, and how to make a value of that."""

    stored: ColumnElement[str]
    read: Callable[[str], float]


class _Rows(NamedTuple):
    targets: Array
    authors: Array
    values: Array
    times: Array
    author_ids: list[str]


def last_judged_config(tx: Transaction, config_ids: Sequence[str]) -> str | None:
    """The last judged that has labels to compare; else the last labelled; else the last judged."""
    owned: dict[str, list[ScoreConfig]] = defaultdict(list)
    for version in score_configs.every_version(tx):
        if version.id in config_ids:
            owned[version.id].append(version)

    def newest_first(*sources: Source) -> list[str]:
        latest = select(func.max(scores.c.created_at))
        times = {
            key: tx.scalar(latest.where(*current(its, *sources))) for key, its in owned.items()
        }
        return sorted(filter(times.get, times), key=times.__getitem__, reverse=True)

    judged = newest_first(*_JUDGES)
    compared = next((key for key in judged if _has_pair(tx, owned[key])), None)
    return compared or next(iter(newest_first("human") + judged), None)


def _has_pair(tx: Transaction, versions: list[ScoreConfig]) -> bool:
    """Whether one of a few labels has a verdict beside it, or one of a few verdicts a label."""
    on_it = unindexed(scores.c.version_id).in_([version.version_id for version in versions])
    for one, other in ((current(versions, "human"), ~HUMAN), (current(versions, *_JUDGES), HUMAN)):
        some = select(scores.c.target_id).where(*one).limit(_PROBED)
        beside = select(scores.c.id).where(scores.c.target_id.in_(some.correlate(None)))
        if tx.first(beside.where(on_it, other, ~scores.c.superseded).limit(1)):
            return True
    return False


def latest_judged(tx: Transaction, config: ScoreConfig) -> ScoreConfig:
    """The newest version on today's scale that a judge has scored, or else the newest."""
    versions = score_configs.on_scale(tx, config)[::-1]
    for version in versions if len(versions) > 1 else ():
        judged = select(scores.c.id).where(*current([version], *_JUDGES), published(scores))
        if tx.first(judged.limit(1)):
            return version
    return versions[0]


def load(tx: Transaction, config: ScoreConfig, *, every_version: bool = False) -> Ratings:
    """People's answers on any version of the scale, and the judges of this version or of all."""
    check_comparable(config)
    versions = score_configs.on_scale(tx, config)
    version_ids = [version.version_id for version in versions]
    places: defaultdict[str, int] = defaultdict(count().__next__)
    read = partial(_read, tx, _coding(config, versions), places)
    visible = [published(scores)] if tx.first(select(batches).limit(1)) else []
    people = read(
        BY_ANSWER,
        scores.c.version_id.in_(version_ids),
        scores.c.superseded.in_([False, True]),  # So that the index narrows by source too.
        HUMAN,
        scores.c.number.is_not(None),
        # Few reviews have ever seen a verdict, and the list of them spares the rest a look-up.
        case((scores.c.target_id.in_(_SEEN_ON), BLIND), else_=~scores.c.superseded),
        *visible,
    )
    unblind = select(func.count()).where(
        scores.c.target_id.in_(_SEEN_ON),
        unindexed(scores.c.version_id).in_(version_ids),
        ~scores.c.superseded,
        scores.c.verdict_seen,
    )
    judged = [
        (version, read(*current([version], *_JUDGES), *visible))
        for version in (versions if every_version else [config])
    ]
    places.default_factory = None
    names = {row.id: row.name for row in tx.all(select(reviewers))}
    judges = [
        verdicts
        for version, rows in judged
        for verdicts in _verdicts(version, rows, names, len(places))
    ]
    settled, labels = np.full(len(places), np.nan), _label_places(config)
    decided = select(settlements.c.target_id, settlements.c.answer).order_by(
        settlements.c.created_at
    )
    for target_id, answer in tx.all(decided.where(settlements.c.version_id.in_(version_ids))):
        if target_id in places:
            value = loads(answer)
            settled[places[target_id]] = labels.get(printable(str(value)), value)
    return Ratings(
        config,
        list(places),
        places,
        _latest(people),
        [names.get(author, author) for author in people.author_ids],
        settled,
        tx.scalar(unblind),
        judges,
    )


def _label_places(config: ScoreConfig) -> dict[str, float]:
    """By the label as it is stored. An error has none."""
    labels = (printable(str(answer)) for answer in categories(config.spec))
    return {label: place for place, label in enumerate(labels)} | {"": np.nan}


def _coding(config: ScoreConfig, versions: list[ScoreConfig]) -> _Coding:
    if config.spec.type == "numeric":
        return _Coding(func.coalesce(cast(scores.c.number, Text), "nan"), float)
    # Unlike a label, its number is in the index. It serves if it is small, whole and unambiguous.
    places = _label_places(config)
    pairs = {
        (str(plain_number(version.spec.number_of(answer) or 0)), places[printable(str(answer))])
        for version in versions
        for answer in categories(version.spec)
    }
    by_number = dict(pairs)
    if len(by_number) < len(pairs) or not all(re.fullmatch(r"-?\d{1,9}", n) for n in by_number):
        return _Coding(func.coalesce(scores.c.label, ""), places.__getitem__)
    number = cast(cast(scores.c.number, Integer), Text)
    return _Coding(func.coalesce(number, ""), (by_number | {"": np.nan}).__getitem__)


def _read(tx: Transaction, coding: _Coding, places: dict[str, int], *where: Any) -> _Rows:
    """Each column comes as one string: that is twice as quick as rows, and leaves Python free."""
    query = select(
        func.aggregate_strings(scores.c.target_id, _SEPARATOR),
        func.aggregate_strings(scores.c.author, _SEPARATOR),
        func.aggregate_strings(coding.stored, _SEPARATOR),
        func.aggregate_strings(cast(scores.c.created_at, Text), " "),
    )
    targets, by, answers, times = tx.run(query.where(*where)).one()
    authors: dict[str, int] = defaultdict(count().__next__)
    return _Rows(
        _column(targets, places.__getitem__, np.int64),
        _column(by, authors.__getitem__, np.int64),
        _column(answers, coding.read, np.float64),
        np.fromstring(times or "", np.int64, sep=" "),
        list(authors),
    )


def _column(joined: str | None, read: Callable[[str], float], kind: type) -> Array:
    """In short steps, so that a thread running this never keeps Python from the window for long."""
    parts: list[Array] = [np.zeros(0, kind)]
    start = 0
    while joined is not None and start <= len(joined):
        end = joined.find(_SEPARATOR, start + _STEP_CHARACTERS)
        end = len(joined) if end < 0 else end
        step = joined[start:end] + _SEPARATOR
        first = step[: step.index(_SEPARATOR) + len(_SEPARATOR)]
        times = len(step) // len(first)
        if step == first * times:  # Answers come in long runs, and so do authors.
            parts.append(np.full(times, read(first.removesuffix(_SEPARATOR)), kind))
        else:
            parts.append(np.fromiter(map(read, step.split(_SEPARATOR)[:-1]), kind))
        start = end + len(_SEPARATOR)
    return np.concatenate(parts)


def _latest(rows: _Rows) -> Answers:
    """Each author counts once on a target, whatever the number of queues and versions."""
    keys = rows.targets * len(rows.author_ids) + rows.authors
    order = np.lexsort((rows.times, keys))
    last = order[np.diff(keys[order], append=-1) != 0]
    return Answers(rows.targets[last], rows.authors[last], rows.values[last])


def _verdicts(config: ScoreConfig, rows: _Rows, names: dict[str, str], size: int) -> list[Verdicts]:
    """The judge to show first comes last: the one that began latest, if it gave any verdict."""
    latest, found = _latest(rows), []
    for number, author in sorted(enumerate(rows.author_ids), key=lambda e: e[1], reverse=True):
        its = latest.raters == number
        values = np.full(size, np.nan)
        values[latest.targets[its]] = latest.values[its]
        errors = int(np.isnan(latest.values[its]).sum())
        rank = (errors < its.sum(), rows.times[rows.authors == number].min())
        found.append(
            (rank, Verdicts(Judge(config, author, names.get(author, author)), values, errors))
        )
    return [verdicts for _, verdicts in sorted(found, key=lambda entry: entry[0])]
