"""Writes tables that open right in a spreadsheet, where no cell runs as a formula."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import IO

from veri_desktop.domain.errors import Invalid, StorageError
from veri_desktop.domain.wording import printable

Cell = str | bool | int | float | None

MAX_ROWS = 1_048_576
MAX_CELL = 32_767  # In UTF-16 code units, which is how Excel counts.
_CUT = "… [cut short: a cell holds no more. The JSONL export has it all.]"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def write_csv(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    # Without the byte order mark, Excel does not read the file as UTF-8.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    try:
        # Quoting all text keeps it in one cell where the list separator is a semicolon, too.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_csv_cell, row) for row in chain([header], rows))
    finally:
        text.detach()


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if not isinstance(cell, str):
        return cell
    return printable(f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell)


def write_xlsx(file: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    from xlsxwriter import Workbook  # type: ignore[import-untyped]
    from xlsxwriter.exceptions import FileCreateError  # type: ignore[import-untyped]

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = Workbook(file, options)
        sheet = workbook.add_worksheet("Results")
        bold = workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 1)
        for column, title in enumerate(header):
            wide = title in ("input", "output", "expected", "note", "correction")
            sheet.set_column(column, column, 50 if wide else min(max(len(title) + 2, 14), 40))
            sheet.write_string(0, column, _xlsx_text(title), bold)
        try:
            for line, row in enumerate(rows, 1):
                if line >= MAX_ROWS:
                    raise Invalid("A workbook holds about a million rows. Export CSV or JSONL.")
                for column, cell in enumerate(row):
                    if isinstance(cell, str):
                        sheet.write_string(line, column, _xlsx_text(cell))
                    elif cell is not None:
                        sheet.write(line, column, cell)
            workbook.close()
        except FileCreateError as error:
            raise StorageError(f"The workbook could not be written: {error}.") from error
        finally:
            sheet.row_data_fh.close()


def _xlsx_text(text: str) -> str:
    text = printable(text)
    if len(text) > MAX_CELL // 2 and len(units := text.encode("utf-16-le")) > 2 * MAX_CELL:
        text = units[: 2 * (MAX_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    # XlsxWriter takes a string that looks like this for its own markup, and does not escape it.
    return f"{text} "[:MAX_CELL] if text.startswith("<r>") and text.endswith("</r>") else text
