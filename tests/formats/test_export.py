import csv
import json
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from tests.support.build import finish, make_queue
from tests.support.importing import lines_of, write_lines
from veri_desktop.domain.errors import Cancelled, Invalid, StorageError
from veri_desktop.domain.targets import Content
from veri_desktop.formats.export import export_queue
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import reviews, targets

AWKWARD = [
    '=1+1, "世界"\nnext',
    "@SUM(A1)",
    " +cmd",
    "-2+3",
    "<r>a&b</r>",
    "{=A1}",
    "http://a.test",
]


def test_a_line_has_the_designed_shape_and_each_reviewers_latest_revision(db, tmp_path):
    queue, path = make_queue(db, 4), tmp_path / "out.jsonl"
    finish(db, queue, 1, ("Bad", True, 5))
    finish(db, queue, 1, ("Good", False, 0), note="Curt", correction='{\n"a": 1}')
    finish(db, queue, 2, outcome="skipped")
    undone = finish(db, queue, 3)
    with db.write() as tx:
        reviews.undo(tx, queue, undone.reviewer_id)
    assert export_queue(db, queue.id, path) == 4
    first, *rest = lines_of(path)
    (review,) = first.pop("reviews")
    assert first == {
        "id": "req_1",
        "status": "completed",
        "input": "question 1",
        "output": "answer 1",
    }
    assert (review["reviewer"], review["note"], review["correction"]) == ("ana", "Curt", {"a": 1})
    assert json.dumps(review["scores"]) == '{"tone": "Good", "correct": false, "helpful": 0}'
    assert review["numbers"]["tone"] == 2
    statuses = [(line["status"], len(line["reviews"])) for line in rest]
    assert statuses == [("skipped", 1), ("pending", 0), ("pending", 0)]


def test_digits_other_fields_and_imported_scores_come_out(db, tmp_path):
    value = '{"id": 9007199254740993, "p": 1.10, "x": 0.1234567890123456789, "s": "\\ud83d"}'
    record = f'{{"input": {value}, "output": false, "row": 7, "gpt": "Bad"}}'
    queue, options = make_queue(db, 0), ImportOptions(judge_scores=(("tone", "gpt"),))
    import_file(db, write_lines(tmp_path / "in.jsonl", [record]), queue.id, options)
    export_queue(db, queue.id, tmp_path / "out.jsonl")
    assert f'"input":{value},"output":false'.replace(" ", "") in (
        (tmp_path / "out.jsonl").read_text().replace(" ", "")
    )
    (line,) = lines_of(tmp_path / "out.jsonl")
    assert (line["fields"]["row"], line["other_scores"][0]["value"]) == (7, "Bad")
    export_queue(db, queue.id, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["input"], row["output"], row["tone (judge: gpt)"]) == (value, "false", "Bad")


def test_spreadsheets_read_back_whole_and_run_no_formula(workspace, tmp_path):
    texts = (AWKWARD * 80)[:501]
    queue = make_queue(workspace, [Content.of(input=text, output="😀" * 20_000) for text in texts])
    finish(workspace, queue, 501, ("Bad", False, 0), note="=A1")
    export_queue(workspace, queue.id, tmp_path / "out.csv")
    export_queue(workspace, queue.id, tmp_path / "out.XLSX")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["input"].removeprefix("'") for row in rows] == texts
    assert not any(cell.lstrip()[:1] in tuple("=+-@") for row in rows for cell in row.values())
    assert [rows[-1][name] for name in ("tone (number)", "correct", "helpful")] == [
        "0",
        "false",
        "0",
    ]

    with CalamineWorkbook.from_path(tmp_path / "out.XLSX") as workbook:
        header, *cells = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    rows = [dict(zip(header, row, strict=True)) for row in cells]
    assert [row["input"].rstrip() for row in rows] == texts
    assert [rows[-1][name] for name in ("correct", "helpful", "note")] == [False, 0, "=A1"]
    assert "cut short" in rows[0]["output"]
    assert len(rows[0]["output"].encode("utf-16-le")) <= 2 * 32_767
    with zipfile.ZipFile(tmp_path / "out.XLSX") as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_a_cancelled_export_leaves_the_old_file_alone(workspace, tmp_path, name):
    def cancel(progress):
        if progress.fraction:
            raise Cancelled

    queue, folder = make_queue(workspace, 300), tmp_path / "exports"
    folder.mkdir()
    (folder / name).write_text("old")
    with pytest.raises(Cancelled):
        export_queue(workspace, queue.id, folder / name, cancel)
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [(name, "old")]


def test_the_workspace_is_never_overwritten_and_erased_items_still_export(workspace, tmp_path):
    queue = make_queue(workspace, 1)
    (tmp_path / "link.jsonl").symlink_to(workspace.location)
    with pytest.raises(Invalid, match="workspace itself"):
        export_queue(workspace, queue.id, tmp_path / "link.jsonl")
    with pytest.raises(StorageError, match="could not be written"):
        export_queue(workspace, queue.id, tmp_path / "missing" / "out.jsonl")
    with workspace.write() as tx:
        targets.delete_content(tx, targets.called(tx, ["req_1"])["req_1"][0].id)
    export_queue(workspace, queue.id, tmp_path / "out.jsonl")
    assert lines_of(tmp_path / "out.jsonl")[0]["input"] is None


def test_falsy_outputs_stay_distinct_in_every_export(workspace, tmp_path):
    outputs = [0, False, "", [], None]
    queue = make_queue(workspace, [Content.of(input="q", output=output) for output in outputs])
    for name in ("out.jsonl", "out.csv"):
        export_queue(workspace, queue.id, tmp_path / name)
    assert repr([line["output"] for line in lines_of(tmp_path / "out.jsonl")]) == repr(outputs)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["output"] for row in csv.DictReader(file)] == ["0", "false", "", "[]", "null"]
