"""Completing, skipping, amending and undoing: the one place where an item gets finished."""

import json
from dataclasses import replace

from sqlalchemy import Integer, bindparam, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.datasets import eval_row
from veri_desktop.domain.errors import Conflict, Invalid, NotFound
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import NewScore, Review
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import ABSENT
from veri_desktop.store import datasets, holds, reviewers, targets
from veri_desktop.store import queues as queue_store
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.items import IN_QUEUE
from veri_desktop.store.tables import items, queues, reviews, revisions, scores

REVISIONS = select(revisions, reviews.c.item_id).join_from(revisions, reviews)
STANDING = REVISIONS.where(
    revisions.c.revision == reviews.c.revision, reviews.c.outcome != "retracted"
)
_MINE = STANDING.where(
    reviews.c.item_id == bindparam("item"), reviews.c.reviewer_id == bindparam("reviewer")
)
_UNDOABLE = REVISIONS.where(
    revisions.c.queue_id == bindparam("queue"),
    revisions.c.reviewer_id == bindparam("reviewer"),
    revisions.c.undoable == True,  # noqa: E712 (SQLite uses the index only for a comparison)
).order_by(revisions.c.sequence.desc())
_LOCK_ITEM = (
    select(items.c.target_id, items.c.state)
    .where(items.c.id == bindparam("item"), IN_QUEUE)
    .with_for_update(key_share=True, of=items)
)
_OF_ITEM_OR_ID = select(reviews).where(
    (reviews.c.item_id == bindparam("item")) | (reviews.c.id == bindparam("review"))
)
_SET_STATE = items.update().where(items.c.id == bindparam("item"))
_COUNT = (
    queues.update()
    .where(queues.c.id == bindparam("queue"))
    .values(
        completed=queues.c.completed + bindparam("more_completed", type_=Integer),
        skipped=queues.c.skipped + bindparam("more_skipped", type_=Integer),
    )
)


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


def submit(tx: Transaction, queue: Queue, review: Review, *, restoring: bool = False) -> bool:
    """Records a revision with its scores and dataset row. False if it was already recorded.

    No hold is needed: work that arrives late is kept, beside whoever finished first. Undo passes
    `restoring` to put an earlier revision back as it was, even if the queue now asks more.
    """
    item = tx.first(_LOCK_ITEM, item=review.item_id, queue=queue.id)
    if item is None:
        raise NotFound("This item is no longer in the queue.")
    rows = tx.all(_OF_ITEM_OR_ID, item=review.item_id, review=review.id)
    earlier = next((row for row in rows if row.id == review.id), None)
    others = [row for row in rows if row.id != review.id and row.outcome != "retracted"]
    if earlier and (earlier.item_id, earlier.reviewer_id) != (review.item_id, review.reviewer_id):
        raise Conflict("That review id belongs to another item or person.", "review_id_taken")
    if earlier and earlier.revision >= review.revision:
        return False
    if review.outcome != "retracted" and any(o.reviewer_id == review.reviewer_id for o in others):
        raise Conflict("You have already reviewed this item.", "already_reviewed")

    if review.outcome != "completed":
        review = replace(review, answers={}, correction=None, dataset=None)
    review = replace(review, completed_at=review.completed_at or tx.now)
    _write_revision(tx, queue, review, item.target_id, undoable=not restoring)
    if earlier:
        its_scores = (scores.c.target_id == item.target_id) & (scores.c.review_id == review.id)
        tx.run(scores.update().where(its_scores).values(superseded=True))
    if review.outcome == "completed":
        _write_scores(tx, queue, review, item.target_id, restoring=restoring)
    if review.dataset or earlier:
        _write_dataset_row(tx, queue, review, item.target_id)
    holds.release(tx, review.item_id, review.reviewer_id)
    _settle(tx, queue, review.item_id, item.state, [review.outcome, *(o.outcome for o in others)])
    return True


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


def _write_revision(
    tx: Transaction, queue: Queue, review: Review, target_id: str, *, undoable: bool
) -> None:
    shared = {
        "reviewer_id": review.reviewer_id,
        "revision": review.revision,
        "outcome": review.outcome,
    }
    tx.upsert(reviews, id=review.id, item_id=review.item_id, target_id=target_id, **shared)
    seen = review.verdict_seen or score_store.verdict_seen(tx, target_id, review.reviewer_id)
    revision = {
        "review_id": review.id,
        "answers": json.dumps(review.answers),
        "note": review.note,
        "correction": review.correction,
        "dataset": review.dataset,
        "seconds": review.seconds,
        "verdict_seen": seen,
        "completed_at": review.completed_at,
        "queue_id": queue.id,
        "undoable": undoable and review.outcome != "retracted",
    }
    tx.insert(revisions, revision | shared)
    if review.outcome == "retracted":
        tx.run(revisions.update().where(revisions.c.review_id == review.id).values(undoable=False))


def _write_scores(
    tx: Transaction, queue: Queue, review: Review, target_id: str, *, restoring: bool
) -> None:
    origin = {
        "review_id": review.id,
        "revision": review.revision,
        "created_at": review.completed_at,
    }
    new_scores = [
        NewScore(config, review.answers[config.version_id], "human", review.reviewer_id)
        for config in _answered_configs(tx, queue, review, all_required=not restoring)
    ]
    tx.insert(scores, *(score_store.to_row(tx, target_id, s, **origin) for s in new_scores))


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


def _write_dataset_row(tx: Transaction, queue: Queue, review: Review, target_id: str) -> None:
    if not review.dataset:
        datasets.set_review_row(tx, review.id, None)
        return
    target = targets.get(tx, target_id)
    if target.content is None:
        raise Conflict("This item's content was deleted, so it cannot go into a dataset.")
    metadata = {
        "queue": queue.name,
        "reviewer": reviewers.get(tx, review.reviewer_id).name,
        "request_id": target.external_id,
        "review_id": review.id,
    }
    correction = ABSENT if review.correction is None else exact_json.loads(review.correction)
    row = eval_row(target.kind, target.content.read(blind=True), correction, metadata)
    dataset = datasets.for_eval_rows(tx, review.dataset, queue.connection_id)
    datasets.set_review_row(tx, review.id, (dataset, row))


def _settle(tx: Transaction, queue: Queue, item_id: str, before: str, outcomes: list[str]) -> None:
    """An item closes when every slot is used, and counts as completed if anyone scored it."""
    finishers = sum(outcome != "retracted" for outcome in outcomes)
    state = "open"
    if finishers >= queue.settings.reviews_per_item:
        state = "completed" if "completed" in outcomes else "skipped"
    tx.run(_SET_STATE, item=item_id, state=state, finishers=finishers)
    if state != before:
        change = {f"more_{s}": (state == s) - (before == s) for s in ("completed", "skipped")}
        tx.run(_COUNT, queue=queue.id, **change)
