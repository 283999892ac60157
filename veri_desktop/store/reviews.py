"""Completing, skipping, amending and undoing: the one place where an item gets finished."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Integer, bindparam, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.datasets import Dataset, eval_row
from veri_desktop.domain.errors import Conflict, Invalid, NotFound, VeriError
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import NewScore, Review
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import ABSENT
from veri_desktop.store import datasets, holds, outbox, reviewers, targets, webhooks
from veri_desktop.store import items as item_store
from veri_desktop.store import queues as queue_store
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.steering import unindexed
from veri_desktop.store.tables import queues, reviews, revisions, scores
from veri_desktop.store.tables import reviewers as people

REVISIONS = select(revisions, reviews.c.item_id).join_from(revisions, reviews)
STANDING = REVISIONS.where(
    revisions.c.revision == reviews.c.revision, reviews.c.outcome != "retracted"
)
_MINE = Prepared(
    STANDING.where(
        reviews.c.item_id == bindparam("item"), reviews.c.reviewer_id == bindparam("reviewer")
    )
)
_UNDOABLE = REVISIONS.where(
    revisions.c.queue_id == bindparam("queue"),
    revisions.c.reviewer_id == bindparam("reviewer"),
    revisions.c.undoable == True,  # noqa: E712 (SQLite uses the index only for a comparison)
).order_by(revisions.c.sequence.desc())
_LOCK_PEOPLE = Prepared(
    select(people.c.id)
    .where(people.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(people.c.id)
    .with_for_update(key_share=True)
)
_OF_ITEMS_OR_IDS = Prepared(
    select(reviews).where(
        reviews.c.item_id.in_(bindparam("items", expanding=True))
        | reviews.c.id.in_(bindparam("reviews", expanding=True))
    )
)
_SUPERSEDE = Prepared(
    scores.update()
    .where(scores.c.target_id == bindparam("target"), scores.c.review_id == bindparam("review"))
    .values(superseded=True)
)
_END_UNDO = Prepared(
    revisions.update().where(revisions.c.review_id == bindparam("review")).values(undoable=False)
)
_COUNT = Prepared(
    queues.update()
    .where(queues.c.id == bindparam("queue"))
    .values(
        completed=queues.c.completed + bindparam("more_completed", type_=Integer),
        skipped=queues.c.skipped + bindparam("more_skipped", type_=Integer),
    )
)


@dataclass(frozen=True, slots=True)
class _Change:
    """A revision that has passed every check, and what it will write."""

    review: Review
    item: AnyRow
    amends: bool
    outcomes: list[str]  # Of everyone's reviews of the item, once this one is recorded.
    score_rows: list[dict[str, Any]]
    dataset_row: tuple[Dataset, Json] | None


def from_row(row: AnyRow) -> Review:
    """Reads a row of `REVISIONS`."""
    return Review(
        id=row.review_id,
        revision=row.revision,
        item_id=row.item_id,
        reviewer_id=row.reviewer_id,
        outcome=row.outcome,
        answers=json.loads(row.answers),
        note=row.note,
        correction=row.correction,
        dataset=row.dataset,
        seconds=row.seconds,
        verdict_seen=row.verdict_seen,
        completed_at=row.completed_at,
    )


def standing(tx: Transaction, item_id: str, reviewer_id: str) -> Review | None:
    """This person's latest revision on the item, unless it was undone."""
    row = tx.first(_MINE, item=item_id, reviewer=reviewer_id)
    return from_row(row) if row else None


def submit(
    tx: Transaction, queue: Queue, review: Review, *, restoring: bool = False, send: bool = True
) -> bool:
    """Records a revision with its scores and dataset row. False if it was already recorded.

    No hold is needed: work that arrives late is kept, beside whoever finished first. Undo passes
    `restoring` to put an earlier revision back as it was, even if the queue now asks more.
    In a server's queue it also enters the outbox, unless `send` is false.
    """
    (result,) = submit_many(tx, queue, [review], restoring=restoring, send=send)
    if isinstance(result, VeriError):
        raise result
    return result


def submit_many(
    tx: Transaction,
    queue: Queue,
    batch: Sequence[Review],
    *,
    restoring: bool = False,
    send: bool = True,
) -> list[bool | VeriError]:
    """As `submit`, for reviews that share no item or id. A refused one leaves the rest alone."""
    item_ids, review_ids = [review.item_id for review in batch], [review.id for review in batch]
    assert len(set(item_ids)) == len(set(review_ids)) == len(batch)
    locked = item_store.lock_each(tx, queue.id, item_ids)
    by_id = {row.id: row for row in tx.all(_OF_ITEMS_OR_IDS, items=item_ids, reviews=review_ids)}
    by_item: dict[str, list[AnyRow]] = {}
    for row in by_id.values():
        by_item.setdefault(row.item_id, []).append(row)
    seen = score_store.verdicts_seen(tx, [item.target_id for item in locked.values()])

    results: list[bool | VeriError] = []
    changes = []
    for review in batch:
        item, on_item = locked.get(review.item_id), by_item.get(review.item_id, [])
        if item and (item.target_id, review.reviewer_id) in seen:
            review = replace(review, verdict_seen=True)
        try:
            if send and review.revision > 1:
                outbox.check_changeable(tx, queue, review.id)
            change = _check(tx, queue, review, item, by_id.get(review.id), on_item, restoring)
        except (Invalid, NotFound, Conflict) as refusal:
            results.append(refusal)
            continue
        results.append(change is not None)
        changes += [change] if change else []
    if changes:
        _write(tx, queue, changes, undoable=not restoring)
    if changes and send:
        outbox.add_reviews(tx, queue, [change.review for change in changes])
    return results


def undo(tx: Transaction, queue: Queue, reviewer_id: str) -> Review | None:
    """Takes back this person's last complete, skip or amendment, and returns what it said."""
    last = tx.first(_UNDOABLE.limit(1), queue=queue.id, reviewer=reviewer_id)
    if last is None:
        return None
    tx.run(revisions.update().where(revisions.c.sequence == last.sequence).values(undoable=False))
    history = tx.all(
        REVISIONS.where(revisions.c.review_id == last.review_id).order_by(revisions.c.revision)
    )
    undone = from_row(last)
    before = [from_row(row) for row in history if row.undoable]
    restored = before[-1] if before else replace(undone, outcome="retracted", completed_at=None)
    submit(tx, queue, replace(restored, revision=history[-1].revision + 1), restoring=True)
    return undone


def recent_seconds(tx: Transaction, queue_id: str, reviewer_id: str, limit: int) -> list[float]:
    """How long this person's last few items took, oldest first."""
    rows = tx.all(_UNDOABLE.limit(limit), queue=queue_id, reviewer=reviewer_id)
    return [row.seconds for row in reversed(rows)]


def revision_of(tx: Transaction, review_id: str, revision: int) -> Review | None:
    that = (revisions.c.review_id == review_id) & (revisions.c.revision == revision)
    row = tx.first(REVISIONS.where(that))
    return from_row(row) if row else None


def latest_revisions(tx: Transaction, review_ids: Sequence[str]) -> dict[str, int]:
    query = select(reviews.c.id, reviews.c.revision).where(reviews.c.id.in_(review_ids))
    return {row.id: row.revision for row in tx.all(query)}


def changed_since(
    tx: Transaction,
    queue_id: str,
    reviewer_id: str | None,
    *,
    ids: Sequence[str] = (),
    after: int = 0,
    limit: int = 1000,
) -> list[tuple[int, Review]]:
    """Latest revisions, retractions too, as they were recorded. Each comes with its cursor."""
    query = REVISIONS.where(revisions.c.revision == reviews.c.revision)
    if ids:
        query = query.where(reviews.c.id.in_(ids))
    if reviewer_id:
        query = query.where(revisions.c.reviewer_id == reviewer_id)
    # The queue's indexes suit only a walk through one person's work.
    queue = revisions.c.queue_id if reviewer_id and not ids else unindexed(revisions.c.queue_id)
    query = query.where(queue == queue_id)
    query = query.where(revisions.c.sequence > after).order_by(revisions.c.sequence).limit(limit)
    return [(row.sequence, from_row(row)) for row in tx.all(query)]


def _check(
    tx: Transaction,
    queue: Queue,
    review: Review,
    item: AnyRow | None,
    earlier: AnyRow | None,
    on_item: list[AnyRow],
    restoring: bool,
) -> _Change | None:
    """Raises every refusal before anything is written. None if the revision is not new."""
    if item is None:
        raise NotFound("This item is no longer in the queue.")
    others = [row for row in on_item if row.id != review.id and row.outcome != "retracted"]
    if earlier and (earlier.item_id, earlier.reviewer_id) != (review.item_id, review.reviewer_id):
        raise Conflict("That review id belongs to another item or person.", "review_id_taken")
    if earlier and earlier.revision >= review.revision:
        return None
    if review.outcome != "retracted" and any(o.reviewer_id == review.reviewer_id for o in others):
        raise Conflict("You have already reviewed this item.", "already_reviewed")

    review = replace(review, completed_at=review.completed_at or tx.now)
    if review.outcome == "completed":
        score_rows = _score_rows(tx, queue, review, item.target_id, restoring=restoring)
    else:
        review, score_rows = replace(review, answers={}, correction=None, dataset=None), []
    outcomes = [review.outcome, *(other.outcome for other in others)]
    dataset_row = _dataset_row(tx, queue, review, item.target_id)
    return _Change(review, item, earlier is not None, outcomes, score_rows, dataset_row)


def _write(tx: Transaction, queue: Queue, changes: list[_Change], *, undoable: bool) -> None:
    _write_revisions(tx, queue, changes, undoable=undoable)
    amended = [{"target": c.item.target_id, "review": c.review.id} for c in changes if c.amends]
    tx.run_for_each(_SUPERSEDE, amended)
    tx.insert(scores, *(row for change in changes for row in change.score_rows))
    for change in changes:
        if change.dataset_row or change.amends:
            datasets.set_review_row(tx, change.review.id, change.dataset_row)
    holds.release_each(tx, [(c.review.item_id, c.review.reviewer_id) for c in changes])
    webhooks.announce(tx, queue, [change.review for change in changes])
    _settle(tx, queue, changes)


def _write_revisions(
    tx: Transaction, queue: Queue, changes: list[_Change], *, undoable: bool
) -> None:
    if not tx.is_sqlite:
        # Each person's revisions must commit in the order of their numbers, or a cursor skips one.
        tx.all(_LOCK_PEOPLE, ids=list({change.review.reviewer_id for change in changes}))
    review_rows, revision_rows = [], []
    for change in changes:
        review, target_id = change.review, change.item.target_id
        shared = {
            "reviewer_id": review.reviewer_id,
            "revision": review.revision,
            "outcome": review.outcome,
        }
        review_rows.append(
            {"id": review.id, "item_id": review.item_id, "target_id": target_id, **shared}
        )
        revision = {
            "review_id": review.id,
            "answers": json.dumps(review.answers),
            "note": review.note,
            "correction": review.correction,
            "dataset": review.dataset,
            "seconds": review.seconds,
            "verdict_seen": review.verdict_seen,
            "completed_at": review.completed_at,
            "queue_id": queue.id,
            "undoable": undoable,
        }
        revision_rows.append(revision | shared)
    tx.upsert_all(reviews, review_rows)
    tx.insert(revisions, *revision_rows)
    retracted = [{"review": c.review.id} for c in changes if c.review.outcome == "retracted"]
    tx.run_for_each(_END_UNDO, retracted)


def _score_rows(
    tx: Transaction, queue: Queue, review: Review, target_id: str, *, restoring: bool
) -> list[dict[str, Any]]:
    origin = {
        "review_id": review.id,
        "revision": review.revision,
        "verdict_seen": review.verdict_seen,
        "created_at": review.completed_at,
    }
    new_scores = [
        NewScore(config, review.answers[config.version_id], "human", review.reviewer_id)
        for config in _answered_configs(tx, queue, review, all_required=not restoring)
    ]
    return [score_store.to_row(tx, target_id, score, **origin) for score in new_scores]


def _answered_configs(
    tx: Transaction, queue: Queue, review: Review, *, all_required: bool
) -> list[ScoreConfig]:
    """One for each pinned config, at the version pinned now or when the answer was begun."""
    known = {pin.version_id: pin for pin in queue.pins}
    if review.answers.keys() - known.keys():
        known = queue_store.ever_pinned(tx, queue.id)
    if review.answers.keys() - known.keys():
        raise Invalid("An answer is for a score config that this queue does not use.")
    answered = [known[version_id] for version_id in review.answers]
    config_ids = {config.id for config in answered}
    if len(config_ids) < len(answered):
        raise Invalid("A score config has been answered twice.")
    for pin in queue.pins:
        if pin.id not in config_ids and all_required:
            raise Invalid(f"“{pin.name}” needs an answer: {pin.spec.allowed}.")
    return answered


def _dataset_row(
    tx: Transaction, queue: Queue, review: Review, target_id: str
) -> tuple[Dataset, Json] | None:
    if not review.dataset:
        return None
    target = targets.get(tx, target_id)
    if target.content is None:
        message = "This item's content was deleted, so it cannot go into a dataset."
        raise Conflict(message, "content_deleted")
    metadata = {
        "queue": queue.name,
        "reviewer": reviewers.get(tx, review.reviewer_id).name,
        "request_id": target.external_id,
        "review_id": review.id,
    }
    correction = ABSENT if review.correction is None else exact_json.loads(review.correction)
    row = eval_row(target.kind, target.content.read(blind=True), correction, metadata)
    return datasets.for_eval_rows(tx, review.dataset, queue.connection_id), row


def _settle(tx: Transaction, queue: Queue, changes: list[_Change]) -> None:
    """An item closes when every slot is used, and counts as completed if anyone scored it."""
    states, more = [], {"open": 0, "completed": 0, "skipped": 0}
    for change in changes:
        finishers = sum(outcome != "retracted" for outcome in change.outcomes)
        state = "open"
        if finishers >= queue.settings.reviews_per_item:
            state = "completed" if "completed" in change.outcomes else "skipped"
        states.append((change.item.id, state, finishers))
        more[state] += 1
        more[change.item.state] -= 1
    item_store.set_states(tx, states)
    if any(more.values()):
        tx.change(
            _COUNT, queue=queue.id, more_completed=more["completed"], more_skipped=more["skipped"]
        )
