"""Opens a file of any kind we read, and gives its records one at a time."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple, cast

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import MAX_RECORD_BYTES

TOO_LARGE = f"It is larger than {MAX_RECORD_BYTES // 10**6} MB, the most that one record can be."
NOT_TEXT = "It is not UTF-8 text. Save the file as UTF-8, or name its encoding."


class Record(NamedTuple):
    line: int
    value: Json
    source: str | None = None  # Its JSON text, if the file has it as one piece.


class BadLine(NamedTuple):
    line: int
    cause: str


Records = Iterator[Record | BadLine]


@dataclass(slots=True)
class Source:
    name: str
    suffix: str  # Without any .gz.
    stream: IO[bytes]
    encoding: str
    _file: IO[bytes]
    _size: int
    format: str = ""  # In plain words, once a reader has looked.
    remarks: list[str] = field(default_factory=list)  # On rows that were passed over.
    # For a workbook, which is loaded before it is read: its sheets, and progress from 0 to 1.
    sheets: tuple[str, ...] = ()
    rows_read: float | None = None

    @property
    def fraction(self) -> float:
        if self.rows_read is not None:
            return self.rows_read
        return 1 if self._file.closed else min(self._file.tell() / self._size, 1)

    def text(self) -> IO[str]:
        """Bytes that are not text come through as surrogates, so their line can be named."""
        text = io.TextIOWrapper(self.stream, self.encoding, "surrogateescape")
        text._CHUNK_SIZE = 1 << 16  # type: ignore[attr-defined]  # The usual 8 KB is two chats.
        return text


def check_text(text: str) -> None:
    size = len(text)
    if not text.isascii():
        try:
            size = len(text.encode())
        except UnicodeError:
            raise Invalid(NOT_TEXT) from None
    if size > MAX_RECORD_BYTES:
        raise Invalid(TOO_LARGE)


@contextmanager
def opened(path: Path, encoding: str | None = None) -> Iterator[Source]:
    """Also turns a failure to read, for as long as the file is open, into `Invalid`."""
    try:
        codec = codecs.lookup(encoding or "utf-8").name
        "".encode(codec)
    except LookupError, ValueError:
        raise Invalid(f"“{encoding}” is not an encoding. Try cp1252 or utf-16.") from None
    if not path.is_file():
        raise Invalid(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
    try:
        with path.open("rb") as file:
            is_gzip = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=file) if is_gzip else file)
            suffix = Path(path.name.lower().removesuffix(".gz")).suffix
            codec = "utf-8-sig" if codec == "utf-8" else codec
            with stream:
                yield Source(path.name, suffix, stream, codec, file, path.stat().st_size or 1)
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise Invalid(f"{path.name} is a damaged or incomplete gzip file.") from None
    except UnicodeError:
        raise Invalid(f"{path.name} is not {encoding or 'UTF-8'} text.") from None
    except OSError as error:
        raise Invalid(f"{path.name} could not be read: {error.strerror}.") from None
