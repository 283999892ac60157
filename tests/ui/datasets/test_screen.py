import json

from tests.support.build import finish, make_queue
from tests.support.screens import column, settle
from veri_desktop.domain.errors import StorageError
from veri_desktop.store import (
    datasets,
)


def test_dataset_rows_are_edited_removed_snapshotted_and_exported(ui, workspace, tmp_path):
    queue = make_queue(workspace)
    for position in (1, 2):
        finish(workspace, queue, position, correction=f'"better {position}"', dataset="golden")
    settle(ui, "Ctrl+4")
    settle(ui, "s Enter Enter")
    ui.type("!")
    settle(ui, "Ctrl+Enter")
    assert column(ui, 2) == ["better 2", "better 1!"]
    settle(ui, "Del Enter")
    assert (column(ui, 2), ui.screen.subtitle.text()) == (["better 1!"], "1 row")
    settle(ui, "t")
    assert (column(ui, 2), ui.screen.subtitle.text()) == (["better 1", "better 2"], "2 rows")
    settle(ui, "t x")
    ui.type("preference")
    ui.press("Enter")
    ui.type(str(tmp_path / "pairs"))
    ui.press("Enter")
    settle(ui)
    pair = json.loads((tmp_path / "pairs.jsonl").read_text())
    assert [pair[side][0]["content"] for side in ("chosen", "rejected")] == [
        "better 1!",
        "answer 1",
    ]


def make_dataset(workspace, name, answers):
    with workspace.write() as tx:
        rows = [{"input": f"q{n}", "expected": answer} for n, answer in enumerate(answers)]
        datasets.append(tx, datasets.create(tx, name, "eval").id, rows)


def test_rows_are_paged_and_no_key_acts_on_a_list_that_is_being_replaced(ui, workspace):
    make_dataset(workspace, "a", [str(n) for n in range(200)])
    make_dataset(workspace, "b", ["kept"])
    settle(ui, "Ctrl+4")
    assert (len(column(ui, 2)), ui.screen.subtitle.text()) == (100, "200 rows")
    for _ in range(3):
        settle(ui, "Ctrl+End")
    assert (column(ui, 2), ui.screen.has_more) == ([str(n) for n in range(200)], False)
    settle(ui, "] Del")
    assert (ui.dialog, column(ui, 2)) == (None, ["kept"])


def test_a_missing_answer_is_typed_as_text(ui, workspace):
    make_dataset(workspace, "a", [None])
    settle(ui, "Ctrl+4")
    settle(ui, "Enter Ctrl+Enter")
    assert (column(ui, 0), column(ui, 2)) == (["1"], ["None given (null)"])
    ui.press("Enter")
    ui.type("42")
    settle(ui, "Ctrl+Enter")
    assert json.loads(ui.screen.selected.row.body)["expected"] == "42"


def test_a_failure_to_read_takes_the_lists_place(ui, workspace, monkeypatch):
    def fail(*arguments, **options):
        raise StorageError("The workspace file is damaged.")

    make_dataset(workspace, "a", ["x"])
    monkeypatch.setattr(datasets, "rows", fail)
    settle(ui, "Ctrl+4")
    assert (ui.screen.empty.isVisible(), ui.dialog) == (True, None)
    assert ui.screen.empty.hint.text() == "The workspace file is damaged."
