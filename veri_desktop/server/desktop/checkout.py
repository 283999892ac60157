"""Taking items away with their content, keeping hold of them, and giving them back."""

from typing import Annotated

from fastapi import Query, Response

from veri_desktop.domain import wire
from veri_desktop.domain.errors import Forbidden
from veri_desktop.domain.queues import Item, Queue
from veri_desktop.domain.reviews import Score
from veri_desktop.server.access import Caller
from veri_desktop.server.desktop.managing import view_of
from veri_desktop.server.routing import PEOPLE, reply, router
from veri_desktop.store import comments, holds, items, reviews, scores, served
from veri_desktop.store.database import Transaction

people = router(PEOPLE, wire.PREFIX + "/queues/{queue}")


def _that_fit(tx: Transaction, found: list[Item]) -> list[Item]:
    return found[: served.how_many_fit(tx, [item.target_id for item in found])]


def _blinded(target: wire.TargetView) -> wire.TargetView:
    if target.content is None or not target.content.has_verdicts:
        return target
    blind = target.content.changed(source=target.content.unpacked().read(blind=True).source)
    return target.changed(content=blind)


def _show_verdicts(tx: Transaction, target_ids: list[str], me: str) -> dict[str, list[Score]]:
    shown = {}
    for target_id, on_target in scores.on_targets(tx, target_ids).items():
        if theirs := [s for s in on_target if (s.source, s.author) != ("human", me)]:
            scores.mark_verdict_seen(tx, target_id, me)
            shown[target_id] = theirs
    return shown


def _items(
    tx: Transaction, queue: Queue, found: list[Item], me: str, cut_short: bool
) -> wire.Items:
    blind, target_ids = queue.settings.blind, [item.target_id for item in found]
    targets, said = served.views(tx, target_ids), comments.on_targets(tx, target_ids)
    verdicts = {} if blind else _show_verdicts(tx, target_ids, me)
    held = holds.held_by(tx, queue.id, me)
    views = [
        wire.ItemView(
            id=item.id,
            position=item.position,
            status=item.status,
            held_until=held.get(item.id),
            target=_blinded(targets[item.target_id]) if blind else targets[item.target_id],
            comments=said.get(item.target_id, []),
            verdicts=verdicts.get(item.target_id, []),
        )
        for item in found
    ]
    return wire.Items(now=tx.now, queue=view_of(tx, queue), items=views, cut_short=cut_short)


@people.post("/checkout", response_model=wire.Items)
def check_out(call: Caller, queue: str, body: wire.Checkout) -> Response:
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        if body.item_ids is None:
            held = holds.check_out(tx, found, me, body.id, body.count, body.minutes)
        else:
            held = holds.reserve_these(
                tx, found, body.item_ids, me, minutes=body.minutes, checkout_id=body.id
            )
        taken = items.among(tx, found.id, list(held))
        sent = _that_fit(tx, taken)
        if body.item_ids is None:
            holds.release_each(tx, [(item.id, me) for item in taken[len(sent) :]])
        answer = _items(tx, found, sent, me, len(sent) < len(taken))
    return reply(answer)


@people.get("/items", response_model=wire.Items)
def read_items(
    call: Caller, queue: str, id: Annotated[list[str], Query(max_length=wire.MAX_BATCH)]
) -> Response:
    """Items with their content and comments, without holding them."""
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        wanted = items.among(tx, found.id, id)
        sent = _that_fit(tx, wanted)
        answer = _items(tx, found, sent, call.user.id, len(sent) < len(wanted))
    return reply(answer)


def _live_holds(tx: Transaction, queue: Queue, me: str) -> Response:
    held = {
        item: until for item, until in holds.held_by(tx, queue.id, me).items() if until > tx.now
    }
    return reply(wire.Holds(now=tx.now, held=held))


@people.get("/holds", response_model=wire.Holds)
def list_holds(call: Caller, queue: str) -> Response:
    with call.site.read() as tx:
        return _live_holds(tx, call.queue(tx, queue), call.user.id)


@people.post("/renew", response_model=wire.Holds)
def renew(call: Caller, queue: str, body: wire.Renewal) -> Response:
    """Extends holds, and takes expired ones again where they are free. Never shortens one."""
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        mine = holds.held_by(tx, found.id, me).keys() & body.item_ids
        held = holds.reserve_these(tx, found, list(mine), me, minutes=body.minutes)
        missing = [item_id for item_id in body.item_ids if item_id not in held]
        status = {item.id: item.status for item in items.among(tx, found.id, missing)}
        lost = {item_id: status.get(item_id, "gone") for item_id in missing}
        return reply(wire.Holds.checked(now=tx.now, held=held, lost=lost))


@people.post("/release", response_model=wire.Holds)
def release(call: Caller, queue: str, body: wire.Release) -> Response:
    """Answers with what the caller still holds."""
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        holds.release_each(tx, [(item_id, call.user.id) for item_id in sorted(body.item_ids)])
        return _live_holds(tx, found, call.user.id)


@people.post("/items/{item_id}/verdicts", response_model=wire.Verdicts)
def reveal_verdicts(call: Caller, queue: str, item_id: str) -> Response:
    """From now on, the caller's revisions on this target are recorded as not blind."""
    me = call.user.id
    with call.site.write() as tx:
        found = call.queue(tx, queue)
        target_id = items.get(tx, found.id, item_id).target_id
        if found.settings.blind and not reviews.standing(tx, item_id, me):
            raise Forbidden("This queue is blind: finish the item before seeing other verdicts.")
        scores.mark_verdict_seen(tx, target_id, me)
        theirs = _show_verdicts(tx, [target_id], me).get(target_id, [])
        content = served.views(tx, [target_id])[target_id].content
        return reply(wire.Verdicts(scores=theirs, content=content))
