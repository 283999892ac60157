"""Which versions have been released: those that have a heading in CHANGELOG.md."""

import gzip
import re
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"


def released_versions(changelog=ROOT / "CHANGELOG.md"):
    return re.findall(r"^## \[?v?(\d+\.\d+[\w.]*)", changelog.read_text(encoding="utf-8"), re.M)


def unpack_workspace(version, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.decompress((FIXTURES / version / "workspace.sqlite3.gz").read_bytes()))
    return path


def schema_of(version):
    with tempfile.TemporaryDirectory() as folder:
        path = unpack_workspace(version, Path(folder, "workspace.sqlite3"))
        with closing(sqlite3.connect(path)) as file:
            return file.execute("SELECT version_num FROM alembic_version").fetchone()[0]
