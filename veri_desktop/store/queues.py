"""Queues: their settings, pinned score configs and counts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any

from sqlalchemy import bindparam, func, select

from veri_desktop.domain.errors import Conflict, Forbidden, Invalid, NotFound
from veri_desktop.domain.queues import Counts, Queue, QueueSettings, backlog_only_grows, check_pins
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import TargetKind
from veri_desktop.store import connections, datasets, names, score_configs
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.sync_tables import remote_queues
from veri_desktop.store.tables import (
    LOCAL,
    additions,
    config_versions,
    drafts,
    holds,
    items,
    pins,
    queues,
    reviews,
    revisions,
)

_GONE = "This queue has been deleted."
_BACKLOG_WINDOW = timedelta(days=30)
_BACKLOG_DAYS = 3

_QUEUES = select(queues).where(queues.c.deleted_at.is_(None))
_BY_ID = Prepared(_QUEUES.where(queues.c.id == bindparam("queue")))
_PINS = Prepared(
    score_configs.VERSIONS.join(pins, pins.c.version_id == config_versions.c.id)
    .where(pins.c.queue_id == bindparam("queue"), pins.c.position.is_not(None))
    .order_by(pins.c.position)
)
RESERVING = (
    (holds.c.queue_id == bindparam("queue"))
    & (holds.c.item_open == True)  # noqa: E712 (SQLite uses the index only for a comparison)
    & (holds.c.expires_at > bindparam("now"))
)
_RESERVED = select(func.count(holds.c.item_id.distinct())).where(RESERVING).scalar_subquery()
_COUNTS = Prepared(
    select(queues.c.size, _RESERVED, queues.c.completed, queues.c.skipped).where(
        queues.c.id == bindparam("queue"), queues.c.deleted_at.is_(None)
    )
)
_ANY_REVIEW = (
    select(reviews.c.id)
    .join_from(revisions, reviews)
    .where(revisions.c.queue_id == bindparam("queue"), reviews.c.outcome != "retracted")
    .limit(1)
)
_LAST_ADDITION = Prepared(
    select(additions.c.created_at, additions.c.backlog)
    .where(additions.c.queue_id == bindparam("queue"), additions.c.created_at < bindparam("before"))
    .order_by(additions.c.first_position.desc())
    .limit(1)
)
_ON_SERVER = Prepared(
    select(remote_queues.c.counts, remote_queues.c.view).where(
        remote_queues.c.queue_id == bindparam("queue")
    )
)


@dataclass(frozen=True, slots=True)
class QueueSummary:
    queue: Queue
    counts: Counts
    backlog_growing: bool
    left: int  # See `left_here`.


def create(
    tx: Transaction,
    settings: QueueSettings,
    configs: Sequence[ScoreConfig],
    connection_id: str = LOCAL,
) -> Queue:
    columns = _columns(tx, settings, connection_id) | {"size": 0, "completed": 0, "skipped": 0}
    queue_id = names.create(tx, queues, settings.name, connection_id, **columns)
    _pin(tx, queue_id, settings, configs, already_pinned=())
    return get(tx, queue_id)


def update(
    tx: Transaction,
    queue_id: str,
    settings: QueueSettings,
    configs: Sequence[ScoreConfig] | None = None,
) -> Queue:
    """Finished reviews keep the versions they were answered on, whatever is pinned later."""
    queue, so_far = get(tx, queue_id), counts(tx, queue_id)
    check_local(tx, queue_id)
    if settings.target_type != queue.settings.target_type and so_far.total:
        raise Invalid("A queue's target type cannot change once it has items.")
    if settings.reviews_per_item != queue.settings.reviews_per_item and tx.first(
        _ANY_REVIEW, queue=queue_id
    ):
        raise Invalid("Reviews per item cannot change once reviewing has begun.")
    names.rename(tx, queues, queue_id, settings.name)
    columns = _columns(tx, settings, queue.connection_id)
    tx.run(queues.update().where(queues.c.id == queue_id).values(columns))
    _pin(tx, queue_id, settings, queue.pins if configs is None else configs, queue.pins)
    return get(tx, queue_id)


def set_dataset(tx: Transaction, queue: Queue, name: str | None) -> Queue:
    """Where corrections go. In a server's queue, that is this reviewer's own choice."""
    dataset = name and datasets.for_eval_rows(tx, name, queue.connection_id).name
    tx.run(queues.update().where(queues.c.id == queue.id).values(dataset=dataset))
    return get(tx, queue.id)


def _columns(tx: Transaction, settings: QueueSettings, connection_id: str) -> dict[str, Any]:
    columns = settings.model_dump(exclude={"name"})
    if settings.dataset:
        columns["dataset"] = datasets.for_eval_rows(tx, settings.dataset, connection_id).name
    return columns


def _pin(
    tx: Transaction,
    queue_id: str,
    settings: QueueSettings,
    configs: Sequence[ScoreConfig],
    already_pinned: Sequence[ScoreConfig],
) -> None:
    check_pins(settings.target_type, configs)
    for config in configs:
        if config.archived_at and all(config.id != pin.id for pin in already_pinned):
            raise Invalid(f"The score config “{config.name}” is archived.")
    set_pins(tx, queue_id, configs)


def set_pins(tx: Transaction, queue_id: str, configs: Sequence[ScoreConfig]) -> None:
    tx.run(pins.update().where(pins.c.queue_id == queue_id).values(position=None))
    for position, config in enumerate(configs):
        tx.upsert(pins, queue_id=queue_id, version_id=config.version_id, position=position)


def get(tx: Transaction, queue_id: str) -> Queue:
    row = tx.first(_BY_ID, queue=queue_id)
    if row is None:
        raise NotFound(_GONE)
    return _from_row(tx, row)


def find(
    tx: Transaction, reference: str, connection_id: str | None = None, *, on_server: bool = False
) -> Queue:
    """With `on_server`, a server's queue is meant rather than a local one of the same name."""
    servers = connections.listing(tx) if on_server else []
    ids = [found for server in servers if (found := names.id_of(tx, queues, reference, server.id))]
    if len(ids) == 1:
        return get(tx, ids[0])
    row = names.find(tx, queues, reference, connection_id)
    if row.deleted_at:
        raise NotFound(_GONE)
    return _from_row(tx, row)


def unused_name(tx: Transaction, name: str) -> str:
    return names.unused(tx, queues, name, LOCAL)


def _from_row(tx: Transaction, row: AnyRow) -> Queue:
    columns = row._mapping
    settings = QueueSettings.model_construct(**{f: columns[f] for f in QueueSettings.model_fields})
    pinned = tuple(map(score_configs.from_row, tx.all(_PINS, queue=row.id)))
    return Queue(row.id, row.connection_id, settings, pinned, row.created_at, row.archived_at)


def pinning(tx: Transaction, config_id: str) -> list[Queue]:
    """The queues in use that ask this question, at any version."""
    in_use = (_from_row(tx, row) for row in tx.all(_QUEUES.where(queues.c.archived_at.is_(None))))
    return [queue for queue in in_use if any(pin.id == config_id for pin in queue.pins)]


def ever_pinned(tx: Transaction, queue_id: str) -> dict[str, ScoreConfig]:
    query = select(pins.c.version_id).where(pins.c.queue_id == queue_id)
    return score_configs.by_version_id(tx, tx.run(query).scalars())


def counts(tx: Transaction, queue_id: str) -> Counts:
    row = tx.first(_COUNTS, queue=queue_id, now=tx.now)
    if row is None:
        raise NotFound(_GONE)
    size, reserved, completed, skipped = row
    return Counts(size - reserved - completed - skipped, reserved, completed, skipped)


def shown_counts(tx: Transaction, queue: Queue, here: Counts | None = None) -> Counts:
    """For a server's queue, its counts there, with what has been done here since."""
    here = here or counts(tx, queue.id)
    there = None if queue.connection_id == LOCAL else tx.first(_ON_SERVER, queue=queue.id)
    if there is None or there.counts is None:
        return here
    pending, reserved, completed, skipped, completed_here, skipped_here = json.loads(there.counts)
    total = pending + reserved + completed + skipped
    more_completed, more_skipped = here.completed - completed_here, here.skipped - skipped_here
    # Where an item needs several reviews, only the server can tell whether this one closes it.
    if json.loads(there.view)["settings"]["reviews_per_item"] == 1:
        completed = min(max(completed + more_completed, 0), total)
        skipped = min(max(skipped + more_skipped, 0), total - completed)
    reserved = max(reserved - more_completed - more_skipped, here.open)
    reserved = min(reserved, total - completed - skipped)
    return Counts(total - reserved - completed - skipped, reserved, completed, skipped)


def left_here(here: Counts, shown: Counts) -> int:
    """Items still to do on this computer. One that waits for others' reviews is not among them."""
    return max(0, min(shown.open, shown.total - here.finished))


def summaries(
    tx: Transaction, *, include_archived: bool = False, connection_id: str | None = None
) -> list[QueueSummary]:
    query = _QUEUES.order_by(queues.c.created_at, queues.c.id)
    if not include_archived:
        query = query.where(queues.c.archived_at.is_(None))
    if connection_id:
        query = query.where(queues.c.connection_id == connection_id)
    found = []
    for row in tx.all(query):
        queue = _from_row(tx, row)
        here = counts(tx, queue.id)
        now = shown_counts(tx, queue, here)
        growing = backlog_only_grows(_daily_backlogs(tx, row.id), now.open)
        found.append(QueueSummary(queue, now, growing, left_here(here, now)))
    return found


def _daily_backlogs(tx: Transaction, queue_id: str) -> list[int]:
    """The open count after each day's last addition, for the last few such days, in order."""
    backlogs: list[int] = []
    before = datetime.max.replace(tzinfo=UTC)
    while len(backlogs) < _BACKLOG_DAYS:
        last = tx.first(_LAST_ADDITION, queue=queue_id, before=before)
        if last is None or last.created_at <= tx.now - _BACKLOG_WINDOW:
            break
        backlogs.insert(0, last.backlog)
        before = datetime.combine(last.created_at, time(), UTC)
    return backlogs


def check_open(queue: Queue) -> None:
    if queue.archived_at:
        raise Conflict(f"“{queue.name}” is archived. Restore it first.", "queue_archived")


def check_takes(queue: Queue, kind: TargetKind) -> None:
    if not queue.takes(kind):
        wanted, given = (k.replace("_", " ") for k in (queue.settings.target_type, kind))
        raise Invalid(f"“{queue.name}” is for {wanted}s, not {given}s.")


def check_local(tx: Transaction, queue_id: str) -> None:
    """A change to the copy of a server's queue would reach nobody, and be lost at the next sync."""
    if tx.first(_ON_SERVER, queue=queue_id):
        queue = get(tx, queue_id)
        server = connections.find(tx, queue.connection_id).name
        raise Forbidden(f"“{queue.name}” belongs to {server}, so it has to be changed there.")


def set_archived(tx: Transaction, queue_id: str, archived: bool) -> None:
    """An archived queue takes no new items or reservations."""
    check_local(tx, queue_id)
    change = queues.update().values(archived_at=tx.now if archived else None)
    tx.run(change.where(queues.c.id == queue_id))


def draft_count(tx: Transaction, queue_id: str) -> int:
    queue_of_item = select(items.c.queue_id).where(items.c.id == drafts.c.item_id)
    query = select(func.count()).select_from(drafts)
    return int(tx.scalar(query.where(queue_of_item.scalar_subquery() == queue_id)))


def delete(tx: Transaction, queue_id: str) -> None:
    """Hides the queue and frees its name; `bulk.sweep` removes its items. Scores stay."""
    check_local(tx, queue_id)
    # No name can contain a slash, so this key collides with none.
    change = queues.update().values(deleted_at=tx.now, name_key=f"/{queue_id}")
    tx.run(change.where(queues.c.id == queue_id))
