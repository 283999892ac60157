"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Invalid, StorageError
from veri_desktop.store.database import Database


@contextmanager
def replacing(path: Path, database: Database) -> Iterator[IO[bytes]]:
    """What was at `path` stays until the new file is complete and on disk."""
    try:
        real = path.resolve()
        _check(real, database)
        partial = real.with_name(f".{new_id()}.partial")
        try:
            with partial.open("xb", buffering=1 << 20) as file:
                if real.exists():
                    partial.chmod(real.stat().st_mode & 0o777)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(real)
        finally:
            with suppress(OSError):
                partial.unlink()
    except OSError as error:
        raise StorageError(f"{path} could not be written: {error.strerror}.") from error


def _check(path: Path, database: Database) -> None:
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is not a file. Name a file to write.")
    refuse_workspace(path, database)


def refuse_workspace(path: Path, database: Database) -> None:
    """Even reading one of its files, other than through SQLite, would drop SQLite's locks."""
    if isinstance(database.location, Path) and path.exists():
        own = database.location.resolve()
        companions = (f for f in own.parent.iterdir() if f.name.startswith(own.name))
        if any(file.exists() and path.samefile(file) for file in companions):
            raise Invalid(f"{path} is the workspace itself. Choose another file.")
