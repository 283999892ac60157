"""The outbox from the sender's side: what is due, and what became of it."""

import json
from collections.abc import Callable, Sequence
from datetime import timedelta

from sqlalchemy import Select, bindparam, exists, select

from veri_desktop.domain.remote import Delivered, Entry, Refused, RemoteQueue, Result
from veri_desktop.store import cache, cached_items, reviews
from veri_desktop.store import tables as t
from veri_desktop.store.database import Transaction
from veri_desktop.store.sync_tables import outbox, receipts, remote_items

_CHARACTERS_PER_BATCH = 4_000_000
_LONGEST_BACKOFF_SECONDS = 900

_EARLIER = outbox.alias()
# Each item's entries go in order, but a refused one holds nothing up.
_FIRST_OF_ITEM = select(outbox).where(
    outbox.c.connection_id == bindparam("connection"),
    outbox.c.state == bindparam("state"),
    ~exists().where(
        _EARLIER.c.remote_id == outbox.c.remote_id,
        _EARLIER.c.queue_id == outbox.c.queue_id,
        _EARLIER.c.sequence < outbox.c.sequence,
        _EARLIER.c.state != "refused",
    ),
)
_IS_DUE = (outbox.c.due_at <= bindparam("now")) | (outbox.c.noted_at > bindparam("now"))
_ONE = outbox.c.sequence == bindparam("entry")
_SOME = outbox.c.sequence.in_(bindparam("entries", expanding=True))


def _due(hurry: bool) -> Select[*tuple[object, ...]]:
    """In a `hurry`, nothing waits to be undone. What has failed goes last."""
    fresh = (outbox.c.failures == 0) & (outbox.c.state == "waiting")
    query = _FIRST_OF_ITEM.where(_IS_DUE | fresh if hurry else _IS_DUE)
    return query.order_by(outbox.c.failures, outbox.c.sequence).limit(bindparam("count"))


_DUE = {hurry: _due(hurry) for hurry in (False, True)}


def due(tx: Transaction, connection_id: str, count: int, *, hurry: bool = False) -> list[int]:
    """The sequence numbers of the next batch."""
    for state in ("waiting", "unconfirmed"):
        asking = {"connection": connection_id, "state": state, "now": tx.now, "count": count}
        if rows := tx.all(_DUE[hurry], **asking):
            return [row.sequence for row in rows]
    return []


def make_due(tx: Transaction, connection_id: str) -> None:
    """Someone asked to sync now, so nothing waits out its backoff."""
    waiting = (outbox.c.connection_id == connection_id) & (outbox.c.state != "refused")
    tx.run(outbox.update().where(waiting, outbox.c.due_at > tx.now).values(due_at=tx.now))


def entries(
    tx: Transaction, sequences: Sequence[int], author: str, queue_of: Callable[[str], RemoteQueue]
) -> list[Entry]:
    """As many of them as make a request of a sensible size."""
    query = (
        select(
            outbox,
            receipts.c.memo,
            receipts.c.revision.label("sent"),
            remote_items.c.held_until.label("hold"),
        )
        .outerjoin(receipts, receipts.c.id == outbox.c.id)
        .outerjoin(remote_items, remote_items.c.item_id == outbox.c.item_id)
    )
    rows = tx.all(query.where(_SOME).order_by(outbox.c.sequence), entries=sequences)
    ids = [row.id for row in rows]
    revisions = tx.all(reviews.REVISIONS.where(t.revisions.c.review_id.in_(ids)))
    review_of = {(row.review_id, row.revision): reviews.from_row(row) for row in revisions}
    configs = cache.configs(tx, {key for review in review_of.values() for key in review.answers})
    # A key may stand for a whole project, so the work says whose it is.
    signed = (
        select(table.c.id, t.reviewers.c.name).join(t.reviewers).where(table.c.id.in_(ids))
        for table in (t.reviews, t.comments)
    )
    author_of = {row.id: row.name for query in signed for row in tx.all(query)}
    found, room = [], _CHARACTERS_PER_BATCH
    for row in rows:
        entry = Entry(
            kind=row.kind,
            id=row.id,
            queue=queue_of(row.queue_id),
            item=cached_items.ref_of(row),
            author=author_of.get(row.id, author),
            created_at=row.created_at,
            sequence=row.sequence,
            tried=row.tried,
            amends=row.sent is not None,
            held=(row.hold or row.held_until or tx.now) > tx.now,
            memo=json.loads(row.memo or "{}"),
            text=row.body if row.kind == "comment" else "",
            dataset=row.dataset,
            row=row.body if row.kind == "row" else None,
        )
        if review := review_of.get((row.id, row.revision)):
            entry.review, entry.dataset = review, review.dataset
            entry.answers = tuple((configs[key], answer) for key, answer in review.answers.items())
            entry.row = _row_of(tx, review.id) if review.dataset else None
            room -= len(review.note or "") + len(review.correction or "")
        found.append(entry)
        if (room := room - len(entry.row or entry.text)) < 0:
            break
    return found


def _row_of(tx: Transaction, review_id: str) -> str | None:
    query = select(t.dataset_rows.c.body).where(t.dataset_rows.c.review_id == review_id)
    body: str | None = tx.scalar(query.order_by(t.dataset_rows.c.created_at.desc()))
    return body


def claim(tx: Transaction, batch: Sequence[Entry]) -> list[Entry]:
    """Marks them as tried before they leave, and gives those that have not been undone since."""
    mark = outbox.update().where(_SOME).values(tried=True).returning(outbox.c.sequence)
    claimed = set(tx.run(mark, entries=[entry.sequence for entry in batch]).scalars())
    return [entry for entry in batch if entry.sequence in claimed]


def unclaim(tx: Transaction, batch: Sequence[Entry]) -> None:
    """Nothing left this computer, so they can still be undone."""
    untried = [entry.sequence for entry in batch if not entry.tried]
    tx.run(outbox.update().where(_SOME).values(tried=False), entries=untried)
    for entry in batch:
        if not entry.tried and _is_superseded(tx, entry):
            tx.run(outbox.delete().where(_ONE), entry=entry.sequence)


def remember(tx: Transaction, batch: Sequence[Entry]) -> None:
    for entry in batch:
        row = {"id": entry.id, "memo": json.dumps(entry.memo)}
        if entry.memo and not tx.insert_new(receipts, row):
            tx.run(receipts.update().where(receipts.c.id == entry.id).values(row))


def put_off(tx: Transaction, entry: Entry) -> None:
    """The server broke on this one. It waits longer each time, behind the others."""
    failures = tx.scalar(select(outbox.c.failures).where(_ONE), entry=entry.sequence) or 0
    wait = timedelta(seconds=min(2 ** min(failures, 20), _LONGEST_BACKOFF_SECONDS))
    change = {"failures": failures + 1, "noted_at": tx.now, "due_at": tx.now + wait}
    tx.run(outbox.update().where(_ONE).values(change), entry=entry.sequence)


def settle(tx: Transaction, outcomes: Sequence[tuple[Entry, Result]]) -> None:
    delivered = [entry for entry, result in outcomes if isinstance(result, Delivered)]
    sent = [(entry, entry.review) for entry in delivered if entry.review]
    rows = [{"id": e.id, "revision": r.revision, "memo": json.dumps(e.memo)} for e, r in sent]
    tx.upsert_all(receipts, rows)
    cached_items.note_finished(tx, [review.item_id for _, review in sent if review.item_id])
    tx.run(outbox.delete().where(_SOME), entries=[entry.sequence for entry in delivered])
    for entry, result in outcomes:
        if isinstance(result, Delivered):
            continue
        remember(tx, [entry])
        if isinstance(result, Refused):
            _refuse(tx, entry, result)
        else:
            due_at = tx.now + timedelta(seconds=result.seconds)
            change = outbox.update().values(state="unconfirmed", noted_at=tx.now, due_at=due_at)
            tx.run(change.where(_ONE), entry=entry.sequence)


def _refuse(tx: Transaction, entry: Entry, refusal: Refused) -> None:
    # A server that will not even look cannot say whether an earlier try arrived.
    arrived = refusal.partly or (entry.tried and refusal.cause in ("gone", "forbidden"))
    if arrived and not entry.amends:
        tx.upsert(receipts, id=entry.id, revision=0, memo=json.dumps(entry.memo))
    if entry.kind == "release" or _is_superseded(tx, entry):
        tx.run(outbox.delete().where(_ONE), entry=entry.sequence)
        return
    change = {"state": "refused", "cause": refusal.cause, "detail": refusal.detail}
    tx.run(outbox.update().where(_ONE).values(tried=arrived, **change), entry=entry.sequence)


def _is_superseded(tx: Transaction, entry: Entry) -> bool:
    later = (outbox.c.id == entry.id) & (outbox.c.sequence > entry.sequence)
    return bool(tx.first(select(outbox.c.sequence).where(later)))


def drop(tx: Transaction, batch: Sequence[Entry]) -> None:
    tx.run(outbox.delete().where(_SOME), entries=[entry.sequence for entry in batch])


def unsettled(tx: Transaction, review_ids: Sequence[str]) -> set[str]:
    return set(tx.run(select(outbox.c.id).where(outbox.c.id.in_(review_ids))).scalars())


def note_received(tx: Transaction, review_id: str, revision: int) -> None:
    memo = tx.scalar(select(receipts.c.memo).where(receipts.c.id == review_id))
    tx.upsert(receipts, id=review_id, revision=revision, memo=memo or "{}")
