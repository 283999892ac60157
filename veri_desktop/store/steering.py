"""Steers SQLite to the right index. With no statistics, it takes each one to be narrow."""

from typing import Any

from sqlalchemy import ColumnElement, String, func, literal_column, text

from veri_desktop.store import tables
from veri_desktop.store.database import Transaction

# A wide index is partial, on a condition that always holds. Only a query that repeats the
# condition can use it, so no look-up of one row strays into it.
BY_KIND = text(f"targets.{tables.EVERY_TARGET}")
BY_ANSWER = text(f"scores.{tables.EVERY_SCORE}")
FROM_SERVERS = text(f"targets.connection_id <> '{tables.LOCAL}'")  # As its index spells it.

ROWID: ColumnElement[int] = literal_column("targets.rowid")
SCORE_ROWID: ColumnElement[int] = literal_column("scores.rowid")
WHEN = func.coalesce(tables.targets.c.occurred_at, tables.targets.c.created_at)


def unindexed(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """The same value, in a form that no index serves."""
    if isinstance(getattr(column.type, "impl_instance", column.type), String):
        return column.concat(literal_column("''"))
    return column + literal_column("0")


def arrival(tx: Transaction) -> ColumnElement[Any]:
    """Orders targets as they were added. Every SQLite index ends in this order."""
    return ROWID if tx.is_sqlite else tables.targets.c.id
