"""Removes a connection, and erases what came from it."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from veri_desktop.domain.remote import Connection
from veri_desktop.store.cached_datasets import copied_from
from veri_desktop.store.connections import unused_name
from veri_desktop.store.database import Database, Transaction, storage_errors
from veri_desktop.store.sync_tables import outbox, receipts, remote_items, servers
from veri_desktop.store.tables import (
    comments,
    connections,
    contents,
    dataset_rows,
    datasets,
    drafts,
    items,
    queues,
    revisions,
    score_configs,
    scores,
    snapshots,
    targets,
)


def remove(tx: Transaction, connection: Connection, *, erase: bool) -> None:
    """Drops its outbox too. Its queues are archived or, with their content, erased."""
    its_queues = select(queues.c.id).where(queues.c.connection_id == connection.id)
    its_entries = select(outbox.c.id).where(outbox.c.connection_id == connection.id)
    tx.run(receipts.delete().where(receipts.c.id.in_(its_entries)))
    tx.run(remote_items.delete().where(remote_items.c.queue_id.in_(its_queues)))
    tx.run(servers.delete().where(servers.c.id == connection.id))
    name = unused_name(tx, f"{connection.name}-removed")
    tx.run(connections.update().where(connections.c.id == connection.id).values(name=name))
    for table in (queues, score_configs):
        its = (table.c.connection_id == connection.id) & table.c.archived_at.is_(None)
        tx.run(table.update().where(its).values(archived_at=tx.now))
    if erase:
        _erase(tx, connection.id)


def _erase(tx: Transaction, connection_id: str) -> None:
    """All that was said about its targets goes. Scores' values stay, as counts of work done."""
    its_targets = select(targets.c.id).where(targets.c.connection_id == connection_id)
    its_queues = select(queues.c.id).where(queues.c.connection_id == connection_id)
    its_items = select(items.c.id).where(items.c.queue_id.in_(its_queues))
    its_datasets = select(datasets.c.id).where(datasets.c.connection_id == connection_id)
    for table in (contents, comments):
        tx.run(table.delete().where(table.c.target_id.in_(its_targets)))
    tx.run(drafts.delete().where(drafts.c.item_id.in_(its_items)))
    for table in (dataset_rows, snapshots):
        tx.run(table.delete().where(table.c.dataset_id.in_(its_datasets)))
    tx.run(dataset_rows.delete().where(copied_from(connection_id)))
    tx.run(datasets.delete().where(datasets.c.connection_id == connection_id))
    tx.run(scores.update().where(scores.c.target_id.in_(its_targets)).values(reasoning=None))
    blank = revisions.update().values(note=None, correction=None, dataset=None)
    tx.run(blank.where(revisions.c.queue_id.in_(its_queues)))
    unlisted = targets.update().values(preview="", name=None, metadata=None)
    tx.run(unlisted.where(targets.c.connection_id == connection_id))
    for table in (queues, score_configs):  # No name can contain a slash, so these are free again.
        freed = table.update().values(name_key="/" + table.c.id)
        tx.run(freed.where(table.c.connection_id == connection_id))
    tx.run(queues.update().where(queues.c.connection_id == connection_id).values(deleted_at=tx.now))


def scrub(database: Database) -> None:
    """Erased text lingers in free pages, the log and the word index, which is rebuilt on need."""
    with storage_errors(), database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    workspace = Path(database.location)
    for index in workspace.parent.glob(f"{workspace.name}.search*"):
        with suppress(OSError):
            index.unlink()
