"""The servers that this workspace is connected to."""

import json
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, select

from veri_desktop.domain.base import Named, new_id
from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.remote import Account, Connection, QueueField
from veri_desktop.domain.wording import shortened
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.sync_tables import servers
from veri_desktop.store.tables import LOCAL, connections

_ALL = select(servers, connections.c.name).join_from(servers, connections).order_by(servers.c.id)
_BY_ID = Prepared(_ALL.where(servers.c.id == bindparam("connection")))


@lru_cache(maxsize=32)
def _account(text: str) -> Account:
    said = json.loads(text)
    fields = tuple(QueueField(**field) for field in said["queue_fields"])
    abilities = frozenset(said["abilities"])
    return Account(said["id"], said["name"], abilities, fields, tuple(said["people"]))


def _from_row(row: AnyRow) -> Connection:
    known = (row.id, row.name, row.kind, row.url, row.key_place, _account(row.account))
    return Connection(*known, row.state, row.problem, row.synced_at)


def listing(tx: Transaction) -> list[Connection]:
    return [_from_row(row) for row in tx.all(_ALL)]


def of(tx: Transaction, connection_id: str) -> Connection | None:
    """None for the local connection, and for one that has been removed."""
    row = None if connection_id == LOCAL else tx.first(_BY_ID, connection=connection_id)
    return _from_row(row) if row else None


def find(tx: Transaction, reference: str) -> Connection:
    for connection in listing(tx):
        if reference.strip().casefold() in (connection.id, connection.name.casefold()):
            return connection
    raise NotFound(f"There is no connection called “{shortened(reference, 120)}”.")


def _names(tx: Transaction) -> set[str]:
    return {name.casefold() for name in tx.run(select(connections.c.name)).scalars()}


def unused_name(tx: Transaction, name: str) -> str:
    taken, candidate, number = _names(tx), name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def create(tx: Transaction, name: str, kind: str, url: str, account: Account) -> Connection:
    name, connection_id = Named.checked(name=name).name, new_id()
    if name.casefold() in _names(tx):
        raise Conflict(f"There is already a connection called “{name}”.", "name_taken")
    tx.insert(connections, {"id": connection_id, "name": name})
    row = {"id": connection_id, "kind": kind, "url": url, "key_place": "run", "state": "online"}
    tx.insert(servers, row | {"account": _text(account), "problem": ""})
    return find(tx, connection_id)


def _text(account: Account) -> str:
    return json.dumps(asdict(account) | {"abilities": sorted(account.abilities)})


def update(tx: Transaction, connection_id: str, **columns: Any) -> None:
    if "account" in columns:
        columns["account"] = _text(columns["account"])
    tx.run(servers.update().where(servers.c.id == connection_id).values(columns))


def quiet_until(tx: Transaction, connection_id: str) -> datetime | None:
    until: datetime | None = tx.scalar(
        select(servers.c.quiet_until).where(servers.c.id == connection_id)
    )
    return until
