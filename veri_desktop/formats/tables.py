"""CSV, TSV and workbooks: finds the header, and gives each row below it as an object."""

import csv
import io
import re
import statistics
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import IO

from veri_desktop.domain import fields
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import MAX_RECORD_BYTES
from veri_desktop.domain.wording import plain_number
from veri_desktop.formats.sources import TOO_LARGE, BadLine, Record, Records, Source, check_text

Row = tuple[int, Sequence[Json]]  # With the line it starts on.

_ROWS_TO_LOOK_AT = 40
_MAX_WORKBOOK_BYTES = 2_000_000_000
_MAX_SHEET_CELLS = 50_000_000


def read_text(source: Source, text: IO[str], head: str) -> Records:
    """`text` is at its start, and begins with `head`."""
    csv.field_size_limit(MAX_RECORD_BYTES)
    if declared := re.match(r'"?sep=(.)"?\n', head, re.IGNORECASE):
        text.readline()
    delimiter = declared[1] if declared else _delimiter(head, source.suffix)
    source.format = "TSV" if delimiter == "\t" else "CSV"
    # Programs write TSV without quoting, and then a quotation mark is only text.
    unquoted = delimiter == "\t" and not _quotes_pair_up(head)
    return _records(_text_rows(text, delimiter, unquoted, 2 if declared else 1))


def _delimiter(head: str, suffix: str) -> str:
    """The one that splits most rows into the same number of cells, under names that we know."""

    def fit(delimiter: str) -> tuple[float, int]:
        rows = list(islice(csv.reader(io.StringIO(head), delimiter=delimiter), _ROWS_TO_LOOK_AT))
        rows = [row for row in rows if any(row)] or [[]]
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


def _text_rows(
    text: IO[str], delimiter: str, unquoted: bool, first_line: int
) -> Iterator[Row | BadLine]:
    lines = iter(lambda: text.readline(MAX_RECORD_BYTES + 2), "")
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        strict=True,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )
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


def read_workbook(source: Source, sheet: str | None) -> Records:
    """The named sheet, or else the first with a column that we know, or else the longest."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_size(source)
        source.stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(source.stream)
        names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        source.sheets = tuple(names)
        if sheet is not None:
            names = [n for n in workbook.sheet_names if n.casefold() == sheet.casefold()]
        if not names:
            sheets = ", ".join(workbook.sheet_names)
            raise Invalid(f"{source.name} has no sheet called “{sheet}”. It has {sheets}.")
        candidates = []
        for name in names:
            found = workbook.get_sheet_by_name(name, load_merged_cells=False)
            top = islice(found.iter_rows(), _ROWS_TO_LOOK_AT) if found.height else ()
            candidates.append(found)
            if found.width > 1 and any(map(_known_names, top)):
                candidates = [found]
                break
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError, ValueError):
        raise Invalid(f"{source.name} is not a workbook, or is damaged or locked.") from None
    chosen = max(candidates, key=lambda candidate: candidate.height)
    source.format = "Excel workbook" + (f", sheet “{chosen.name}”" if len(names) > 1 else "")

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(chosen.iter_rows() if chosen.height else (), 1):
            source.rows_read = line / (chosen.total_height + 1)
            yield line, [_cell(value) for value in cells]

    return _records(rows())


def _check_size(source: Source) -> None:
    """A sheet is loaded whole, as one rectangle, however little of it is filled."""
    if not zipfile.is_zipfile(source.stream):
        return
    with zipfile.ZipFile(source.stream) as archive:
        cells = 0
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)', part.read(4096))
                if corner:
                    columns = sum((c - 64) * 26**n for n, c in enumerate(corner[1][::-1]))
                    cells = max(cells, columns * int(corner[2]))
        size = sum(part.file_size for part in archive.infolist())
    if size > _MAX_WORKBOOK_BYTES or cells > _MAX_SHEET_CELLS:
        raise Invalid(f"{source.name} is too large to read as a workbook. Save it as CSV.")


def _cell(value: Json) -> Json:
    if isinstance(value, float):
        return plain_number(value)
    return str(value) if isinstance(value, date | time | timedelta) else value


def _filled(cells: Sequence[Json]) -> int:
    return sum(1 for cell in cells if not isinstance(cell, str) or cell.strip())


def _known_names(cells: Sequence[Json]) -> int:
    return sum(isinstance(cell, str) and fields.is_known(cell) for cell in cells)


def _header_place(rows: list[Row]) -> int:
    """Passes over titles and notes, which are narrower than the table and name no column."""
    usual = statistics.median_high(_filled(cells) for _, cells in rows)
    named = [n for n, (_, cells) in enumerate(rows[:10]) if _known_names(cells) > 1]
    for place, (_, cells) in enumerate(rows):
        filled = _filled(cells)
        if filled >= usual or (filled > 1 and (_known_names(cells) or filled == usual - 1)):
            return named[0] if named and not _known_names(cells) else place
    return 0


def _column_names(cells: Sequence[Json]) -> list[str]:
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = str(cell).strip() or f"column {place}"
        names[f"{name} ({place})" if name in names else name] = None
    return list(names)


def _records(rows: Iterator[Row | BadLine]) -> Records:
    rows = (row for row in rows if isinstance(row, BadLine) or _filled(row[1]))
    opening = list(islice(rows, _ROWS_TO_LOOK_AT))
    readable = [row for row in opening if not isinstance(row, BadLine)]
    header_line, header = readable[_header_place(readable)] if readable else (0, ())
    names = _column_names(header)
    unnamed = [name for name, cell in zip(names, header, strict=False) if not _filled([cell])]
    for row in chain(opening, rows):
        if isinstance(row, BadLine):
            yield row
            continue
        line, cells = row
        if line <= header_line or cells == header:  # Joined files repeat their header.
            continue
        if _filled(cells[len(names) :]):
            yield BadLine(line, f"It has {len(cells)} cells, but the header has {len(names)}.")
            continue
        record = dict(zip(names, chain(cells, [""] * len(names)), strict=False))
        for name in unnamed:
            if record[name] == "":
                del record[name]
        yield Record(line, record)
