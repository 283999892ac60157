"""A server's queues and score configs, kept as ordinary ones that remember their ids there."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

from sqlalchemy import Table, func, select

from veri_desktop.domain.base import MAX_NAME_LENGTH, new_id
from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.remote import RemoteConfig, RemoteQueue
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import names, score_configs
from veri_desktop.store import queues as queue_store
from veri_desktop.store import tables as t
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.sync_tables import (
    outbox,
    receipts,
    remote_configs,
    remote_items,
    remote_queues,
)

_JUDGE = ("method", "method_config", "bindings")
_CONFIGS = score_configs.VERSIONS.add_columns(
    remote_configs.c.remote_id,
    remote_configs.c.name.label("remote_name"),
    remote_configs.c.version.label("remote_version"),
    remote_configs.c.ref,
).join(remote_configs, remote_configs.c.version_id == t.config_versions.c.id)


def _name(tx: Transaction, table: Table, name: str, connection_id: str, own_id: str = "") -> str:
    """A server's name, made into one that ours can be."""
    name = re.sub(r"[/@\x00-\x1f]", "-", name).strip()[:MAX_NAME_LENGTH].strip() or "unnamed"
    candidate, number = name, 1
    while names.id_of(tx, table, candidate, connection_id) not in (None, own_id):
        number += 1
        candidate = f"{name[: MAX_NAME_LENGTH - 6]}-{number}"
    return candidate


def store_config(tx: Transaction, connection_id: str, config: RemoteConfig) -> ScoreConfig:
    its = (remote_configs.c.connection_id == connection_id) & (
        remote_configs.c.remote_id == config.id
    )
    rows = tx.all(_CONFIGS.where(its).order_by(t.config_versions.c.version))
    known = [score_configs.from_row(row) for row in rows]
    name = _name(tx, t.score_configs, config.name, connection_id, known[0].id if known else "")
    if not known:
        config_id = names.create(tx, t.score_configs, name, connection_id, latest_version=0)
    else:
        config_id = known[0].id
        if name != known[0].name:
            names.rename(tx, t.score_configs, config_id, name)
    latest = known[-1].version if known else 0
    spec = config.spec
    if config.version is None and known and not prompt_of(spec):
        # A judge for such a config was written here, and the server knows nothing of it.
        spec = spec.model_copy(update={part: getattr(known[-1].spec, part) for part in _JUDGE})
    version = config.version or latest + (not known or known[-1].spec != spec)
    version_id = next((each.version_id for each in known if each.version == version), None)
    if version_id is None:
        version_id = new_id()
        row = {"id": version_id, "config_id": config_id, "version": version, "created_at": tx.now}
        tx.insert(t.config_versions, row | {"spec": json.dumps(spec.model_dump())})
    archived_at = ((known[0].archived_at if known else None) or tx.now) if config.archived else None
    change = {"latest_version": max(latest, version), "archived_at": archived_at}
    tx.run(t.score_configs.update().where(t.score_configs.c.id == config_id).values(change))
    there = {"remote_id": config.id, "name": config.name, "version": config.version}
    here = {"version_id": version_id, "connection_id": connection_id}
    tx.upsert(remote_configs, **here, **there, ref=json.dumps(config.ref))
    return score_configs.by_version_id(tx, [version_id])[version_id]


def configs(tx: Transaction, version_ids: Iterable[str]) -> dict[str, RemoteConfig]:
    """As their server knows them, by our version ids."""
    found = {}
    for row in tx.all(_CONFIGS.where(t.config_versions.c.id.in_(list(version_ids)))):
        ours = score_configs.from_row(row)
        found[ours.version_id] = RemoteConfig(
            *(row.remote_id, row.remote_name, ours.spec, row.remote_version),
            *(ours.archived_at is not None, json.loads(row.ref)),
        )
    return found


def store_datasets(tx: Transaction, connection_id: str, dataset_names: Iterable[str]) -> None:
    """Their names only, to choose from."""
    for name in dataset_names:
        holder = names.id_of(tx, t.datasets, name, connection_id)
        if holder is None and name == _name(tx, t.datasets, name, connection_id):
            names.create(tx, t.datasets, name, connection_id, format="eval", head_row=0)


def store_queue(tx: Transaction, connection_id: str, queue: RemoteQueue) -> str:
    """Gives its id here. It has one slot an item, since only this person works on the copy."""
    its = (remote_queues.c.connection_id == connection_id) & (remote_queues.c.remote_id == queue.id)
    known = tx.first(select(remote_queues).where(its))
    settings = {name: getattr(queue.settings, name) for name in QueueSettings.model_fields}
    view = {"settings": settings, "reviewers": queue.reviewers, "definition": queue.definition}
    columns: dict[str, Any] = settings | {"reviews_per_item": 1}
    columns |= {"created_at": queue.created_at} if queue.created_at else {}
    name = _name(tx, t.queues, columns.pop("name"), connection_id, known.queue_id if known else "")
    if known is None:
        empty = {"size": 0, "completed": 0, "skipped": 0}
        queue_id = names.create(tx, t.queues, name, connection_id, **columns, **empty)
        row = {"queue_id": queue_id, "connection_id": connection_id, "remote_id": queue.id}
        tx.insert(remote_queues, row | {"view": "", "memo": json.dumps(queue.memo)})
    else:
        queue_id = known.queue_id
        if json.loads(known.view)["settings"]["dataset"] == settings["dataset"]:
            del columns["dataset"]  # The reviewer may have chosen another.
        names.rename(tx, t.queues, queue_id, name)
        tx.run(t.queues.update().where(t.queues.c.id == queue_id).values(columns))
    queue_store.set_pins(tx, queue_id, [store_config(tx, connection_id, pin) for pin in queue.pins])
    ours = queue_store.get(tx, queue_id)
    if queue.archived != (ours.archived_at is not None):
        change = t.queues.update().values(archived_at=tx.now if queue.archived else None)
        tx.run(change.where(t.queues.c.id == queue_id))
    counts = queue.counts and json.dumps([*astuple(queue.counts), *_sent(tx, queue_id)])
    _update(tx, queue_id, view=json.dumps(view), counts=counts)
    return queue_id


def _sent(tx: Transaction, queue_id: str) -> tuple[int, int]:
    """How many of this copy's completions and skips are not on their way to the server."""
    on_their_way = select(outbox.c.id).where(
        outbox.c.queue_id == queue_id,
        outbox.c.state != "refused",
        ~select(receipts.c.id)
        .where(receipts.c.id == outbox.c.id, receipts.c.revision > 0)
        .exists(),
    )
    query = select(t.reviews.c.outcome, func.count()).where(t.reviews.c.id.in_(on_their_way))
    unsent = {row[0]: row[1] for row in tx.all(query.group_by(t.reviews.c.outcome))}
    here: Counts = queue_store.counts(tx, queue_id)
    return here.completed - unsent.get("completed", 0), here.skipped - unsent.get("skipped", 0)


def _update(tx: Transaction, queue_id: str, **columns: Any) -> None:
    tx.run(remote_queues.update().where(remote_queues.c.queue_id == queue_id).values(columns))


def archive_missing(tx: Transaction, connection_id: str, present: Sequence[str]) -> None:
    """A queue that has gone from its server keeps what was done in it."""
    gone = set(queue_ids(tx, connection_id)) - set(present)
    in_use = t.queues.c.id.in_(gone) & t.queues.c.archived_at.is_(None)
    tx.run(t.queues.update().where(in_use).values(archived_at=tx.now))


def queue_ids(tx: Transaction, connection_id: str) -> list[str]:
    query = select(remote_queues.c.queue_id).where(remote_queues.c.connection_id == connection_id)
    return list(tx.run(query.order_by(remote_queues.c.queue_id)).scalars())


@dataclass
class _Here:
    """Read only if a remote looks in it."""

    database: Database
    queue_id: str

    @cached_property
    def _ids(self) -> set[str]:
        query = select(remote_items.c.remote_id).where(remote_items.c.queue_id == self.queue_id)
        with self.database.read() as tx:
            return set(tx.run(query).scalars())

    def __contains__(self, remote_id: object) -> bool:
        return remote_id in self._ids


def queue(tx: Transaction, queue_id: str) -> RemoteQueue:
    """As its server last described it."""
    row = tx.first(select(remote_queues).where(remote_queues.c.queue_id == queue_id))
    if row is None:
        raise NotFound("This queue is not on a server.")
    ours, view = queue_store.get(tx, queue_id), json.loads(row.view)
    pinned = configs(tx, (pin.version_id for pin in ours.pins))
    return RemoteQueue(
        row.remote_id,
        QueueSettings.model_construct(**view["settings"]),
        tuple(pinned[pin.version_id] for pin in ours.pins),
        Counts(*json.loads(row.counts)[:4]) if row.counts else None,
        ours.archived_at is not None,
        tuple(view["reviewers"]),
        view["definition"],
        json.loads(row.memo),
    )


def queue_for_remote(database: Database, queue_id: str) -> RemoteQueue:
    with database.read() as tx:
        return replace(queue(tx, queue_id), here=_Here(database, queue_id))


def save_memo(tx: Transaction, queue_id: str, memo: dict[str, Any]) -> None:
    _update(tx, queue_id, memo=json.dumps(memo))


def request(tx: Transaction, queue_id: str) -> dict[str, Any] | None:
    text = tx.scalar(select(remote_queues.c.request).where(remote_queues.c.queue_id == queue_id))
    return json.loads(text) if text else None


def save_request(tx: Transaction, queue_id: str, asked: dict[str, Any] | None) -> None:
    _update(tx, queue_id, request=asked and json.dumps(asked))
