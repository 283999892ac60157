import re
import zipfile
from datetime import UTC, date, datetime

import pytest
import xlsxwriter

from tests.support.importing import parts_in
from veri_desktop.domain.errors import Invalid
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import preview


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        workbook.add_worksheet("Empty")
        workbook.add_worksheet("Notes").write_column(0, 0, ["About", "a", "b", "c", "d", "e"])
        sheet = workbook.add_worksheet("Data")
        sheet.write(1, 1, "Answers from March")
        sheet.write_row(3, 1, ["ID", "Question", "Model Answer", "Date"])
        sheet.write_row(4, 1, [12, "Line\r\ntwo", False])
        sheet.write_datetime(4, 4, date(2026, 3, 1), workbook.add_format({"num_format": "d/m/yy"}))
    shown = preview(tmp_path / "a.xlsx", ImportOptions())
    ((target, parts),) = zip(shown.targets, parts_in(shown.targets), strict=True)
    assert "“Data”" in shown.format
    assert (target.external_id, parts.input, parts.output) == ("12", "Line\r\ntwo", False)
    assert target.occurred_at == datetime(2026, 3, 1, tzinfo=UTC)
    notes = preview(tmp_path / "a.xlsx", ImportOptions(sheet="notes")).targets
    assert parts_in(notes)[0].record == {"About": "a"}


@pytest.mark.parametrize("says_its_size", [True, False])
def test_a_sheet_too_large_to_load_is_refused_with_the_limit(tmp_path, says_its_size):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["input", "output"])
        sheet.write(1_000_000, 16_000, "stray")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as a, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as b:
        for name in a.namelist():
            b.writestr(name, re.sub(rb"<dimension.*?>", b"", a.read(name)))
    with pytest.raises(Invalid, match="20 million cells"):
        preview(tmp_path / ("a.xlsx" if says_its_size else "b.xlsx"), ImportOptions())
