"""Connections and transactions."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Dialect,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from veri_desktop.domain.errors import Conflict, Invalid, StorageError

Clock = Callable[[], datetime]
AnyRow = Row[*tuple[Any, ...]]

_WAIT_FOR_WRITER_SECONDS = 10
_MANY_ROWS = 8
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space, then try again.",
    sqlite3.SQLITE_IOERR: "The disk could not be written or read. It may be full or unplugged.",
    sqlite3.SQLITE_BUSY: "Another program is keeping the workspace busy. Try again in a moment.",
    sqlite3.SQLITE_READONLY: "The workspace is read-only.",
    sqlite3.SQLITE_CANTOPEN: "The workspace file could not be opened.",
    sqlite3.SQLITE_CORRUPT: "The workspace file is damaged.",
    sqlite3.SQLITE_NOTADB: "The workspace file is damaged, or is not a workspace.",
}


def utc_now() -> datetime:
    return datetime.now(UTC)


class Transaction:
    """What every store operation runs in. Callers can put several operations in one."""

    def __init__(self, connection: Connection, now: datetime) -> None:
        self.connection = connection
        self.now = now

    def run(self, statement: Executable, /, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, values)

    def all(self, statement: Executable, /, **values: Any) -> Sequence[AnyRow]:
        return self.run(statement, **values).all()

    def first(self, statement: Executable, /, **values: Any) -> AnyRow | None:
        return self.run(statement, **values).first()

    def scalar(self, statement: Executable, /, **values: Any) -> Any:
        return self.run(statement, **values).scalar()

    def insert(self, table: Table, *rows: Mapping[str, Any]) -> None:
        if len(rows) >= _MANY_ROWS and self.connection.dialect.name == "sqlite":
            self._insert_by_column(table, rows)
        elif rows:
            self.connection.execute(_insert(table), rows)

    def _insert_by_column(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        """SQLAlchemy takes longer to bind a row than SQLite takes to store it."""
        statement, converters = _positional_insert(self.connection.dialect, table, tuple(rows[0]))
        columns = []
        for name, convert in converters.items():
            values = [row[name] for row in rows]
            # Many columns are the same in every row.
            if convert and values.count(values[0]) == len(values):
                values = [convert(values[0])] * len(values)
            elif convert:
                values = list(map(convert, values))
            columns.append(values)
        self.connection.exec_driver_sql(statement, list(zip(*columns, strict=True)))

    def insert_new(self, table: Table, row: Mapping[str, Any]) -> bool:
        """False if a unique key is taken, even by a transaction that is racing this one."""
        statement = _insert_new(self.connection.dialect.name, table)
        return self.connection.execute(statement, row).first() is not None

    def upsert(self, table: Table, **row: Any) -> None:
        self.upsert_all(table, [row])

    def upsert_all(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
        self.run_for_each(_upsert(self.connection.dialect.name, table), rows)

    def run_for_each(self, statement: Executable, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)


# Building a statement costs more than running it, so these and the review loop's are built once.
@cache
def _insert(table: Table) -> Executable:
    return table.insert()


@lru_cache(maxsize=64)
def _positional_insert(
    dialect: Dialect, table: Table, names: tuple[str, ...]
) -> tuple[str, dict[str, Callable[[Any], Any] | None]]:
    compiled = table.insert().compile(dialect=dialect, column_keys=list(names))
    types = {name: table.c[name].type.dialect_impl(dialect) for name in compiled.params}
    return str(compiled), {name: kind.bind_processor(dialect) for name, kind in types.items()}


def _dialect_insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _insert_new(dialect: str, table: Table) -> Any:
    return _dialect_insert(dialect, table).on_conflict_do_nothing().returning(*table.primary_key)


@cache
def _upsert(dialect: str, table: Table) -> Any:
    insert = _dialect_insert(dialect, table)
    others = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)


class Database:
    """An open workspace. `workspace.open_workspace` makes one with its schema ready."""

    def __init__(self, location: Path | str, clock: Clock = utc_now) -> None:
        self.location = location  # A SQLite file, or a PostgreSQL URL.
        self.clock = clock
        self.is_sqlite = isinstance(location, Path)
        self.engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self._transaction("BEGIN") as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits on leaving, and returns only once the commit is on disk."""
        # Taking the write lock first means a transaction never fails halfway for want of it.
        with self._transaction("BEGIN IMMEDIATE") as tx:
            yield tx

    @contextmanager
    def _transaction(self, sqlite_begin: str) -> Iterator[Transaction]:
        with storage_errors(), self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(sqlite_begin)
            yield Transaction(connection, self.clock())

    def change_mark(self) -> int:
        """Differs from the last mark once another connection has written to a SQLite file."""
        with self.read() as tx:
            return int(tx.connection.exec_driver_sql("PRAGMA data_version").scalar_one())

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turns a driver's failure into a message that names the cause and holds no content."""
    try:
        yield
    except IntegrityError as error:
        raise Conflict("Someone else changed this at the same moment. Try again.") from error
    except ProgrammingError:
        raise
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        primary_code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
        first_line = str(cause).strip().partition("\n")[0]
        message = _SQLITE_CAUSES.get(primary_code, f"The database failed: {first_line}")
        raise StorageError(message) from error


def _sqlite(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _WAIT_FOR_WRITER_SECONDS, "isolation_level": None},
        hide_parameters=True,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        # A plain fsync on macOS stops at the drive's cache; fullfsync does not.
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA foreign_keys=ON;"
            "PRAGMA journal_size_limit=33554432; PRAGMA wal_autocheckpoint=4000"
        )

    return engine


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address).set(drivername="postgresql+psycopg")
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, pool_size=10)
    except (ArgumentError, ValueError):
        raise Invalid("A database address looks like postgresql://user@host/name.") from None
    except ImportError:
        raise Invalid("PostgreSQL needs the `server` extra of Veri Desktop.") from None
