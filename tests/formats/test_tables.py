import csv
import io
from datetime import UTC, date, datetime

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.importing import parts_in
from veri_desktop.formats.importing import ImportOptions, preview

CLEAN = [{"id": "007", "input": "Hi, you; there", "output": 'Line\n"two"'}]
CLEAN += [{"id": "8", "input": "世界", "output": ""}]
BODY = '007{0}"Hi, you; there"{0}"Line\n""two"""\n8{0}世界{0}\n'


def read(path, **options):
    shown = preview(path, ImportOptions(**options))
    return [parts.record for parts in parts_in(shown.targets)], shown.problems


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize(
    "template",
    [
        "id{0}input{0}output\n{1}",
        "\ufeffsep={0}\n id {0}input{0}output\n{1}",
        "Answers{0}{0}\nExported{0}3 March{0}\n{0}{0}\n\nid{0}input{0}output\n\n{1}{0}{0}\n",
        "id{0}input{0}output{0}{0}\n{1}id{0}input{0}output{0}{0}\n",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, mark, template, ending):
    text = template.format(mark, BODY.format(mark)).replace("\n", ending)
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert read(tmp_path / "a.csv") == (CLEAN, [])


def test_broken_rows_are_named_by_their_first_line(tmp_path):
    (tmp_path / "a.csv").write_text('input,output\n"a\nb",c\nd,e,f\ng,h\n"i,j\nk,l\n')
    records, problems = read(tmp_path / "a.csv")
    assert [record["output"] for record in records] == ["c", "h"]
    assert problems == [
        "Line 4: It has 3 cells, but the header has 2.",
        "Line 6: A quotation mark is not closed, or is out of place. It runs on to line 7.",
    ]


def test_unquoted_tsv_keeps_its_quotation_marks(tmp_path):
    (tmp_path / "a.tsv").write_text('input\toutput\n"Hi" he said\tok\n')
    assert read(tmp_path / "a.tsv") == ([{"input": '"Hi" he said', "output": "ok"}], [])


def test_another_encoding_is_refused_until_it_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("input,input\ncafé,b\n".encode("cp1252"))
    assert "not UTF-8" in read(tmp_path / "a.csv")[1][0]
    assert read(tmp_path / "a.csv", encoding="cp1252")[0] == [{"input": "café", "input (2)": "b"}]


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
    assert read(tmp_path / "a.xlsx", sheet="notes")[0][0] == {"About": "a"}


CELLS = st.text(",;|\t\"\n 'aé世=", max_size=8).map(lambda text: f"{text}x")


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_cells_come_back_whole(tmp_path, rows, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows([("prompt", "reply"), *rows])
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    assert read(tmp_path / "a.csv") == ([{"prompt": a, "reply": b} for a, b in rows], [])
