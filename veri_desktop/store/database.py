"""Connections and transactions."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Engine,
    Executable,
    Table,
    Text,
    bindparam,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from veri_desktop.domain.errors import Conflict, Invalid, StorageError
from veri_desktop.domain.wording import printable
from veri_desktop.store.prepared import AnyRow as AnyRow
from veri_desktop.store.prepared import Plan, Prepared, Values

Clock = Callable[[], datetime]
Statement = Executable | Prepared

_WAIT_FOR_WRITER_SECONDS = 10
_SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space, then try again.",
    sqlite3.SQLITE_IOERR: "The disk could not be written or read. It may be full or unplugged.",
    sqlite3.SQLITE_BUSY: "Another program is keeping the workspace busy. Try again in a moment.",
    sqlite3.SQLITE_READONLY: "The workspace is read-only.",
    sqlite3.SQLITE_CANTOPEN: "The workspace file could not be opened.",
    sqlite3.SQLITE_CORRUPT: "The workspace file is damaged.",
    sqlite3.SQLITE_NOTADB: "The workspace file is damaged, or is not a workspace.",
}
_LOST_A_RACE = "Someone else changed this at the same moment. Try again."
_DEADLOCK = "40P01"  # PostgreSQL rolled this transaction back so that another could go on.
_LOCK_KEY = func.hashtextextended(bindparam("name", type_=Text), 0)
_LOCK = Prepared(select(func.pg_advisory_xact_lock(_LOCK_KEY)))
_SHARE_LOCK = Prepared(select(func.pg_advisory_xact_lock_shared(_LOCK_KEY)))


def utc_now() -> datetime:
    return datetime.now(UTC)


def in_lots[T](values: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    """A statement takes only so many values."""
    return (values[start : start + size] for start in range(0, len(values), size))


class Transaction:
    """What every store operation runs in. Callers can put several operations in one."""

    def __init__(self, connection: Connection, now: datetime) -> None:
        self.connection = connection
        self.now = now
        self.is_sqlite = connection.dialect.name == "sqlite"
        self._driver: Any = connection.connection.dbapi_connection

    def run(self, statement: Executable, /, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, values)

    def all(self, statement: Statement, /, **values: Any) -> Sequence[AnyRow]:
        if plan := self._plan(statement, values):
            return plan.run(self._driver.cursor(), values)
        return self.connection.execute(_plain(statement), values).all()

    def first(self, statement: Statement, /, **values: Any) -> AnyRow | None:
        """A prepared statement is read to its end, so give one a limit if it needs it."""
        if plan := self._plan(statement, values):
            return next(iter(plan.run(self._driver.cursor(), values)), None)
        return self.connection.execute(_plain(statement), values).first()

    def scalar(self, statement: Statement, /, **values: Any) -> Any:
        row = self.first(statement, **values)
        return None if row is None else row[0]

    def change(self, statement: Statement, /, **values: Any) -> None:
        self.run_for_each(statement, [values])

    def run_for_each(self, statement: Statement, rows: Sequence[Values]) -> None:
        if rows and (plan := self._plan(statement, rows[0])):
            plan.run_for_each(self._driver.cursor(), rows)
        elif rows:
            self.connection.execute(_plain(statement), rows)

    def _plan(self, statement: Statement, values: Values) -> Plan | None:
        if isinstance(statement, Prepared):
            return statement.plan(self.connection.dialect, values)
        return None

    def insert(self, table: Table, *rows: Values) -> None:
        self.run_for_each(_insert(table), rows)

    def insert_new(self, table: Table, row: Values) -> bool:
        """False if a unique key is taken, even by a transaction that is racing this one."""
        return self.first(_insert_new(self.connection.dialect.name, table), **row) is not None

    def upsert(self, table: Table, **row: Any) -> None:
        self.upsert_all(table, [row])

    def upsert_all(self, table: Table, rows: Sequence[Values]) -> None:
        self.run_for_each(_upsert(self.connection.dialect.name, table), rows)

    def lock(self, name: str, *, shared: bool = False) -> None:
        """Makes others who lock this name wait. For what has no row to lock, or none yet."""
        if not self.is_sqlite:  # There, writers always take turns.
            self.change(_SHARE_LOCK if shared else _LOCK, name=printable(name))


def _plain(statement: Statement) -> Executable:
    return statement.statement if isinstance(statement, Prepared) else statement


@cache
def _insert(table: Table) -> Prepared:
    return Prepared(table.insert())


def _dialect_insert(dialect: str, table: Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _insert_new(dialect: str, table: Table) -> Prepared:
    insert = _dialect_insert(dialect, table)
    return Prepared(insert.on_conflict_do_nothing().returning(*table.primary_key))


@cache
def _upsert(dialect: str, table: Table) -> Prepared:
    insert = _dialect_insert(dialect, table)
    others = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
    key = list(table.primary_key)
    return Prepared(insert.on_conflict_do_update(index_elements=key, set_=others))


class Database:
    """An open workspace. `workspace.open_workspace` makes one with its schema ready."""

    def __init__(self, location: Path | str, clock: Clock = utc_now) -> None:
        self.location = location  # A SQLite file, or a PostgreSQL URL.
        self.clock = clock
        self.is_sqlite = isinstance(location, Path)
        self.engine = _sqlite(location) if isinstance(location, Path) else _postgresql(location)
        self._reader = self.engine
        if not self.is_sqlite:
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Sees the workspace as it stood at its first statement."""
        with self._transaction(self._reader, "BEGIN") as tx:
            yield tx

    @contextmanager
    def write(self, *, alone: bool = False) -> Iterator[Transaction]:
        """Commits on leaving, and returns only once the commit is on disk.

        Be `alone` to change a setting or a right, which other writes read without locking it.
        """
        # Taking the write lock first means a transaction never fails halfway for want of it.
        with self._transaction(self.engine, "BEGIN IMMEDIATE") as tx:
            tx.lock("workspace", shared=not alone)
            yield tx

    @contextmanager
    def _transaction(self, engine: Engine, sqlite_begin: str) -> Iterator[Transaction]:
        with storage_errors(), engine.begin() as connection:
            if self.is_sqlite:
                connection.connection.cursor().execute(sqlite_begin)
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
    except (IntegrityError, sqlite3.IntegrityError) as error:
        raise Conflict(_LOST_A_RACE) from error
    except ProgrammingError, sqlite3.ProgrammingError:
        raise
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        if getattr(cause, "sqlstate", None) == _DEADLOCK:
            raise Conflict(_LOST_A_RACE) from error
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
        engine = create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            paramstyle="format",  # A `Plan` gives its values by position.
        )
    except ArgumentError, ValueError:
        raise Invalid("A database address looks like postgresql://user@host/name.") from None
    except ImportError:
        raise Invalid("PostgreSQL needs the `server` extra of Veri Desktop.") from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # Compiling a statistic's subqueries, which seldom run, takes longer than the query.
        connection.execute("SET jit = off")
        connection.commit()

    return engine
