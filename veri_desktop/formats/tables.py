"""Tables, such as CSV and TSV: finds the header, and gives each row below it as an object."""

import csv
import io
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from veri_desktop.domain import fields
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import MAX_RECORD_BYTES
from veri_desktop.formats.sources import TOO_LARGE, BadLine, Record, Records, Source, check_text

Row = tuple[int, Sequence[Json]]  # With the line it starts on.

ROWS_TO_LOOK_AT = 40
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|(sum|average|avg|mean|overall):?", re.IGNORECASE)
_FIGURE = re.compile(r"[-+\d\s.,%$€£]+")
_UNIT = re.compile(
    r"[(\[]?([-–—%$€£#]|ms|s|secs?|(milli)?seconds|min|minutes|h|hours|usd|eur|gbp|tokens|chars"
    r"|characters|words|count|bytes|[kmg]b)[)\]]?",
    re.IGNORECASE,
)


def read_text(source: Source, text: IO[str], head: str) -> Records:
    """`text` is at its start, and begins with `head`."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    if declared := re.match(r'"?sep=(.)"?\n', head, re.IGNORECASE):
        text.readline()
    delimiter = declared[1] if declared else _delimiter(head, source.suffix)
    source.format = "TSV" if delimiter == "\t" else "CSV"
    # Programs write TSV without quoting, and then a quotation mark is only text.
    unquoted = delimiter == "\t" and not _quotes_pair_up(head)
    reader = csv.reader(
        iter(lambda: text.readline(MAX_RECORD_BYTES + 2), ""),
        delimiter=delimiter,
        strict=True,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=_is_spaced(_opening(head[declared.end() if declared else 0 :], delimiter)),
    )
    return records_of(source, _text_rows(reader, 2 if declared else 1))


def _opening(head: str, delimiter: str) -> list[list[str]]:
    rows = islice(csv.reader(io.StringIO(head), delimiter=delimiter), ROWS_TO_LOOK_AT)
    return [row for row in rows if any(row)] or [[]]


def _is_spaced(rows: list[list[str]]) -> bool:
    """A header typed as “a, b” shows that the space belongs to the separator, not to the text."""
    later_names = rows[_header_place(list(enumerate(rows)))][1:]
    return bool(later_names) and all(name.startswith(" ") for name in later_names)


def _delimiter(head: str, suffix: str) -> str:
    """The one that splits most rows into the same number of cells, under names that we know."""

    def fit(delimiter: str) -> tuple[float, int]:
        rows = _opening(head, delimiter)
        width = statistics.mode(len(row) for row in reversed(rows))
        even = sum(len(row) == width for row in rows) / len(rows) if width > 1 else 0.6
        named = max(sum(fields.is_known(cell) for cell in row) for row in rows[:10])
        return even + min(named, 2), width

    return max("\t,;|" if suffix == ".tsv" else ",;\t|", key=fit)


def _quotes_pair_up(head: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(head), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error)
    return True


def _text_rows(reader: Any, first_line: int) -> Iterator[Row | BadLine]:
    while True:
        line = reader.line_num + first_line
        try:
            cells = next(reader)
            check_text("".join(cells))
            yield line, cells
        except StopIteration:
            return
        except Invalid as error:
            yield BadLine(line, str(error))
        except csv.Error as error:
            if "limit" in str(error):
                raise Invalid(f"The row on line {line:,} cannot be read. {TOO_LARGE}") from None
            last = reader.line_num + first_line - 1
            reach = f" It runs on to line {last:,}." if last > line else ""
            yield BadLine(line, f"A quotation mark is not closed, or is out of place.{reach}")


def _is_filled(cell: Json) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _filled(cells: Sequence[Json]) -> int:
    return sum(map(_is_filled, cells))


def known_names(cells: Sequence[Json]) -> int:
    return sum(isinstance(cell, str) and fields.is_known(cell) for cell in cells)


def _header_place(rows: list[Row]) -> int:
    """Passes over titles and notes, which are narrower than the table and name no column."""
    usual = statistics.median_high(_filled(cells) for _, cells in rows)
    named = [n for n, (_, cells) in enumerate(rows[:10]) if known_names(cells) > 1]
    for place, (_, cells) in enumerate(rows):
        filled = _filled(cells)
        if filled >= usual or (filled > 1 and (known_names(cells) or filled == usual - 1)):
            return named[0] if named and not known_names(cells) else place
    return 0


def _column_names(cells: Sequence[Json]) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = str(cell).strip() or f"column {place}"
        names[f"{name} ({place})" if name in names else name] = None
    return list(names)


def records_of(source: Source, rows: Iterator[Row | BadLine]) -> Records:
    """Passes over a row of units under the header and totals at the foot, and remarks on them."""
    totals: list[Record] = []
    for place, record in enumerate(_below_header(rows)):
        if isinstance(record, Record):
            if place == 0 and _is_units(record.value):
                source.remarks.append(f"Line {record.line} was passed over as a row of units.")
                continue
            if _is_totals(record.value):
                totals.append(record)
                continue
        yield from totals  # They were not at the foot after all.
        totals.clear()
        yield record
    source.remarks += [f"Line {row.line} was passed over as a row of totals." for row in totals]


def _is_units(row: dict[str, Json]) -> bool:
    cells = {name: text for name, cell in row.items() if (text := str(cell).strip())}
    keys = fields.meanings_of(tuple(row)).keys
    said = (cells.get(keys.get(part, ""), "").strip("-–—") for part in ("id", "input", "output"))
    return len(row) > 1 and all(map(_UNIT.fullmatch, cells.values())) and not any(said)


def _is_totals(row: dict[str, Json]) -> bool:
    cells = (text for cell in row.values() if (text := str(cell).strip()))
    if len(row) < 2 or not _TOTAL.fullmatch(next(cells, "")):
        return False
    keys = fields.meanings_of(tuple(row)).keys
    is_exchange = all(_is_filled(row.get(keys.get(part, ""), "")) for part in ("input", "output"))
    return not is_exchange and all(_FIGURE.fullmatch(text) for text in cells)


def _below_header(rows: Iterator[Row | BadLine]) -> Records:
    rows = (row for row in rows if isinstance(row, BadLine) or any(map(_is_filled, row[1])))
    opening = list(islice(rows, ROWS_TO_LOOK_AT))
    readable = [row for row in opening if not isinstance(row, BadLine)]
    header_line, header = readable[_header_place(readable)] if readable else (0, ())
    names = _column_names(header)
    unnamed = [name for name, cell in zip(names, header, strict=False) if not _is_filled(cell)]
    for row in chain(opening, rows):
        if isinstance(row, BadLine):
            yield row
            continue
        line, cells = row
        if line <= header_line or cells == header:  # Joined files repeat their header.
            continue
        if cells[0] == "```" and _filled(cells) == 1:  # It was copied from a chat, fence and all.
            continue
        if _filled(cells[len(names) :]):
            yield BadLine(line, f"It has {len(cells)} cells, but the header has {len(names)}.")
            continue
        record = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        for name in unnamed:
            if record[name] == "":
                del record[name]
        yield Record(line, record)
