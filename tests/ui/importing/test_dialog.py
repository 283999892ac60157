import json

from tests.support.build import CORRECT, make_queue
from tests.support.screens import settle
from veri_desktop.formats.packs import open_pack, write_pack
from veri_desktop.store import (
    items,
    queues,
    reviewers,
    reviews,
    scores,
    targets,
)
from veri_desktop.store.workspace import open_workspace


def test_a_files_score_fields_are_imported_and_withheld(ui, workspace, tmp_path):
    make_queue(workspace, 0, {"correct": CORRECT})
    path = tmp_path / "judged.jsonl"
    path.write_text(json.dumps({"input": "q", "output": "a", "gpt_says": False}))
    ui.window.open_file(path)
    ui.dialog._choose_score_fields()
    ui.press("End Tab Down Enter Enter")
    assert ui.screen.sheet.parts.record["gpt_says"] is not False
    with workspace.read() as tx:
        (score,) = scores.on_target(tx, ui.screen.sheet.target.id)
    assert (score.source, score.answer) == ("judge", False)


def test_an_expert_opens_a_pack_and_sends_the_answers_back(ui, tmp_path):
    lead = open_workspace(tmp_path / "lead" / "workspace.sqlite3")
    queue = make_queue(lead, 2)
    write_pack(lead, queue.id, tmp_path / "out.veripack")
    ui.window.open_file(tmp_path / "out.veripack")
    settle(ui)
    ui.press("3 1 5 Enter s")
    ui.command("my answers")
    ui.press("Ctrl+A")
    ui.type("Night shift")
    ui.press("Enter")
    ui.type(str(tmp_path / "back"))
    ui.press("Enter")
    settle(ui)
    open_pack(lead, tmp_path / "back.veripack")
    with lead.write() as tx:
        item = items.at(tx, queue.id, 1)
        review = reviews.standing(tx, item.id, reviewers.named(tx, "Night shift").id)
        assert list(review.answers.values()) == ["Good", True, 5]
        assert (queues.counts(tx, queue.id).finished, targets.has_content(tx, item.target_id)) == (
            2,
            True,
        )
    lead.close()
