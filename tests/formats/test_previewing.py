import json

from tests.support.importing import ROWS, imported, write_lines
from veri_desktop.formats.importing import ImportOptions
from veri_desktop.formats.previewing import preview


def test_nested_fields_are_offered_and_chosen_with_dots(workspace, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"key": "k", "x": {"q": "hi", "a": [False]}}])
    shown = preview(path, ImportOptions())
    assert (shown.fields, shown.input_field) == (["key", "x", "x.q", "x.a"], None)
    (target,) = imported(workspace, path, id_field="key", input_field="X.q", output_field="x.a.0")
    parts = target.content.read()
    assert (target.external_id, parts.input, parts.output) == ("k", "hi", False)


def test_a_preview_stops_long_before_the_end(tmp_path):
    path = write_lines(tmp_path / "a.json", [json.dumps(ROWS * 20_000)[:-1] + ", broken"])
    assert len(preview(path, ImportOptions()).targets) == 20
