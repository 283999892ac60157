"""Making queues, and filling them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Self

from fastapi import Response
from pydantic import Field, model_validator

from veri_desktop.domain.base import Name
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Item, ItemStatus, Queue, QueueSettings
from veri_desktop.domain.selection import ScoreFilter, TargetRef
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wire import MAX_BATCH, Message
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, PEOPLE, Limit, page, reply, router, stamp
from veri_desktop.server.veri.evaluators import version_shape
from veri_desktop.store import items, queues, score_configs, selection, served
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

PREFIX = "/v1/annotation-queues"
admins = router(ADMINS, PREFIX)
people = router(PEOPLE, PREFIX)


class QueuePatch(Message):
    name: Name | None = None
    description: str | None = None
    instructions: str | None = None
    reservation_minutes: int | None = None
    # Ours.
    reviews_per_item: int | None = None
    blind: bool | None = None
    dataset: str | None = None


class NewQueue(QueuePatch):
    name: Name
    target_type: TargetKind
    evaluators: list[str] = Field(max_length=MAX_BATCH)


class FromScores(ScoreFilter):
    evaluator: str
    limit: int = Field(default=100, ge=1, le=MAX_BATCH)


class NewItems(Message):
    targets: list[TargetRef] | None = Field(default=None, min_length=1, max_length=MAX_BATCH)
    from_scores: FromScores | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.targets is None) == (self.from_scores is None):
            raise ValueError("Give exactly one of targets and from_scores.")
        return self


def queue_shape(tx: Transaction, queue: Queue) -> Json:
    return rubric_shape(queue) | {"counts": asdict(queues.counts(tx, queue.id))}


def rubric_shape(queue: Queue) -> dict[str, Json]:
    return {
        "id": queue.id,
        **queue.settings.model_dump(),
        "description": queue.settings.description or None,
        "instructions": queue.settings.instructions or None,
        "evaluators": [version_shape(pin) for pin in queue.pins],
        "created_at": stamp(queue.created_at),
        "archived_at": stamp(queue.archived_at),
    }


def item_shapes(tx: Transaction, found: Sequence[Item]) -> list[dict[str, Json]]:
    references = served.references(tx, [item.target_id for item in found])
    return [
        {
            "id": item.id,
            "queue_id": item.queue_id,
            "position": item.position,
            "status": item.status,
            "target_id": item.target_id,
            **references[item.target_id],
        }
        for item in found
    ]


@admins.post("")
def create_queue(call: Caller, body: NewQueue) -> Response:
    settings = QueueSettings.checked(**body.model_dump(exclude={"evaluators"}, exclude_none=True))
    with call.site.write() as tx:
        pins = [score_configs.find(tx, pin, LOCAL) for pin in body.evaluators]
        return reply(queue_shape(tx, queues.create(tx, settings, pins)))


@people.get("")
def list_queues(call: Caller, include_archived: bool = False) -> Response:
    with call.site.read() as tx:
        found = call.open_queues(tx, include_archived)
        return page([queue_shape(tx, summary.queue) for summary in found], len(found))


@people.get("/{queue}")
def get_queue(call: Caller, queue: str) -> Response:
    with call.site.read() as tx:
        return reply(queue_shape(tx, call.queue(tx, queue)))


@admins.patch("/{queue}")
def update_queue(call: Caller, queue: str, body: QueuePatch) -> Response:
    with call.site.write(alone=True) as tx:
        found = call.queue(tx, queue)
        settings = found.settings.changed(**body.model_dump(exclude_none=True))
        return reply(queue_shape(tx, queues.update(tx, found.id, settings)))


@admins.delete("/{queue}")
def archive_queue(call: Caller, queue: str) -> Response:
    with call.site.write(alone=True) as tx:
        found = call.queue(tx, queue)
        if not found.archived_at:
            queues.set_archived(tx, found.id, True)
        return reply(queue_shape(tx, queues.get(tx, found.id)))


@admins.post("/{queue}/items")
def add_items(call: Caller, queue: str, body: NewItems) -> Response:
    """A named target that this server does not have is `skipped`, and listed in `not_found`."""
    with call.site.write() as tx:
        found, not_found = call.queue(tx, queue), []
        if wanted := body.from_scores:
            target_ids = selection.from_scores(tx, found, wanted, wanted.limit)
            how = {
                "by": "scores",
                **wanted.model_dump(mode="json", by_alias=True, exclude_none=True),
            }
        else:
            named = body.targets or []
            resolved = selection.explicit(tx, found, named)
            target_ids = [target_id for target_id in resolved if target_id]
            not_found = [ref.name for ref, hit in zip(named, resolved, strict=True) if not hit]
            how = {"by": "targets"}
        added = items.add(tx, found, target_ids, how | {"user": call.user.name})
        return reply(
            {
                "added": added,
                "already_present": len(target_ids) - added,
                "skipped": len(not_found),
                "not_found": not_found,
                "counts": asdict(queues.counts(tx, found.id)),
            }
        )


@people.get("/{queue}/items")
def list_items(
    call: Caller,
    queue: str,
    status: ItemStatus | None = None,
    limit: Limit = 50,
    after: str | None = None,
) -> Response:
    with call.site.read() as tx:
        queue_id = call.queue(tx, queue).id
        position = items.get(tx, queue_id, after).position if after else 0
        found = items.page(tx, queue_id, status=status, after=position, limit=limit + 1)
        return page(item_shapes(tx, found), limit)
