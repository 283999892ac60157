import json

from tests.support.build import CORRECT, make_queue
from tests.support.screens import settle
from veri_desktop.store import (
    scores,
)


def test_a_files_score_fields_are_imported_and_withheld(ui, workspace, tmp_path):
    make_queue(workspace, 0, {"correct": CORRECT})
    path = tmp_path / "judged.jsonl"
    path.write_text(json.dumps({"input": "q", "output": "a", "gpt_says": False}))
    ui.window.open_file(path)
    ui.dialog._choose_score_fields()
    settle(ui, "End Tab Down Enter Enter")
    assert ui.screen.sheet.parts.record["gpt_says"] is not False
    with workspace.read() as tx:
        (score,) = scores.on_target(tx, ui.screen.sheet.target.id)
    assert (score.source, score.answer) == ("judge", False)
