"""Webhooks, and the deliveries that wait for each."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import bindparam, exists, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import Outcome, Review
from veri_desktop.domain.selection import outside_ids
from veri_desktop.domain.webhooks import (
    Attempt,
    Delivery,
    Event,
    Message,
    Webhook,
    event_for,
    new_secret,
    wait_after,
)
from veri_desktop.store import score_configs
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.server_tables import deliveries, delivery_attempts, webhooks
from veri_desktop.store.tables import LOCAL, reviewers, reviews, revisions, targets

# If a sender dies mid-way, its delivery falls due again after this long.
_LEASE = timedelta(seconds=60)
_LOG_KEPT_FOR = timedelta(days=30)

_WEBHOOKS = Prepared(select(webhooks).order_by(webhooks.c.id))
_HISTORY = (
    select(
        revisions.c.review_id,
        revisions.c.outcome,
        reviewers.c.name,
        targets.c.kind,
        targets.c.application,
        targets.c.external_id,
        reviews.c.target_id,
    )
    .select_from(revisions.join(reviews).join(targets).join(reviewers))
    .where(revisions.c.review_id.in_(bindparam("ids", expanding=True)))
    .order_by(revisions.c.review_id, revisions.c.revision)
)
_DUE = deliveries.c.due_at <= bindparam("now")
_WITH_WORK = select(webhooks.c.id).where(
    exists().where(deliveries.c.webhook_id == webhooks.c.id, _DUE)
)
_CLAIM = (
    select(deliveries.c.id, webhooks.c.url, webhooks.c.secret, deliveries.c.body)
    .join_from(deliveries, webhooks)
    .where(deliveries.c.webhook_id == bindparam("webhook"), _DUE)
    .order_by(deliveries.c.due_at)
    .limit(1)
    .with_for_update(skip_locked=True, key_share=True, of=deliveries)
)
# Each delivery clears more than it adds, so the log shrinks with no sweep of its own.
_OLDEST = (
    select(deliveries.c.id)
    .where(deliveries.c.webhook_id == bindparam("webhook"))
    .order_by(deliveries.c.id)
    .limit(10)
    .correlate(None)
)
_CLEAR = deliveries.delete().where(
    deliveries.c.id.in_(_OLDEST),
    deliveries.c.due_at.is_(None),
    deliveries.c.created_at < bindparam("before"),
)
_CHANGE = deliveries.update().where(deliveries.c.id == bindparam("delivery"))


def _from_row(row: AnyRow) -> Webhook:
    return Webhook(row.id, row.url, tuple(row.events.split()), row.created_at)


def create(tx: Transaction, url: str, events: Sequence[Event]) -> tuple[Webhook, str]:
    """Returns the signing secret too."""
    webhook, secret = Webhook(new_id(), url, tuple(dict.fromkeys(events)), tx.now), new_secret()
    row = {"id": webhook.id, "url": url, "events": " ".join(webhook.events), "created_at": tx.now}
    tx.insert(webhooks, row | {"secret": secret})
    return webhook, secret


def listing(tx: Transaction) -> list[Webhook]:
    return [_from_row(row) for row in tx.all(_WEBHOOKS)]


def get(tx: Transaction, webhook_id: str) -> Webhook:
    row = tx.first(select(webhooks).where(webhooks.c.id == webhook_id))
    if row is None:
        raise NotFound("There is no such webhook.")
    return _from_row(row)


def delete(tx: Transaction, webhook_id: str) -> None:
    tx.run(webhooks.delete().where(webhooks.c.id == webhook_id))


def announce(tx: Transaction, queue: Queue, recorded: Sequence[Review]) -> None:
    """Queues the events for revisions that this transaction has just recorded."""
    listeners = listing(tx) if queue.connection_id == LOCAL else []
    if not listeners:
        return
    outcomes: dict[str, list[Outcome]] = {}
    about = {}
    for row in tx.all(_HISTORY, ids=[review.id for review in recorded]):
        outcomes.setdefault(row.review_id, []).append(row.outcome)
        about[row.review_id] = row
    rows = []
    for review in recorded:
        event = event_for(outcomes[review.id][:-1], review.outcome)
        if event and (wanting := [hook for hook in listeners if event in hook.events]):
            body = _body(tx, event, queue, review, about[review.id])
            same = {"event": event, "review_id": review.id, "body": body, "failures": 0}
            same |= {"due_at": tx.now, "created_at": tx.now}
            rows += [{"id": new_id(), "webhook_id": hook.id, **same} for hook in wanting]
    tx.insert(deliveries, *rows)


def _body(tx: Transaction, event: Event, queue: Queue, review: Review, about: AnyRow) -> str:
    configs = {pin.version_id: pin for pin in queue.pins}
    configs |= score_configs.by_version_id(tx, review.answers.keys() - configs.keys())
    scores = [
        {"evaluator_id": config.id, "name": config.name, "version": config.version, "value": value}
        for version_id, value in review.answers.items()
        for config in [configs[version_id]]
    ]
    data = {
        "queue_id": queue.id,
        "queue": queue.name,
        "item_id": review.item_id,
        "target_id": about.target_id,
        "target": outside_ids(about.kind, about.application, about.external_id),
        "review_id": review.id,
        "revision": review.revision,
        "reviewer_id": review.reviewer_id,
        "reviewer": about.name,
        "scores": scores,
        "note": review.note,
        "correction": review.correction and exact_json.Raw(review.correction),
        "dataset": review.dataset,
    }
    return exact_json.dumps({"type": event, "timestamp": tx.now.isoformat(), "data": data})


def with_work(tx: Transaction) -> list[str]:
    """The webhooks that have a delivery due."""
    return list(tx.run(_WITH_WORK, now=tx.now).scalars())


def claim(tx: Transaction, webhook_id: str) -> Message | None:
    """Takes the delivery that has waited longest, and keeps other senders off it for a while."""
    row = tx.first(_CLAIM, webhook=webhook_id, now=tx.now)
    if row is None:
        return None
    tx.run(_CHANGE, delivery=row.id, due_at=tx.now + _LEASE)
    tx.run(_CLEAR, webhook=webhook_id, before=tx.now - _LOG_KEPT_FOR)
    return Message(*row)


def record(tx: Transaction, delivery_id: str, status_code: int | None, error: str | None) -> None:
    """Logs an attempt. After an `error` the delivery is tried later, or given up."""
    waiting = (deliveries.c.id == delivery_id) & deliveries.c.body.is_not(None)
    failures = tx.scalar(select(deliveries.c.failures).where(waiting).with_for_update())
    if failures is None:
        return
    attempt = {"at": tx.now, "status_code": status_code, "error": error}
    tx.insert(delivery_attempts, {"id": new_id(), "delivery_id": delivery_id, **attempt})
    if error is None:
        tx.run(_CHANGE, delivery=delivery_id, due_at=None, body=None)
    else:
        wait = wait_after(failures + 1)
        tx.run(_CHANGE, delivery=delivery_id, failures=failures + 1, due_at=wait and tx.now + wait)


def retry(tx: Transaction, webhook_id: str, delivery_id: str) -> None:
    """Makes an undelivered message due now, even if it had been given up."""
    its = (deliveries.c.id == delivery_id) & (deliveries.c.webhook_id == webhook_id)
    delivered = tx.scalar(select(deliveries.c.body.is_(None)).where(its).with_for_update())
    if delivered is None:
        raise NotFound("This webhook has no such delivery.")
    if delivered:
        raise Conflict("That message has been delivered.", "already_delivered")
    tx.run(_CHANGE, delivery=delivery_id, due_at=tx.now, failures=0)


def log(tx: Transaction, webhook_id: str, *, after: str | None, limit: int) -> list[Delivery]:
    """Newest first."""
    columns = [column for column in deliveries.c if column.name != "body"]
    query = select(*columns, deliveries.c.body.is_(None).label("delivered"))
    query = query.where(deliveries.c.webhook_id == webhook_id)
    if after:
        query = query.where(deliveries.c.id < after)
    rows = tx.all(query.order_by(deliveries.c.id.desc()).limit(limit))
    attempts: dict[str, list[Attempt]] = {row.id: [] for row in rows}
    tried = select(delivery_attempts).where(delivery_attempts.c.delivery_id.in_(attempts))
    for row in tx.all(tried.order_by(delivery_attempts.c.id)):
        attempts[row.delivery_id].append(Attempt(row.at, row.status_code, row.error))
    return [
        Delivery(
            row.id,
            row.event,
            row.review_id,
            "delivered" if row.delivered else "pending" if row.due_at else "failed",
            row.due_at,
            tuple(attempts[row.id]),
            row.created_at,
        )
        for row in rows
    ]
