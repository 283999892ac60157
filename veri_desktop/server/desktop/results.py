"""Giving an admin everyone's work on a queue."""

from fastapi import Response

from veri_desktop.domain import wire
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, Limit, reply, router
from veri_desktop.store import comments, queues, served

admins = router(ADMINS, wire.PREFIX)


@admins.get("/queues/{queue}/results", response_model=wire.ResultPage)
def list_results(call: Caller, queue: str, after: str = "", limit: Limit = 200) -> Response:
    """The items that anyone has worked on. A page can be short and still not be the last."""
    with call.site.read() as tx:
        queue_id = call.queue(tx, queue).id
        found = served.reviewed_items(tx, queue_id, after, limit + 1)
        target_ids = list(found.values())[:limit]
        target_of = dict(list(found.items())[: served.how_many_fit(tx, target_ids)])
        target_ids = list(target_of.values())
        targets, said = served.views(tx, target_ids), comments.on_targets(tx, target_ids)
        revisions, people = served.revisions_of(tx, list(target_of))
        scores = served.scores_outside_reviews(tx, target_ids)
        configs = list(queues.ever_pinned(tx, queue_id).values())
    items = [
        wire.ReviewedItem(
            id=item_id,
            target=targets[target_id],
            revisions=revisions[item_id],
            scores=scores.get(target_id, []),
            comments=said.get(target_id, []),
        )
        for item_id, target_id in target_of.items()
    ]
    people.pop(call.user.id, None)
    more = len(items) < len(found)
    return reply(wire.ResultPage(items=items, configs=configs, others=people, has_more=more))
