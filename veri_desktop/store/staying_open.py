"""Keeps other processes aware that this one has the workspace open, whatever else it reads.

A process loses its POSIX locks on a file when it closes any handle to that file, as a file dialog
does after looking into each file of a folder. The next process to open the workspace would then
think itself alone, and reset or delete the write-ahead log that is in use here.
"""

import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from veri_desktop.store.database import Database

# The bytes on which each open SQLite connection keeps a read lock: suffix, start and length.
_PRESENCE = (("", 0x4000_0002, 510), ("-shm", 128, 1))


@contextmanager
def staying_open(database: Database) -> Iterator[None]:
    """Closes the database on leaving."""
    with ExitStack() as files, ExitStack() as stack:
        stack.callback(database.close)
        # Elsewhere, locks belong to their handle or file dialogs run in another process.
        if sys.platform == "linux" and isinstance(database.location, Path):
            import fcntl

            database.change_mark()  # Connects, so that both files exist.
            for suffix, start, length in _PRESENCE:
                with suppress(OSError):  # SQLite's own locks still stand.
                    file = files.enter_context(
                        Path(f"{database.location.resolve()}{suffix}").open("rb")
                    )
                    take, drop = (
                        struct.pack("hhqqi4x", kind, 0, start, length, 0)
                        for kind in (fcntl.F_RDLCK, fcntl.F_UNLCK)
                    )
                    # This kind of lock belongs to its own handle.
                    fcntl.fcntl(file, fcntl.F_OFD_SETLK, take)
                    stack.callback(fcntl.fcntl, file, fcntl.F_OFD_SETLK, drop)
        yield
