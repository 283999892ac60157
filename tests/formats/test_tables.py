import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.importing import parts_in, write_lines
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import preview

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
        "```csv\nid{0}input{0}output\n{1}```\n",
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


@pytest.mark.parametrize("mark", ",;|")
@pytest.mark.parametrize("title", ["", "Refunds, March\n"])
def test_a_space_after_each_separator_is_text_only_if_the_header_has_none(tmp_path, mark, title):
    typed = f'{title}id{mark} input{mark} output\n1{mark} "a{mark} b"{mark} c\n2{mark} d{mark} " e"'
    assert read(write_lines(tmp_path / "a.csv", [typed]))[0] == [
        {"id": "1", "input": f"a{mark} b", "output": "c"},
        {"id": "2", "input": "d", "output": " e"},
    ]
    saved = f"{title}id{mark}input{mark}output\n1{mark} a{mark} c"
    assert read(write_lines(tmp_path / "b.csv", [saved]))[0] == [
        {"id": "1", "input": " a", "output": " c"}
    ]


@pytest.mark.parametrize("total", ["Total,,,30", "Grand total:,,,", ",,Average,15.0"])
def test_rows_of_units_and_totals_are_passed_over_and_named(tmp_path, total):
    lines = ["id,input,output,latency", ",,,(ms)", "1,a,b,10", "2,c,d,20", total]
    records, remarks = read(write_lines(tmp_path / "a.csv", lines))
    assert [record["id"] for record in records] == ["1", "2"]
    assert remarks == [
        "Line 2 was passed over as a row of units.",
        "Line 5 was passed over as a row of totals.",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["input,output", "s,ms", "Sum,5"],
        ["input", "s", "Total"],
        ["input,output", "Total,", "a,b"],
        ["id,input,note", "h,,", "Total,,Ask about it"],
    ],
)
def test_records_that_only_look_like_units_or_totals_are_kept(tmp_path, lines):
    records, remarks = read(write_lines(tmp_path / "a.csv", lines))
    assert ([",".join(record.values()) for record in records], remarks) == (lines[1:], [])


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


CELLS = st.text(",;|\t\"\n 'aé世=", max_size=8).map(lambda text: f"{text}x")


@settings(max_examples=150)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_cells_come_back_whole(tmp_path, rows, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows([("prompt", "reply"), *rows])
    (tmp_path / "a.csv").write_bytes(text.getvalue().encode())
    assert read(tmp_path / "a.csv") == ([{"prompt": a, "reply": b} for a, b in rows], [])
