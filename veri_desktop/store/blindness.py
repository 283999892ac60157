"""Who may be shown whose verdicts, outside the review screen."""

from collections.abc import Iterable, Iterator

from sqlalchemy import exists, select

from veri_desktop.domain.reviews import Score
from veri_desktop.store import scores
from veri_desktop.store.database import Transaction, in_lots
from veri_desktop.store.tables import items, queues, reviews, verdict_views


def waiting(tx: Transaction, target_ids: list[str], reviewer_id: str) -> Iterator[str]:
    """Those that this person has yet to review in a blind queue."""
    unfinished = select(queues.c.id).where(
        queues.c.blind,
        queues.c.archived_at.is_(None),
        queues.c.deleted_at.is_(None),
        queues.c.size > queues.c.completed + queues.c.skipped,
    )
    if not (queue_ids := set(tx.run(unfinished).scalars())):
        return
    mine = exists().where(
        reviews.c.item_id == items.c.id,
        reviews.c.reviewer_id == reviewer_id,
        reviews.c.outcome != "retracted",
    )
    seen = exists().where(
        verdict_views.c.target_id == items.c.target_id, verdict_views.c.reviewer_id == reviewer_id
    )
    query = select(items.c.target_id, items.c.queue_id).where(items.c.state == "open", ~mine, ~seen)
    for some in in_lots(target_ids):
        rows = tx.all(query.where(items.c.target_id.in_(some)))
        yield from (target_id for target_id, queue_id in rows if queue_id in queue_ids)


def admit(tx: Transaction, target_ids: Iterable[str], reviewer_id: str) -> set[str]:
    """Those whose verdicts may be shown. What the person answers on them next is not blind."""
    asked = list(target_ids)
    allowed = set(asked) - set(waiting(tx, asked, reviewer_id))
    for target_id in allowed:
        scores.mark_verdict_seen(tx, target_id, reviewer_id)
    return allowed


def reveal(tx: Transaction, target_id: str, reviewer_id: str) -> list[Score] | None:
    """A target's scores, or None while it waits for this person's blind review."""
    return scores.on_target(tx, target_id) if admit(tx, [target_id], reviewer_id) else None
