"""Single items of a calibration: reading them, settling them, marking them and sending them on."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from veri_desktop.domain.agreement import Ratings
from veri_desktop.domain.calibration import Case, Cause, Judge, Said, prompt_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.reviews import correction_text
from veri_desktop.domain.score_configs import Answer, ScoreConfig
from veri_desktop.domain.statistics import Array
from veri_desktop.store import blindness, score_configs, settings
from veri_desktop.store import scores as score_store
from veri_desktop.store.calibration_tables import causes, settlements
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.ratings import BLIND, HUMAN
from veri_desktop.store.steering import unindexed
from veri_desktop.store.tables import (
    reviewers,
    revisions,
    scores,
    targets,
)
from veri_desktop.store.targets import published

_SAID = (
    select(scores, reviewers.c.name, revisions.c.note, revisions.c.correction)
    .outerjoin(reviewers, reviewers.c.id == scores.c.author)
    .outerjoin(
        revisions,
        (revisions.c.review_id == scores.c.review_id) & (revisions.c.revision == scores.c.revision),
    )
    .where(published(scores))
    .order_by(scores.c.created_at, scores.c.id)
)


class Readable(NamedTuple):
    """The part of a set of items that someone may read, and how many are kept from them."""

    target_ids: list[str]
    held_out: int
    waiting: int

    @property
    def total(self) -> int:
        return len(self.target_ids) + self.held_out + self.waiting

    @property
    def kept_back(self) -> str:
        reasons = (
            (self.held_out, "held out, to test revisions on."),
            (self.waiting, "hidden until you have reviewed them, or their queue is archived."),
        )
        return " ".join(
            f"{count:,} of the {self.total:,} {'is' if count == 1 else 'are'} {why}"
            for count, why in reasons
            if count
        )


def holds_out(tx: Transaction, config: ScoreConfig) -> bool:
    """By default, whenever the prompt is one that can be revised here."""
    return bool(settings.load(tx).get(hold_out_setting(config), bool(prompt_of(config.spec))))


def hold_out_setting(config: ScoreConfig) -> str:
    return f"hold_out.{config.id}"


def readable(
    tx: Transaction, ratings: Ratings, places: Array, reviewer_id: str, *, hold_out: bool
) -> Readable:
    """Keeps back the items that this person has yet to review blind."""
    offered = ratings.ids(places[~ratings.held_out[places]] if hold_out else places)
    waiting = set(blindness.waiting(tx, offered, reviewer_id))
    shown = [target_id for target_id in offered if target_id not in waiting]
    return Readable(shown, len(places) - len(offered), len(waiting))


def read(
    tx: Transaction, ratings: Ratings, judges: Sequence[Judge], target_ids: Sequence[str]
) -> list[Case]:
    """Up to a few thousand. The cause is the one marked for the last of the judges."""
    spec = ratings.spec
    version_ids = [version.version_id for version in score_configs.on_scale(tx, ratings.config)]
    query = _SAID.where(
        scores.c.target_id.in_(target_ids), unindexed(scores.c.version_id).in_(version_ids)
    )

    def said(row: AnyRow) -> Said:
        answer = score_store.answer_of(spec, row.number, row.label)
        why = row.error or row.note or row.reasoning or ""
        correction = row.correction and correction_text(row.correction)
        return Said(row.name or row.author, answer, why, correction)

    people: dict[str, dict[str, Said]] = {}
    for row in tx.all(query.where(HUMAN, BLIND, scores.c.error.is_(None))):
        people.setdefault(row.target_id, {})[row.author] = said(row)
    verdicts = {
        (row.target_id, row.version_id, row.author): said(row)
        for row in tx.all(query.where(~HUMAN))
    }
    marked = causes_of(tx, judges[-1], target_ids) if judges else {}
    names = select(targets.c.id, targets.c.external_id, targets.c.preview)
    known = {row.id: row for row in tx.all(names.where(targets.c.id.in_(target_ids)))}
    return [
        Case(
            key,
            known[key].external_id,
            known[key].preview,
            sorted(people.get(key, {}).values(), key=lambda one: one.name),
            ratings.answer(ratings.reference[ratings.places[key]]),
            bool(ratings.is_settled[ratings.places[key]]),
            [
                verdicts.get((key, j.config.version_id, j.author), Said(j.name, None, ""))
                for j in judges
            ],
            marked.get(key),
        )
        for key in target_ids
    ]


def show(
    tx: Transaction,
    ratings: Ratings,
    judges: Sequence[Judge],
    target_ids: Sequence[str],
    reviewer_id: str,
) -> list[Case]:
    """As `read`, for someone's eyes: what they answer on these from now on is not blind."""
    for target_id in target_ids:
        score_store.mark_verdict_seen(tx, target_id, reviewer_id)
    return read(tx, ratings, judges, target_ids)


def causes_of(
    tx: Transaction, judge: Judge, target_ids: Sequence[str] | None = None
) -> dict[str, Cause]:
    query = select(causes.c.target_id, causes.c.cause).where(
        causes.c.version_id == judge.config.version_id, causes.c.judge == judge.author
    )
    if target_ids is not None:
        query = query.where(causes.c.target_id.in_(target_ids))
    return {row.target_id: row.cause for row in tx.all(query)}


def mark(
    tx: Transaction, judge: Judge, target_id: str, cause: Cause | None, reviewer_id: str
) -> None:
    """A cause changes no figure: blaming the reviewer must not be a way to pass the bar."""
    key = {"version_id": judge.config.version_id, "judge": judge.author, "target_id": target_id}
    if cause is None:
        tx.run(causes.delete().filter_by(**key))
    else:
        tx.upsert(causes, **key, cause=cause, reviewer_id=reviewer_id, created_at=tx.now)


def settle(
    tx: Transaction, ratings: Ratings, target_id: str, answer: Answer | None, reviewer_id: str
) -> None:
    """None takes a settlement back."""
    config = ratings.config
    if target_id not in ratings.places or not ratings.disputed[ratings.places[target_id]]:
        raise Invalid("Reviewers do not differ on this item, so there is nothing to settle.")
    tx.run(
        settlements.delete().where(
            settlements.c.version_id.in_(
                [v.version_id for v in score_configs.on_scale(tx, config)]
            ),
            settlements.c.target_id == target_id,
        )
    )
    if answer is not None:
        config.check(answer)
        row = {
            "version_id": config.version_id,
            "target_id": target_id,
            "answer": json.dumps(answer),
        }
        tx.insert(settlements, row | {"reviewer_id": reviewer_id, "created_at": tx.now})
