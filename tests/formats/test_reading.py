from tests.support.importing import imported, parts_in, run_import, write_lines
from veri_desktop.domain.targets import WITHHELD_MARKER


def test_identical_rows_without_ids_all_survive_once(db, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"input": "same", "output": "same"}] * 3)
    assert len({target.external_id for target in imported(db, path)}) == 3
    assert run_import(db, path).new_targets == 0


def test_a_thread_queue_groups_records_in_order_of_time(db, tmp_path):
    rows = [
        {
            "session_id": "s",
            "time": "2026-01-02",
            "input": "And now?",
            "output": "Rain",
            "judge": 1,
        },
        {"input": "Alone", "output": "Yes"},
        {
            "metadata": {"sessionId": "s"},
            "time": "2026-01-01",
            "input": "Weather?",
            "output": "Sun",
        },
    ]
    alone, thread = imported(db, write_lines(tmp_path / "a.jsonl", rows), kind="thread")
    parts = thread.content.read(blind=True)
    assert (alone.kind, thread.kind, thread.external_id) == ("thread", "thread", "s")
    assert [turn["content"] for turn in parts.input] == ["Weather?", "Sun", "And now?"]
    assert parts.output == {"role": "assistant", "content": "Rain"}
    assert parts.record["traces"][1]["judge"] == WITHHELD_MARKER


def test_experiment_items_keep_their_experiment_and_expected_answer(workspace, tmp_path):
    row = {
        "experiment_id": "exp",
        "item_id": "3.1",
        "question": "2+2",
        "response": "5",
        "answer": 4,
    }
    (item,) = imported(workspace, write_lines(tmp_path / "a.jsonl", [row]), kind="experiment_item")
    parts = item.content.read()
    assert (item.kind, item.application, item.external_id) == ("experiment_item", "exp", "3.1")
    assert (parts.input, parts.output, parts.expected) == ("2+2", "5", 4)


def test_an_event_log_is_one_conversation_for_each_session(workspace, tmp_path):
    def event(session, role, text):
        return {"type": role, "sessionId": session, "message": {"role": role, "content": text}}

    log = [{"type": "summary"}, event("a", "user", "Hi"), event("b", "user", "Yo")]
    log += [event("a", "assistant", "Hello"), event("b", "assistant", "Hey")]
    found = imported(workspace, write_lines(tmp_path / "log.jsonl", log))
    assert [target.external_id for target in found] == ["a", "b"]
    assert [(parts.input, parts.output) for parts in parts_in(found)] == [
        (log[:2], log[3]),
        (log[2:3], log[4]),
    ]
