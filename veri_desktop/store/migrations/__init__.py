"""Alembic migrations. A new workspace is made from `tables` directly; a test keeps both equal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from veri_desktop.store.database import Database, Transaction, storage_errors

FOLDER = Path(__file__).parent


def config(tx: Transaction | None = None) -> Config:
    settings = Config(attributes={"connection": tx and tx.connection})
    settings.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    return settings


def knows(version: str) -> bool:
    scripts = ScriptDirectory.from_config(config()).walk_revisions()
    return any(script.revision == version for script in scripts)


@contextmanager
def transaction(database: Database) -> Iterator[Transaction]:
    """SQLite alters a table by rebuilding it, which with foreign keys on would cascade deletes."""
    with storage_errors(), database.engine.connect() as connection:
        connection.detach()
        if database.is_sqlite:
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield Transaction(connection, database.clock())
        connection.commit()


def upgrade(tx: Transaction) -> None:
    command.upgrade(config(tx), "head")
