import gzip

import pytest

from tests.support.build import make_queue
from tests.support.importing import ROWS, imported, run_import, targets_in, write_lines
from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import preview
from veri_desktop.store import bulk


def test_the_source_text_is_kept_as_it_was_written(db, tmp_path):
    line = '{"input": {"id":9007199254740993,"p":1.10,"a":1,"a":2}, "output": "\\ud83d\\u0000"}'
    (target,) = imported(db, write_lines(tmp_path / "a.jsonl", [line]))
    assert target.content.source == line
    parts = target.content.read()
    assert exact_json.dumps(parts.input) == '{"id": 9007199254740993, "p": 1.10, "a": 1, "a": 2}'
    assert parts.output == "\ud83d\0"


def test_other_content_or_other_fields_make_new_targets(db, tmp_path):
    lines = ['{"id": 1, "input": "a", "output": 1.1}', '{"id": 1, "input": "a", "output": 1.10}']
    path = write_lines(tmp_path / "a.jsonl", lines)
    assert run_import(db, path).new_targets == 2
    assert run_import(db, path, input_field="input").new_targets == 0
    assert run_import(db, path, input_field="output", output_field="input").new_targets == 2


def test_bad_lines_are_named_and_nothing_is_kept_unless_they_are_skipped(db, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", ['{"input": ', ROWS[0], "", "[" * 300 + "]" * 300])
    path.write_bytes(path.read_bytes() + b'{"input": "caf\xe9"}\n')
    queue = make_queue(db, 0)
    with pytest.raises(Invalid) as refusal:
        run_import(db, path, queue)
    assert refusal.value.code == "bad_lines"
    causes = str(refusal.value).splitlines()[1:]
    assert [cause[:7] for cause in causes] == ["Line 1:", "Line 4:", "Line 5:"]
    assert "256 levels" in causes[1]
    assert "UTF-8" in causes[2]
    assert targets_in(db, queue) == []
    result = run_import(db, path, queue, skip_bad_lines=True)
    assert (result.new_targets, result.added_items, result.bad_lines) == (1, 1, 3)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.jsonl", b"\n\n", "no records"),
        ("a.json", b"[]", "no records"),
        ("a.csv", b"input,output\n", "no records"),
        ("a.json", b'[{"input": 1}', "ends too early"),
        ("a.jsonl.gz", gzip.compress(b'{"input": 1}\n' * 99)[:-9], "gzip"),
        ("a.csv", "input\nhi".encode("utf-16"), "UTF-8"),
        ("a.xlsx", b"PK\x03\x04junk", "workbook"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(workspace, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Invalid, match=cause):
        run_import(workspace, tmp_path / name)
    with pytest.raises(Invalid, match=cause):
        preview(tmp_path / name, ImportOptions())


def test_a_field_that_no_record_has_is_refused(db, tmp_path):
    queue = make_queue(db, 0)
    with pytest.raises(Invalid, match=r"“ouptut”.*id, input, output"):
        run_import(db, write_lines(tmp_path / "a.jsonl", ROWS), queue, output_field="ouptut")
    assert targets_in(db, queue) == []
    with db.read() as tx:
        assert not bulk.needs_sweep(tx)


def test_an_ambiguous_date_is_named_and_not_guessed(workspace, tmp_path):
    path = write_lines(tmp_path / "a.csv", ["input,date", "a,21/03/2026", "b,04/03/2026"])
    assert "Line 3: “04/03/2026” is not a clear date" in run_import(workspace, path).summary
    assert [bool(target.occurred_at) for target in imported(workspace, path)] == [True, False]
