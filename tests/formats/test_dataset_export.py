from tests.support.build import finish, make_queue
from tests.support.families import ANSWER, CHATS, QUESTION
from tests.support.importing import lines_of, write_lines
from veri_desktop.formats.dataset_export import export_dataset
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import datasets


def test_a_dataset_goes_out_as_chats_and_as_preferences(db, tmp_path):
    queue, path = make_queue(db, 0), tmp_path / "out.jsonl"
    records = [CHATS["anthropic"], CHATS["alpaca"]]
    import_file(db, write_lines(tmp_path / "in.jsonl", records), queue.id, ImportOptions())
    finish(db, queue, 1, correction='"It is dry."', dataset="golden")
    with db.write() as tx:
        datasets.take_snapshot(tx, datasets.find(tx, "golden").id, "one")
    finish(db, queue, 2, dataset="golden")

    assert export_dataset(db, "golden", path, "eval", "one").written == 1
    assert lines_of(path)[0]["expected"] == "It is dry."
    export_dataset(db, "golden", path, "chat")
    first, second = (line["messages"] for line in lines_of(path))
    assert [m["role"] for m in first] == ["system", "user", "assistant", "tool", "assistant"]
    assert first[2]["tool_calls"][0]["id"] == first[3]["tool_call_id"]
    assert [m["content"] for m in second] == [QUESTION, ANSWER]
    assert export_dataset(db, "golden", path, "preference")[:2] == (1, 1)
    (pair,) = lines_of(path)
    assert (pair["chosen"][0]["content"], pair["rejected"][0]["content"]) == ("It is dry.", ANSWER)
    assert pair["prompt"] == first[:-1]
