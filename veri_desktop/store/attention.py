"""Work that a server would not take. It stays whole until a person decides what becomes of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, select

from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import CAUSES, Cause, EntryKind
from veri_desktop.domain.reviews import Review
from veri_desktop.domain.score_configs import Answer
from veri_desktop.store import cached_items, drafts, outbox, queues, reviews, score_configs
from veri_desktop.store import tables as t
from veri_desktop.store.database import Transaction
from veri_desktop.store.sync_tables import outbox as entries
from veri_desktop.store.sync_tables import receipts

_REFUSED = entries.c.state == "refused"
_NOUNS = {"completed": "Review", "skipped": "Skip", "retracted": "Undo"}


@dataclass(frozen=True, slots=True)
class Unsent:
    number: int
    kind: EntryKind
    connection_id: str
    connection: str
    queue_id: str
    queue: str
    item_id: str
    external_id: str
    preview: str
    created_at: datetime
    cause: Cause | None  # None while it only waits.
    detail: str
    review: Review | None
    answers: dict[str, Answer]  # By the config's name.
    dataset: str | None
    body: str | None  # A comment, or a row's JSON.

    @property
    def noun(self) -> str:
        if self.review:
            return _NOUNS[self.review.outcome]
        return "Comment" if self.kind == "comment" else "Dataset row"

    @property
    def problem(self) -> str:
        return CAUSES[self.cause] if self.cause else "It has not been sent yet."


def _read(tx: Transaction, *where: ColumnElement[bool], limit: int) -> list[Unsent]:
    names = (t.connections.c.name.label("connection"), t.queues.c.name.label("queue"))
    query = (
        select(entries, *names, t.targets.c.external_id, t.targets.c.preview)
        .join(t.connections, t.connections.c.id == entries.c.connection_id)
        .join(t.queues, t.queues.c.id == entries.c.queue_id)
        .outerjoin(t.items, t.items.c.id == entries.c.item_id)
        .outerjoin(t.targets, t.targets.c.id == t.items.c.target_id)
        .where(entries.c.kind != "release", *where)
    )
    rows = tx.all(query.order_by(entries.c.sequence).limit(limit))
    of_them = reviews.REVISIONS.where(t.revisions.c.review_id.in_([row.id for row in rows]))
    review_of = {(r.review_id, r.revision): reviews.from_row(r) for r in tx.all(of_them)}
    configs = score_configs.by_version_id(tx, {k for r in review_of.values() for k in r.answers})
    found = []
    for row in rows:
        review = review_of.get((row.id, row.revision))
        answers = (
            {configs[k].name: answer for k, answer in review.answers.items()} if review else {}
        )
        placed = ("kind", "connection_id", "connection", "queue_id", "queue", "item_id")
        unsent = Unsent(
            number=row.sequence,
            external_id=row.external_id or row.remote_id,
            preview=row.preview or "",
            detail=row.detail or "",
            review=review,
            answers=answers,
            dataset=review.dataset if review else row.dataset,
            **{name: getattr(row, name) for name in (*placed, "created_at", "cause", "body")},
        )
        found.append(unsent)
    return found


def listing(tx: Transaction, limit: int = 1000) -> list[Unsent]:
    return _read(tx, _REFUSED, limit=limit)


def everything(tx: Transaction, connection_id: str | None) -> Iterator[Unsent]:
    """All of one connection's unsent work, or with None all that needs attention."""
    which, after = entries.c.connection_id == connection_id if connection_id else _REFUSED, 0
    while page := _read(tx, which, entries.c.sequence > after, limit=1000):
        yield from page
        after = page[-1].number


def get(tx: Transaction, number: int) -> Unsent:
    for found in _read(tx, _REFUSED, entries.c.sequence == number, limit=1):
        return found
    raise NotFound(f"Nothing numbered {number} needs attention.")


def retry(tx: Transaction, numbers: Sequence[int] | None = None) -> int:
    """Those, or all. Says how many."""
    fresh = {"state": "waiting", "cause": None, "detail": None, "failures": 0, "due_at": tx.now}
    change = entries.update().where(_REFUSED).values(fresh)
    return tx.run(
        change if numbers is None else change.where(entries.c.sequence.in_(numbers))
    ).rowcount


def redirect_row(tx: Transaction, number: int, dataset: str) -> None:
    tx.run(entries.update().where(entries.c.sequence == number).values(dataset=dataset))
    retry(tx, [number])


def can_fix(tx: Transaction, unsent: Unsent) -> bool:
    """Whether changing it could help."""
    if unsent.review is None:
        return unsent.kind == "row"
    has_item = bool(tx.first(select(t.items.c.id).where(t.items.c.id == unsent.item_id)))
    try:
        outbox.check_changeable(tx, queues.get(tx, unsent.queue_id), unsent.review.id)
    except Conflict:
        return False
    return has_item and unsent.cause in ("rubric", "dataset", "other")


def reopen(tx: Transaction, unsent: Unsent) -> None:
    """Makes its item the one to open, with those of its answers that fit today's questions."""
    assert unsent.review
    queue, review = queues.get(tx, unsent.queue_id), unsent.review
    draft, given = review.as_draft(), score_configs.by_version_id(tx, review.answers)
    by_config = {given[key].id: answer for key, answer in review.answers.items()}
    fitting = (pin for pin in queue.pins if pin.spec.accepts(by_config.get(pin.id)))
    draft.answers = {pin.version_id: by_config[pin.id] for pin in fitting}
    drafts.save(tx, unsent.item_id, review.reviewer_id, draft)
    position = tx.scalar(select(t.items.c.position).where(t.items.c.id == unsent.item_id))
    drafts.set_bookmark(tx, queue.id, review.reviewer_id, position)


def discard(tx: Transaction, number: int) -> None:
    """A review goes back to what the server has, which may be nothing."""
    unsent = get(tx, number)
    tx.run(entries.delete().where(entries.c.sequence == number))
    if unsent.review and unsent.review.item_id:
        _revert(tx, queues.get(tx, unsent.queue_id), unsent.review, unsent.cause)


def _revert(tx: Transaction, queue: Queue, review: Review, cause: Cause | None) -> None:
    sent = tx.scalar(select(receipts.c.revision).where(receipts.c.id == review.id))
    if sent == 0:
        return  # The review itself may well be there.
    before = reviews.revision_of(tx, review.id, sent) if sent else None
    restored = replace(before or replace(review, outcome="retracted"), revision=review.revision + 1)
    reviews.submit(tx, queue, restored, restoring=True, send=False)
    drafts.discard(tx, review.item_id, review.reviewer_id)
    if before is None and cause in ("finished", "late", "gone", "forbidden", "unsure"):
        cached_items.forget(tx, queue.id, [review.item_id])
