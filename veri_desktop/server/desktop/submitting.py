"""Taking in a laptop's work, exactly once, and giving a reviewer their own work back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import Query, Response

from veri_desktop.domain import exact_json, wire
from veri_desktop.domain.datasets import check_row
from veri_desktop.domain.errors import Conflict, Forbidden, Invalid, NotFound, VeriError
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import Review
from veri_desktop.server.access import Call, Caller
from veri_desktop.server.routing import PEOPLE, Limit, reply, router
from veri_desktop.store import comments, datasets, holds, items, reviews
from veri_desktop.store.database import Transaction

people = router(PEOPLE, wire.PREFIX)

# Short transactions keep others, the window among them, from waiting behind a large batch.
_REVIEWS_PER_TRANSACTION = 100


@people.post("/submit", response_model=wire.Results)
def submit(call: Caller, body: wire.Submission) -> Response:
    """Entries take effect in order. After any failure it is safe to send all of them again."""
    results: list[wire.Result] = []
    for run in _runs(body.entries):
        try:
            with call.site.write() as tx:
                outcomes = _record(tx, call, run)
        except (Invalid, NotFound, Forbidden, Conflict) as error:
            if error.code == Conflict.code:
                raise
            outcomes = [_refused(error)] * len(run)
        results += outcomes
    return reply(wire.Results(now=call.site.database.clock(), results=results))


def _runs(entries: Sequence[wire.Entry]) -> Iterator[list[wire.Entry]]:
    """Neighbouring reviews of different items in one queue go together; the rest go alone."""
    run: list[wire.Entry] = []
    ids: set[str] = set()
    for entry in entries:
        its_ids = {entry.item_id, entry.id} if entry.kind == "review" else set()
        joins = its_ids and ids and ids.isdisjoint(its_ids) and entry.queue_id == run[0].queue_id
        if run and not (joins and len(run) < _REVIEWS_PER_TRANSACTION):
            yield run
            run, ids = [], set()
        run.append(entry)
        ids |= its_ids
    if run:
        yield run


def _refused(error: VeriError) -> wire.Result:
    return wire.Result(refused=wire.Problem(code=error.code, message=str(error)))


def _record(tx: Transaction, call: Call, run: list[wire.Entry]) -> list[wire.Result]:
    entry, me = run[0], call.user.id
    queue = call.queue(tx, entry.queue_id)
    if entry.kind == "review":
        return _record_reviews(tx, queue, [e.review_by(me) for e in run if e.kind == "review"])
    item = items.get(tx, queue.id, entry.item_id)
    if entry.kind == "comment":
        comments.add(tx, item.target_id, me, entry.body, entry.id)
    elif entry.kind == "release":
        holds.release(tx, item.id, me)
    else:
        row = _parsed(entry.row, "row")
        check_row("eval", row)
        metadata = row["metadata"] if isinstance(row.get("metadata"), dict) else {}
        row["metadata"] = {**metadata, "queue": queue.name, "reviewer": call.user.name}
        dataset = datasets.for_eval_rows(tx, entry.dataset)
        datasets.append_once(tx, dataset.id, row, f"{me}/{entry.id}")
    return [wire.Result()]


def _parsed(text: str, what: str) -> Json:
    try:
        return exact_json.loads(text)
    except Invalid as error:
        raise Invalid(f"The {what} could not be read. {error}") from None


def _record_reviews(tx: Transaction, queue: Queue, sent: list[Review]) -> list[wire.Result]:
    results: dict[str, wire.Result] = {}
    batch = []
    for review in sent:
        try:
            if review.correction is not None:
                _parsed(review.correction, "correction")
        except Invalid as error:
            results[review.id] = _refused(error)
            continue
        # A laptop's clock may be wrong, but nothing was reviewed in the future.
        completed_at = min(review.completed_at or tx.now, tx.now)
        batch.append(replace(review, completed_at=completed_at, seconds=max(review.seconds, 0)))

    item_ids = [review.item_id for review in batch]
    before = items.lock_each(tx, queue.id, item_ids)
    outcomes = reviews.submit_many(tx, queue, batch)
    after = items.lock_each(tx, queue.id, item_ids)
    for review, outcome in zip(batch, outcomes, strict=True):
        if outcome is False and _differs(
            review, reviews.revision_of(tx, review.id, review.revision)
        ):
            outcome = Conflict("You changed this review elsewhere too.", "revision_conflict")
        if isinstance(outcome, VeriError):
            results[review.id] = _refused(outcome)
        else:
            enough = max(before[review.item_id].finishers, queue.settings.reviews_per_item)
            surplus = after[review.item_id].finishers > enough
            results[review.id] = wire.Result(second_opinion=surplus)
    return [results[review.id] for review in sent]


def _differs(sent: Review, stored: Review | None) -> bool:
    """A retry says what was stored. Two laptops that each made this revision do not."""
    compared = ["outcome", "note"]
    compared += ["answers", "correction", "dataset"] if sent.outcome == "completed" else []
    return stored is not None and any(getattr(sent, f) != getattr(stored, f) for f in compared)


@people.get("/queues/{queue}/reviews", response_model=wire.ReviewPage)
def list_reviews(
    call: Caller,
    queue: str,
    id: Annotated[list[str] | None, Query(max_length=wire.MAX_BATCH)] = None,
    after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
    limit: Limit = wire.MAX_BATCH,
) -> Response:
    """The caller's own."""
    with call.site.read() as tx:
        queue_id = call.queue(tx, queue).id
        found = reviews.changed_since(
            tx, queue_id, call.user.id, ids=id or (), after=after, limit=limit + 1
        )
    shown = found[:limit]
    return reply(
        wire.ReviewPage(
            reviews=[review for _, review in shown],
            cursor=shown[-1][0] if shown else after,
            has_more=len(found) > limit,
        )
    )
