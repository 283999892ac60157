"""Holds what must wait for the end of a file on disk, so that memory stays small."""

import pickle
import tempfile
from collections.abc import Iterator

from veri_desktop.domain.errors import Invalid, StorageError
from veri_desktop.domain.targets import MAX_RECORD_BYTES
from veri_desktop.formats.sources import TOO_LARGE


class Spool[T]:
    """Entries in groups, which keep the order in which they first appeared."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(4_000_000)  # noqa: SIM115 (see `close`)
        self._offsets: dict[object, list[int]] = {}
        self._sizes: dict[object, int] = {}

    def add(self, key: object, entry: T) -> None:
        start = self._file.tell()
        try:
            pickle.dump(entry, self._file)
        except OSError as error:
            raise StorageError(
                f"A temporary file could not be written: {error.strerror}."
            ) from None
        self._offsets.setdefault(key, []).append(start)
        self._sizes[key] = self._sizes.get(key, 0) + self._file.tell() - start

    def keys(self) -> list[object]:
        return list(self._offsets)

    def entries(self, key: object) -> Iterator[T]:
        for offset in self._offsets.get(key, ()):
            self._file.seek(offset)
            yield pickle.load(self._file)

    def record(self, key: object) -> list[T]:
        """A group that is to become one record, unless it is plainly too large for that."""
        if self._sizes[key] > 3 * MAX_RECORD_BYTES:
            raise Invalid(TOO_LARGE)
        return list(self.entries(key))

    def close(self) -> None:
        self._file.close()
