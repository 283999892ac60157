"""Reads everything that people and judges have said on one scale into arrays."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from json import loads
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Text, case, cast, exists, func, select, text

from veri_desktop.domain.agreement import Answers, Ratings, Verdicts
from veri_desktop.domain.calibration import Judge, categories, check_comparable, same_scale
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.domain.wording import printable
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

_SEPARATOR = "\x1f" + secrets.token_hex(3)  # In no label or name.
_STEP_CHARACTERS = 100_000

HUMAN = scores.c.source == "human"
# Spelled as its index spells it, without the “= 1” that would keep SQLite from using that.
_SEEN = select(revisions.c.review_id).where(text("revisions.verdict_seen"))
_seen = revisions.alias()
_NOT_BLIND = scores.c.review_id.is_not(None) & exists().where(
    _seen.c.review_id == scores.c.review_id,
    _seen.c.revision == scores.c.revision,
    _seen.c.verdict_seen,
)
_AMENDED_NOT_BLIND = exists().where(
    reviews.c.id == scores.c.review_id,
    reviews.c.outcome == "completed",
    _seen.c.review_id == reviews.c.id,
    _seen.c.revision == reviews.c.revision,
    _seen.c.verdict_seen,
)
# An answer that was amended after seeing a verdict counts as it was before.
BLIND = ~_NOT_BLIND & (~scores.c.superseded | _AMENDED_NOT_BLIND)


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
    places: defaultdict[str, int] = defaultdict(count().__next__)
    visible = [published(scores)] if tx.first(select(batches).limit(1)) else []
    on_it = [scores.c.version_id.in_(version_ids), HUMAN, scores.c.error.is_(None), *visible]
    # Few reviews have ever seen a verdict, and the list of them spares the rest a look-up.
    blind = case((scores.c.review_id.in_(_SEEN), BLIND), else_=~scores.c.superseded)
    people = _read(tx, config, places, *on_it, blind)
    seen_on = select(reviews.c.target_id).where(reviews.c.id.in_(_SEEN))
    unblind = select(func.count()).where(
        scores.c.target_id.in_(seen_on),
        scores.c.version_id.concat("").in_(version_ids),  # So that SQLite starts from the targets.
        ~scores.c.superseded,
        _NOT_BLIND,
    )
    judged = [
        (
            version,
            _read(tx, config, places, ~HUMAN, scores.c.version_id == version.version_id, *visible),
        )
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


def _read(
    tx: Transaction, config: ScoreConfig, places: dict[str, int], *where: ColumnElement[bool]
) -> _Rows:
    """Each column comes as one string: that is twice as quick as rows, and leaves Python free."""
    numeric = config.spec.type == "numeric"
    answer = cast(scores.c.number, Text) if numeric else scores.c.label
    query = select(
        func.aggregate_strings(scores.c.target_id, _SEPARATOR),
        func.aggregate_strings(scores.c.author, _SEPARATOR),
        func.aggregate_strings(func.coalesce(answer, "nan" if numeric else ""), _SEPARATOR),
        func.aggregate_strings(cast(scores.c.created_at, Text), _SEPARATOR),
    )
    targets, by, answers, times = tx.run(query.where(*where)).one()
    authors: dict[str, int] = defaultdict(count().__next__)
    return _Rows(
        _column(targets, places.__getitem__, np.int64),
        _column(by, authors.__getitem__, np.int64),
        _column(answers, float if numeric else _label_places(config).__getitem__, np.float64),
        _column(times, int, np.int64),
        list(authors),
    )


def _column(joined: str | None, read: Callable[[str], float], kind: type) -> Array:
    """In short steps, so that a thread running this never keeps Python from the window for long."""
    parts: list[Array] = [np.zeros(0, kind)]
    start = 0
    while joined is not None and start <= len(joined):
        end = joined.find(_SEPARATOR, start + _STEP_CHARACTERS)
        end = len(joined) if end < 0 else end
        parts.append(np.fromiter(map(read, joined[start:end].split(_SEPARATOR)), kind))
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
