"""Writes the migration that takes the previous schema to the one in `store/tables`.

    uv run python scripts/make_migration.py "What changed"

It is numbered SCHEMA_VERSION and replaces a migration of that number, unless that has been
released. Afterwards, write this version's fixtures again with `python -m scripts.make_fixtures`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from alembic import command

from scripts.releases import released_versions, schema_of
from veri_desktop.store import migrations
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import SCHEMA_VERSION

if SCHEMA_VERSION in map(schema_of, released_versions()):
    sys.exit(f"Schema {SCHEMA_VERSION} has been released. Raise SCHEMA_VERSION first.")

versions = migrations.FOLDER / "versions"
for unreleased in versions.glob(f"{SCHEMA_VERSION}_*.py"):
    unreleased.unlink()

with tempfile.TemporaryDirectory() as folder:
    database = Database(Path(folder, "scratch.sqlite3"))
    with migrations.transaction(database) as tx:
        migrations.upgrade(tx)
        message = sys.argv[1] if len(sys.argv) > 1 else "First schema"
        command.revision(migrations.config(tx), message, autogenerate=True, rev_id=SCHEMA_VERSION)
    database.close()

(written,) = versions.glob(f"{SCHEMA_VERSION}_*.py")
lines = written.read_text(encoding="utf-8").splitlines(keepends=True)
written.write_text("".join(line for line in lines if "# ###" not in line), encoding="utf-8")
subprocess.run([sys.executable, "-m", "ruff", "format", written], check=True)
