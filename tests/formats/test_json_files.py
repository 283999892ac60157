import gzip
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.build import make_queue
from tests.support.importing import ROWS, run_import, write_lines
from veri_desktop.domain.errors import Invalid
from veri_desktop.formats import json_files
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import preview


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2, sort_keys=True),
        json.dumps({"version": 2, "examples": ROWS}, indent=1),
        json.dumps({"data": ROWS, "meta": {"page": 1}}),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
        "[" + ",\n".join(map(json.dumps, ROWS)) + "]",
    ],
)
@pytest.mark.parametrize("name", ["b.json", "b.jsonl", "b.json.gz"])
def test_the_same_records_in_another_layout_add_nothing(workspace, tmp_path, text, name):
    run_import(workspace, write_lines(tmp_path / "a.jsonl", ROWS))
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if "gz" in name else text.encode())
    result = run_import(workspace, tmp_path / name, make_queue(workspace, 0))
    assert (result.records, result.new_targets, result.added_items) == (3, 0, 3)


def test_a_record_past_50_mb_is_refused_and_its_neighbours_are_read(workspace, tmp_path):
    huge = {"input": "x" * 50_000_000}
    result = run_import(
        workspace, write_lines(tmp_path / "a.jsonl", [huge, *ROWS]), skip_bad_lines=True
    )
    assert (result.records, result.bad_lines) == (3, 1)
    with pytest.raises(Invalid, match="50 MB"):
        run_import(workspace, write_lines(tmp_path / "a.json", [[ROWS[0], huge]]))


def test_a_broken_document_names_its_line(workspace, tmp_path):
    path = write_lines(tmp_path / "a.json", [json.dumps(ROWS, indent=1).replace('"answer 2"', "x")])
    with pytest.raises(Invalid, match="line 10"):
        run_import(workspace, path)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(VALUES, min_size=1, max_size=8), st.sampled_from([None, 1]), st.booleans())
def test_a_document_reads_the_same_wherever_its_pieces_end(tmp_path, outputs, indent, wrapped):
    rows = [{"input": "q", "output": output} for output in outputs]
    text = json.dumps({"n": 1, "data": rows, "more": [1]} if wrapped else rows, indent=indent)
    path = write_lines(tmp_path / f"{time.monotonic_ns()}.json", [text])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "HEAD", 40)
        found = preview(path, ImportOptions()).targets
    assert [json.loads(target.content.source) for target in found] == rows
