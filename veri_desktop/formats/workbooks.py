"""Excel workbooks: chooses a sheet, and reads it as a table."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.wording import plain_number
from veri_desktop.formats.sources import Records, Source
from veri_desktop.formats.tables import ROWS_TO_LOOK_AT, Row, known_names, records_of

_MAX_BYTES = 1_000_000_000
_MAX_CELLS = 20_000_000


def read(source: Source, sheet: str | None) -> Records:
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
            if found.height * found.width > _MAX_CELLS:
                raise _too_large(source)
            top = islice(found.iter_rows(), ROWS_TO_LOOK_AT) if found.height else ()
            candidates.append(found)
            if found.width > 1 and any(map(known_names, top)):
                candidates = [found]
                break
    except (
        CalamineError,
        zipfile.BadZipFile,
        NotImplementedError,
        RuntimeError,
        ValueError,
    ) as error:
        if "limit exceeded" in str(error):  # Calamine's own, on a sheet that does not say its size.
            raise _too_large(source) from None
        raise Invalid(f"{source.name} is not a workbook, or is damaged or locked.") from None
    chosen = max(candidates, key=lambda candidate: candidate.height)
    source.format = "Excel workbook" + (f", sheet “{chosen.name}”" if len(names) > 1 else "")

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(chosen.iter_rows() if chosen.height else (), 1):
            source.rows_read = line / (chosen.total_height + 1)
            yield line, [_cell(value) for value in cells]

    return records_of(source, rows())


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
    if size > _MAX_BYTES or cells > _MAX_CELLS:
        raise _too_large(source)


def _too_large(source: Source) -> Invalid:
    return Invalid(
        f"{source.name} is too large: a workbook can hold {_MAX_BYTES // 10**9} GB once unpacked, "
        f"and a sheet can span {_MAX_CELLS // 10**6} million cells. Save it as CSV."
    )


def _cell(value: Json) -> Json:
    if isinstance(value, float):
        return plain_number(value)
    return str(value) if isinstance(value, date | time | timedelta) else value
