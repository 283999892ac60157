"""Finds and names the things that people refer to by name: queues, score configs, datasets."""

from functools import cache
from typing import Any

from sqlalchemy import Table, bindparam, select

from veri_desktop.domain.base import Named, new_id
from veri_desktop.domain.errors import Conflict, Invalid, NotFound
from veri_desktop.domain.wording import shortened
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import connections


@cache
def _called(table: Table) -> Prepared:
    return Prepared(
        select(table, connections.c.name.label("connection_name"))
        .join(connections, connections.c.id == table.c.connection_id)
        .where((table.c.id == bindparam("id")) | (table.c.name_key == bindparam("key")))
    )


def find(tx: Transaction, table: Table, reference: str, connection_id: str | None = None) -> AnyRow:
    """`reference` is an id, NAME or CONNECTION/NAME; `connection_id` narrows the search."""
    qualifier, _, name = reference.strip().rpartition("/")
    rows = [
        row
        for row in tx.all(_called(table), id=reference, key=name.casefold())
        if qualifier in ("", row.connection_name) and connection_id in (None, row.connection_id)
    ]
    if not rows:
        raise NotFound(f"There is no {_noun(table)} called “{shortened(reference, 120)}”.")
    if len(rows) > 1:
        choices = " or ".join(f"{row.connection_name}/{row.name}" for row in rows)
        raise Invalid(f"More than one {_noun(table)} is called “{name}”. Say {choices}.")
    return rows[0]


def create(tx: Transaction, table: Table, name: str, connection_id: str, **columns: Any) -> str:
    name = Named.checked(name=name).name
    row = {"id": new_id(), "connection_id": connection_id, "created_at": tx.now, **columns}
    if not tx.insert_new(table, {**row, "name": name, "name_key": name.casefold()}):
        raise _taken(table, name)
    return str(row["id"])


def rename(tx: Transaction, table: Table, row_id: str, name: str) -> None:
    name = Named.checked(name=name).name
    holder = id_of(tx, table, name, find(tx, table, row_id).connection_id)
    if holder not in (None, row_id):
        raise _taken(table, name)
    tx.run(table.update().where(table.c.id == row_id).values(name=name, name_key=name.casefold()))


def id_of(tx: Transaction, table: Table, name: str, connection_id: str) -> str | None:
    same = (table.c.name_key == name.strip().casefold()) & (table.c.connection_id == connection_id)
    found: str | None = tx.scalar(select(table.c.id).where(same))
    return found


def unused(tx: Transaction, table: Table, name: str, connection_id: str) -> str:
    """`name`, or the first of `name-2`, `name-3`… that is free."""
    candidate, number = name, 1
    while id_of(tx, table, candidate, connection_id):
        number += 1
        candidate = f"{name}-{number}"
    return candidate


def _noun(table: Table) -> str:
    return table.name.removesuffix("s").replace("_", " ")


def _taken(table: Table, name: str) -> Conflict:
    return Conflict(f"There is already a {_noun(table)} called “{name}”.", "name_taken")
