"""Reviewing one item at a time: next, complete, skip and release."""

from typing import Any

from fastapi import Response
from pydantic import Field

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Item, Queue
from veri_desktop.domain.reviews import Review
from veri_desktop.domain.score_configs import Answer
from veri_desktop.domain.targets import ABSENT
from veri_desktop.domain.wire import MAX_BATCH, Message, TargetView
from veri_desktop.domain.wording import shortened
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import PEOPLE, reply, router, stamp
from veri_desktop.server.veri.queues import PREFIX, item_shapes, rubric_shape
from veri_desktop.store import holds, items, reviews, scores, served
from veri_desktop.store.database import Transaction

people = router(PEOPLE, PREFIX + "/{queue}/items")


class Given(Message):
    evaluator_id: str
    value: Any


class Skip(Message):
    note: str | None = None


class Completion(Skip):
    scores: list[Given] = Field(max_length=MAX_BATCH)
    correction: Any = None
    append_to_dataset: str | None = None


def _context(target: TargetView, *, blind: bool) -> Json:
    if target.content is None:
        return {"deleted": True}
    parts = target.content.unpacked().read(blind=blind)
    named = {
        "turns" if target.kind == "thread" else "input": parts.input,
        "output": parts.output,
        "after": parts.after,
        "expected": parts.expected,
    }
    context = {name: part for name, part in named.items() if part is not ABSENT}
    return context if context == parts.record else context | {"record": parts.record}


@people.post("/next", responses={204: {"description": "Nothing is pending."}})
def next_item(call: Caller, queue: str, another: bool = False) -> Response:
    """A caller gets the item that they already hold again, unless they ask for `another`."""
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        if another:
            held = holds.check_out(tx, found, me, new_id(), 1)
            item = next(iter(items.among(tx, found.id, list(held))), None)
        else:
            item = holds.reserve_nearby(tx, found, me)
        if item is None:
            return Response(status_code=204)
        (shown,) = item_shapes(tx, [item])
        shown["reserved_until"] = stamp(holds.expiry(tx, item.id, me))
        shape = rubric_shape(found)
        target = served.views(tx, [item.target_id])[item.target_id]
        if not found.settings.blind and target.content and target.content.has_verdicts:
            scores.mark_verdict_seen(tx, target.id, me)
    context = _context(target, blind=found.settings.blind)
    return reply(
        {"item": shown, "queue": shape, "evaluators": shape["evaluators"], "context": context}
    )


def _answers(queue: Queue, sent: list[Given]) -> dict[str, Answer]:
    pins = {name.casefold(): pin for pin in queue.pins for name in (pin.id, pin.name, pin.pin)}
    answers = {}
    for given in sent:
        pin = pins.get(given.evaluator_id.casefold())
        if pin is None:
            raise Invalid(f"This queue does not pin “{shortened(given.evaluator_id, 120)}”.")
        if pin.version_id in answers:
            raise Invalid(f"“{pin.name}” has been answered twice.")
        answers[pin.version_id] = given.value
    return answers


def _refusal(tx: Transaction, queue: Queue, item_id: str, reviewer_id: str) -> Conflict:
    item = items.get(tx, queue.id, item_id)
    if reviews.standing(tx, item_id, reviewer_id):
        return Conflict("You have already reviewed this item.", "already_reviewed")
    return Conflict(f"You have not reserved this item. It is {item.status}.", "not_reserved")


def _shown(tx: Transaction, item: Item, **more: Json) -> Response:
    (shape,) = item_shapes(tx, [item])
    return reply({**shape, **more})


@people.post("/{item_id}/complete")
def complete_item(call: Caller, queue: str, item_id: str, body: Completion) -> Response:
    """A reservation that has expired still counts: late work is kept."""
    correction = None if body.correction is None else exact_json.dumps(body.correction)
    if body.append_to_dataset and correction is None:
        raise Invalid("append_to_dataset needs a correction, which becomes the expected answer.")
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        if not holds.expiry(tx, item_id, call.user.id):
            raise _refusal(tx, found, item_id, call.user.id)
        review = Review(
            item_id=item_id,
            reviewer_id=call.user.id,
            answers=_answers(found, body.scores),
            note=body.note,
            correction=correction,
            dataset=correction and (body.append_to_dataset or found.settings.dataset),
        )
        reviews.submit(tx, found, review)
        return _shown(tx, items.get(tx, found.id, item_id), review_id=review.id)


@people.post("/{item_id}/skip")
def skip_item(call: Caller, queue: str, item_id: str, body: Skip | None = None) -> Response:
    """For an item that the caller holds, or could take."""
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        if not (holds.expiry(tx, item_id, me) or holds.reserve(tx, found, item_id, me)):
            raise _refusal(tx, found, item_id, me)
        note = body.note if body else None
        review = Review(item_id=item_id, reviewer_id=me, outcome="skipped", note=note)
        reviews.submit(tx, found, review)
        return _shown(tx, items.get(tx, found.id, item_id), review_id=review.id)


@people.post("/{item_id}/release")
def release_item(call: Caller, queue: str, item_id: str) -> Response:
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        if items.get(tx, found.id, item_id).status != "pending" and not holds.expiry(
            tx, item_id, me
        ):
            raise _refusal(tx, found, item_id, me)
        holds.release(tx, item_id, me)
        return _shown(tx, items.get(tx, found.id, item_id))
