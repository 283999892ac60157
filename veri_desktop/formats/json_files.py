"""JSON Lines, and JSON documents whose lists are read an entry at a time."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from simplejson import JSONDecodeError

from veri_desktop.domain import exact_json, records, traces
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.span_fields import is_span
from veri_desktop.domain.targets import MAX_RECORD_BYTES
from veri_desktop.formats import otlp
from veri_desktop.formats.sources import TOO_LARGE, BadLine, Record, Records, Source, check_text

HEAD = 1 << 20  # How many characters decide the kind of file.
_SPACE = re.compile(r"[\s\ufeff]*")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_LIST_NAMES = ("data", "items", "records", "rows", "results", "examples", "samples", "traces")


def read(source: Source, text: IO[str], head: str) -> Records:
    """`text` is at its start, and begins with `head`."""
    if _is_lines(source, head):
        source.format = "JSON Lines"
        found = _lines(text)
    else:
        source.format = "JSON"
        found = _Document(text, source.name).values()
    opening = list(islice(found, 2))
    if len(opening) == 1 and isinstance(only := opening[0], Record):
        if isinstance(only.value, list) and source.format == "JSON Lines" and only.value:
            if all(isinstance(entry, dict) for entry in only.value):
                return (Record(only.line, entry) for entry in only.value)
        elif field := _list_field(only.value):
            return (Record(only.line, entry) for entry in only.value[field])
    return chain(opening, found)


def _is_lines(source: Source, head: str) -> bool:
    lines = [line for line in head.split("\n", 200) if line.strip()]
    if len(lines) < 2:
        return source.suffix in _LINES_SUFFIXES and not head.lstrip().startswith("[")
    if _parses(lines[0]):
        return True
    # The first line is broken, unless it opens a document that is laid out over many.
    opens = lines[0].strip() in ("{", "[") or lines[0].rstrip().endswith((",", "[", "{"))
    return not opens and (source.suffix in _LINES_SUFFIXES or _parses(lines[1]))


def _parses(line: str) -> bool:
    try:
        exact_json.loads(line)
    except Invalid:
        return False
    return True


def _lines(text: IO[str]) -> Records:
    number = 0
    while line := text.readline(MAX_RECORD_BYTES + 2):
        number += 1
        if len(line) > MAX_RECORD_BYTES + 1:
            yield BadLine(number, TOO_LARGE)
            while line and not line.endswith("\n"):
                line = text.readline(HEAD)
        # Files that were joined end to end have a byte order mark at each joint.
        elif line := line.strip(" \t\n\ufeff"):
            try:
                check_text(line)
                yield Record(number, exact_json.loads(line), line)
            except Invalid as error:
                yield BadLine(number, str(error))


def _list_field(value: Json) -> str | None:
    """The field with the records, if `value` is only a wrapper around them."""
    if not isinstance(value, dict) or otlp.is_otlp(value) or traces.is_trace(value):
        return None
    if is_span(value) or "post" in value:
        return None
    if any(len(records.locate(value, {}).get(part, ())) == 1 for part in ("input", "output")):
        return None
    lists = (k for k, v in value.items() if isinstance(v, list) and v and _lists_records(k, v[0]))
    return next(lists, None)


def _lists_records(field: str, entry: Json) -> bool:
    if not isinstance(entry, dict):
        return False
    if field in (*_LIST_NAMES, *otlp.RESOURCES) or traces.is_trace(entry):
        return True
    return not is_span(entry) and "input" in records.locate(entry, {})


class _Document:
    """Holds only the entry being read. After a fault, the next entry cannot be found."""

    def __init__(self, text: IO[str], name: str) -> None:
        self._text = text
        self._name = name
        self._buffer = ""
        self._at = 0
        self._line = 1

    def values(self) -> Records:
        while opening := self._peek():
            if opening == "[":
                yield from self._entries()
            elif opening == "{" and (skip := self._start_of_long_list()):
                self._advance(skip)
                yield from self._entries()
                while self._take(",}") == ",":
                    self._value()
                    self._take(":")
                    self._value()
            else:
                yield self._value()

    def _entries(self) -> Iterator[Record | BadLine]:
        self._take("[")
        while self._peek() != "]":
            yield self._value()
            if self._take(",]") == "]":
                return
        self._take("]")

    def _start_of_long_list(self) -> int | None:
        """In an object too long for the buffer, where the list of records that it wraps begins."""
        if len(self._buffer) - self._at < HEAD:
            self._fill()
        buffer, at, before = self._buffer, self._at, {}
        member = re.compile(r'\s*[{,]\s*"([^"\\]*)"\s*:\s*')
        while found := member.match(buffer, at):
            try:
                before[found[1]], at = exact_json.DECODER.raw_decode(buffer, found.end())
            except JSONDecodeError, RecursionError:
                try:
                    entry, _ = exact_json.DECODER.raw_decode(buffer, found.end() + 1)
                except JSONDecodeError, RecursionError:
                    entry = {}
                wraps = found[1] in otlp.RESOURCES or _list_field(before | {found[1]: [entry]})
                return found.end() if wraps and buffer.startswith("[", found.end()) else None
        return None

    def _value(self) -> Record | BadLine:
        self._peek()
        while True:
            try:
                value, end = exact_json.DECODER.raw_decode(self._buffer, self._at)
                if end < len(self._buffer) - 32 or not self._fill():  # A number may go on.
                    break
            except RecursionError:
                raise self._fault(self._line, exact_json.TOO_DEEP) from None
            except JSONDecodeError as error:
                cut_off = error.pos > len(self._buffer) - 32 or "Unterminated" in error.msg
                if cut_off and len(self._buffer) - self._at > MAX_RECORD_BYTES:
                    raise self._fault(self._line, TOO_LARGE) from None
                if not cut_off or not self._fill():
                    line = self._line + self._buffer.count("\n", self._at, error.pos)
                    raise self._fault(line, f"{exact_json.cause_of(error)}.") from None
        record = Record(self._line, value, self._buffer[self._at : end])
        self._advance(end)
        try:
            check_text(record.source or "")
            exact_json.check_depth(value, record.source or "")
        except Invalid as error:
            return BadLine(record.line, str(error))
        return record

    def _fill(self) -> bool:
        """Doubling what is held keeps the parsing of a long entry linear."""
        more = self._text.read(max(HEAD, len(self._buffer) - self._at))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def _take(self, allowed: str) -> str:
        found = self._peek()
        if not found:
            raise self._fault(self._line, "The file ends too early. It may have been cut short.")
        if found not in allowed:
            raise self._fault(self._line, f"It is not valid JSON: Expecting {' or '.join(allowed)}")
        self._at += 1
        return found

    def _fault(self, line: int, cause: str) -> Invalid:
        return Invalid(f"{self._name} cannot be read past line {line:,}. {cause}", "bad_json")
