import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support.build import finish, make_queue
from veri_desktop.domain.errors import Cancelled, Invalid, StorageError
from veri_desktop.store import migrations, queues, tables, workspace
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import SCHEMA_VERSION, open_workspace

NEXT_MIGRATION = f"""
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{SCHEMA_VERSION}"

def upgrade():
    with op.batch_alter_table("queues", recreate="always") as queues:
        queues.add_column(sa.Column("colour", sa.Text))
"""


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


@pytest.fixture
def saved(home):
    """A closed workspace with one review in it."""
    database = open_workspace()
    finish(database, make_queue(database), 1)
    database.close()
    return home / workspace.FILE_NAME


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    def install(script):
        folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
        (folder / "versions" / "next.py").write_text(script)
        monkeypatch.setattr(migrations, "FOLDER", folder)
        monkeypatch.setattr(workspace, "SCHEMA_VERSION", "next")

    return install


def test_the_migrations_make_the_schema_that_the_tables_describe(location, home):
    home.mkdir()
    database = Database(location)
    with migrations.transaction(database) as tx:
        migrations.upgrade(tx)
        assert compare_metadata(MigrationContext.configure(tx.connection), tables.metadata) == []
    database.close()
    assert ScriptDirectory.from_config(migrations.config()).get_heads() == [SCHEMA_VERSION]


def test_the_workspace_is_private_and_durable(workspace, home):
    make_queue(workspace)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.iterdir())}
    assert modes.pop("home") == 0o700
    assert (len(modes), set(modes.values())) == (3, {0o600})
    with workspace.read() as tx:
        pragma = tx.connection.exec_driver_sql
        assert (pragma("PRAGMA journal_mode").scalar(), pragma("PRAGMA synchronous").scalar()) == (
            "wal",
            2,
        )


def test_several_programs_can_create_it_at_once(location):
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(open_workspace, [location] * 4))
    queue = make_queue(opened[0])
    for database in opened:
        with database.read() as tx:
            assert queues.counts(tx, queue.id).pending == 3
        database.close()


def test_a_migration_follows_a_private_backup_and_keeps_every_row(saved, next_release):
    next_release(NEXT_MIGRATION)
    open_workspace().close()
    (backup,) = (saved.parent / "backups").glob("*.sqlite3")
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    for path, version in ((backup, SCHEMA_VERSION), (saved, "next")):
        assert query(path, "SELECT * FROM alembic_version") == [(version,)]
        assert query(path, "SELECT count(*) FROM pins UNION ALL SELECT count(*) FROM scores") == [
            (3,),
            (3,),
        ]


def test_a_failed_migration_changes_nothing(saved, next_release):
    next_release(NEXT_MIGRATION + "    op.execute('SELECT * FROM missing')\n")
    before = query(saved, "SELECT * FROM sqlite_master")
    with pytest.raises(StorageError):
        open_workspace()
    assert query(saved, "SELECT * FROM sqlite_master") == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer Veri Desktop"),
        ("DROP TABLE alembic_version", "not a Veri Desktop workspace"),
        (None, "damaged"),
    ],
)
def test_a_file_we_cannot_use_is_refused_untouched(saved, change, cause):
    if change:
        query(saved, change)
    else:
        saved.write_bytes(b"not a database" * 100)
    before = saved.read_bytes()
    with pytest.raises(StorageError, match=cause):
        open_workspace()
    assert saved.read_bytes() == before


def test_an_address_of_another_kind_is_refused():
    with pytest.raises(Invalid, match="postgresql://"):
        open_workspace("mysql://127.0.0.1/x")


def test_a_backup_is_of_one_moment_while_others_write(saved, monkeypatch):
    monkeypatch.setattr(workspace, "_PAGES_PER_REPORT", 20)
    reports = []

    def write_meanwhile(progress):
        reports.append(progress[0])
        query(saved, f"INSERT INTO reviewers VALUES ('{len(reports)}', 'late')")

    copy = workspace.back_up(saved, "by-hand", write_meanwhile)
    assert (reports, reports[-1]) == (sorted(set(reports)), 1)
    assert len(reports) > 1
    assert query(copy, "SELECT name FROM reviewers") == [("ana",)]


def test_a_cancelled_backup_leaves_no_file(saved):
    def cancel(_progress):
        raise Cancelled("Stopped.")

    with pytest.raises(Cancelled):
        workspace.back_up(saved, "by-hand", cancel)
    assert list((saved.parent / "backups").iterdir()) == []
