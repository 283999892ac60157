"""Opens a workspace: creates it, migrates it after a backup, or refuses it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import Column, MetaData, String, Table, inspect, select

from veri_desktop.domain.errors import Invalid, StorageError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.store import (  # noqa: F401 (metadata)
    calibration_tables,
    server_tables,
    sync_tables,
    tables,
)
from veri_desktop.store.database import Clock, Database, Transaction, storage_errors, utc_now

SCHEMA_VERSION = "0001"
FILE_NAME = "workspace.sqlite3"

_PAGES_PER_REPORT = 2000
_version_table = Table(
    "alembic_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def data_folder() -> Path:
    chosen = os.environ.get("VERI_DESKTOP_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return user_data_path("veri-desktop", appauthor=False)


def open_workspace(location: Path | str | None = None, clock: Clock = utc_now) -> Database:
    """`location` is a SQLite file or a PostgreSQL URL; the default is in the data folder."""
    location = _resolve(location)
    database = Database(location, clock)
    try:
        if isinstance(location, Path):
            _create_privately(location)
            version = _version_of_file(location)
        else:
            with database.read() as tx:
                version = _version(tx)
        if version != SCHEMA_VERSION:
            _bring_up_to_date(database, version)
    except BaseException:
        database.close()
        raise
    return database


def back_up(path: Path, label: str, report: Report = silently) -> Path:
    """Copies a SQLite workspace, whole even while it is in use, into `backups` beside it."""

    def progress(_status: int, left: int, pages: int) -> None:
        report(Progress(1 - left / max(pages, 1), "Backing up"))

    copy = path.parent / "backups" / f"{path.stem}-{utc_now():%Y%m%d-%H%M%S}-{label}.sqlite3"
    partial = copy.with_suffix(".partial")  # One that is cut short must not look like a backup.
    _create_privately(partial)
    try:
        with storage_errors(), _read_only(path) as source, closing(sqlite3.connect(partial)) as to:
            # Outside a transaction, each of someone else's writes would start the copy again.
            source.executescript("BEGIN; SELECT count(*) FROM sqlite_master")
            source.backup(to, pages=_PAGES_PER_REPORT, progress=progress)
    except BaseException:
        partial.unlink()
        raise
    return partial.replace(copy)


def _resolve(location: Path | str | None) -> Path | str:
    if location is None:
        return data_folder() / FILE_NAME
    if isinstance(location, str) and "://" in location:
        if location.startswith(("postgresql", "postgres:")):
            return location
        if not location.startswith("sqlite:///"):
            raise Invalid("A database is a SQLite file or a postgresql:// address.")
        location = location.removeprefix("sqlite:///")
    return Path(location).expanduser().absolute()


def _create_privately(path: Path) -> None:
    """SQLite gives its companion files the permissions of the main one."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"{path} could not be created: {error.strerror}.") from error


def _read_only(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=10))


def _version_of_file(path: Path) -> str | None:
    """Looks without writing, so that a file we go on to refuse stays as it was."""
    with storage_errors(), _read_only(path) as connection:
        names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not names:
            return None
        if _version_table.name not in names:
            raise StorageError(f"{path} is not a Veri Desktop workspace.")
        return str(connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])


def _version(tx: Transaction) -> str | None:
    if not inspect(tx.connection).has_table(_version_table.name):
        return None
    return str(tx.scalar(select(_version_table.c.version_num)))


def _bring_up_to_date(database: Database, version: str | None) -> None:
    if version is None:
        _create(database)
        return
    # Alembic takes longer to import than the window takes to open.
    from veri_desktop.store import migrations

    if not migrations.knows(version):
        raise StorageError(
            "This workspace was saved by a newer Veri Desktop. Install the latest version to "
            "open it. Nothing in it has been changed."
        )
    if isinstance(database.location, Path):
        back_up(database.location, f"before-{SCHEMA_VERSION}")
    with migrations.transaction(database) as tx:
        tx.lock("schema")
        migrations.upgrade(tx)


def _create(database: Database) -> None:
    if database.is_sqlite:
        with storage_errors(), database.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    with database.write() as tx:
        tx.lock("schema")
        if _version(tx) is None:
            if not database.is_sqlite:
                tables.add_postgresql_options()
            tables.metadata.create_all(tx.connection, checkfirst=False)
            _version_table.create(tx.connection)
            tx.insert(_version_table, {"version_num": SCHEMA_VERSION})
            tx.insert(tables.connections, {"id": tables.LOCAL, "name": tables.LOCAL})
