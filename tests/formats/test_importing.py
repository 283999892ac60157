import gzip
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.build import TONE, make_queue
from tests.support.importing import imported, parts_in, targets_in, write_lines
from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import ABSENT, WITHHELD_MARKER
from veri_desktop.formats import json_files
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.previewing import preview
from veri_desktop.store import bulk, score_configs, scores

ROWS = [{"id": n, "input": f"question {n}", "output": f"answer {n}"} for n in (1, 2, 3)]


def run(db, path, queue=None, **options):
    return import_file(db, path, queue and queue.id, ImportOptions(**options))


def answers(db, target):
    with db.read() as tx:
        return {(s.source, s.author_name): s.answer for s in scores.on_target(tx, target.id)}


def test_the_source_text_is_kept_as_it_was_written(db, tmp_path):
    line = '{"input": {"id":9007199254740993,"p":1.10,"a":1,"a":2}, "output": "\\ud83d\\u0000"}'
    (target,) = imported(db, write_lines(tmp_path / "a.jsonl", [line]))
    assert target.content.source == line
    parts = target.content.read()
    assert exact_json.dumps(parts.input) == '{"id": 9007199254740993, "p": 1.10, "a": 1, "a": 2}'
    assert parts.output == "\ud83d\0"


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
    run(workspace, write_lines(tmp_path / "a.jsonl", ROWS))
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if "gz" in name else text.encode())
    result = run(workspace, tmp_path / name, make_queue(workspace, 0))
    assert (result.records, result.new_targets, result.added_items) == (3, 0, 3)


def test_other_content_or_other_fields_make_new_targets(db, tmp_path):
    lines = ['{"id": 1, "input": "a", "output": 1.1}', '{"id": 1, "input": "a", "output": 1.10}']
    path = write_lines(tmp_path / "a.jsonl", lines)
    assert run(db, path).new_targets == 2
    assert run(db, path, input_field="input").new_targets == 0
    assert run(db, path, input_field="output", output_field="input").new_targets == 2


def test_identical_rows_without_ids_all_survive_once(db, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"input": "same", "output": "same"}] * 3)
    assert len({target.external_id for target in imported(db, path)}) == 3
    assert run(db, path).new_targets == 0


def test_bad_lines_are_named_and_nothing_is_kept_unless_they_are_skipped(db, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", ['{"input": ', ROWS[0], "", "[" * 300 + "]" * 300])
    path.write_bytes(path.read_bytes() + b'{"input": "caf\xe9"}\n')
    queue = make_queue(db, 0)
    with pytest.raises(Invalid) as refusal:
        run(db, path, queue)
    assert refusal.value.code == "bad_lines"
    causes = str(refusal.value).splitlines()[1:]
    assert [cause[:7] for cause in causes] == ["Line 1:", "Line 4:", "Line 5:"]
    assert "256 levels" in causes[1]
    assert "UTF-8" in causes[2]
    assert targets_in(db, queue) == []
    result = run(db, path, queue, skip_bad_lines=True)
    assert (result.new_targets, result.added_items, result.bad_lines) == (1, 1, 3)


def test_a_record_past_50_mb_is_refused_and_its_neighbours_are_read(workspace, tmp_path):
    huge = {"input": "x" * 50_000_000}
    result = run(workspace, write_lines(tmp_path / "a.jsonl", [huge, *ROWS]), skip_bad_lines=True)
    assert (result.records, result.bad_lines) == (3, 1)
    with pytest.raises(Invalid, match="50 MB"):
        run(workspace, write_lines(tmp_path / "a.json", [[ROWS[0], huge]]))


def test_a_broken_document_names_its_line(workspace, tmp_path):
    path = write_lines(tmp_path / "a.json", [json.dumps(ROWS, indent=1).replace('"answer 2"', "x")])
    with pytest.raises(Invalid, match="line 10"):
        run(workspace, path)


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
        run(workspace, tmp_path / name)
    with pytest.raises(Invalid, match=cause):
        preview(tmp_path / name, ImportOptions())


def test_a_field_that_no_record_has_is_refused(db, tmp_path):
    queue = make_queue(db, 0)
    with pytest.raises(Invalid, match=r"“ouptut”.*id, input, output"):
        run(db, write_lines(tmp_path / "a.jsonl", ROWS), queue, output_field="ouptut")
    assert targets_in(db, queue) == []
    with db.read() as tx:
        assert not bulk.needs_sweep(tx)


def test_nested_fields_are_offered_and_chosen_with_dots(workspace, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"key": "k", "x": {"q": "hi", "a": [False]}}])
    shown = preview(path, ImportOptions())
    assert (shown.fields, shown.input_field) == (["key", "x", "x.q", "x.a"], None)
    (target,) = imported(workspace, path, id_field="key", input_field="X.q", output_field="x.a.0")
    parts = target.content.read()
    assert (target.external_id, parts.input, parts.output) == ("k", "hi", False)


def test_an_ambiguous_date_is_named_and_not_guessed(workspace, tmp_path):
    path = write_lines(tmp_path / "a.csv", ["input,date", "a,21/03/2026", "b,04/03/2026"])
    assert "Line 3: “04/03/2026” is not a clear date" in run(workspace, path).summary
    assert [bool(target.occurred_at) for target in imported(workspace, path)] == [True, False]


def test_a_preview_stops_long_before_the_end(tmp_path):
    path = write_lines(tmp_path / "a.json", [json.dumps(ROWS * 20_000)[:-1] + ", broken"])
    assert len(preview(path, ImportOptions()).targets) == 20


def test_mapped_scores_are_stored_and_withheld_even_on_an_earlier_import(db, tmp_path):
    marks = [{"ana": "good", "gpt": "Bad", "gpt_reason": "Rude."}, {"ana": ""}, {"gpt": None}]
    path = write_lines(tmp_path / "a.jsonl", map(dict.__or__, ROWS, marks))
    queue = make_queue(db, 0)
    run(db, path, queue)
    result = run(db, path, human_scores=(("tone", "ana"),), judge_scores=(("tone", "gpt"),))
    assert (result.new_targets, result.scores) == (0, 2)
    first, second, _ = targets_in(db, queue)
    assert answers(db, first) == {("human", "ana"): "Good", ("judge", "gpt"): "Bad"}
    assert answers(db, second) == {}
    assert first.content.read(blind=True).record == ROWS[0] | dict.fromkeys(
        marks[0], WITHHELD_MARKER
    )


def test_rows_of_labels_join_their_targets_and_replace_older_labels(db, tmp_path):
    queue = make_queue(
        db, 0, {"pick": ConfigSpec(type="categorical", labels=numbered_labels("12"))}
    )
    run(db, write_lines(tmp_path / "a.jsonl", ROWS), queue)
    labels = write_lines(tmp_path / "b.csv", ["id,ana", "1,2.0", "2,N/A", "9,1"])
    result = run(db, labels, queue, human_scores=(("pick", "ana"),))
    assert (result.new_targets, result.added_items, result.scores) == (1, 1, 2)
    first, *_, empty = targets_in(db, queue)
    assert answers(db, first) == {("human", "ana"): "2"}
    assert empty.content.read().input is ABSENT
    result = run(db, write_lines(labels, ["id,ana", "1,1", "9,1"]), human_scores=(("pick", "ana"),))
    assert "Replaced 1 earlier score" in result.summary
    assert answers(db, first) == {("human", "ana"): "1"}


def test_labels_for_an_ambiguous_id_need_a_queue_and_wrong_labels_are_bad_lines(db, tmp_path):
    queue = make_queue(db, 0, {"tone": TONE})
    run(db, write_lines(tmp_path / "a.jsonl", ROWS), queue)
    run(db, write_lines(tmp_path / "b.jsonl", [ROWS[0] | {"output": "other"}]))
    labels, mapped = write_lines(tmp_path / "c.csv", ["id,ana", "1,Good"]), (("tone", "ana"),)
    with pytest.raises(Invalid, match="Line 2: 2 different targets"):
        run(db, labels, human_scores=mapped)
    assert run(db, labels, queue, human_scores=mapped).scores == 1
    with pytest.raises(Invalid, match="Line 2: “ana” is “Fine”, but “tone” takes one of Bad"):
        run(db, write_lines(labels, ["id,ana", "2,Fine"]), human_scores=mapped)
    with pytest.raises(NotFound, match="no score config"):
        run(db, labels, human_scores=(("tine", "ana"),))


def test_only_rows_of_labels_join_even_within_one_file(workspace, tmp_path):
    make_queue(workspace, 0)
    path, mapped = tmp_path / "a.jsonl", (("tone", "ana"),)
    write_lines(path, [ROWS[0], {"id": 1, "ana": "Good"}])
    result = run(workspace, path, human_scores=mapped)
    assert (result.new_targets, result.scores) == (1, 1)
    write_lines(path, [{"id": 1, "ana": "Bad", "tweet": "这个产品很好"}])
    assert run(workspace, path, human_scores=mapped).new_targets == 1
    assert (
        run(workspace, write_lines(path, [{"id": 1, "film": "Up", "rating": 4}])).new_targets == 1
    )


def test_carried_scores_get_configs_that_fit_all_their_values(db, tmp_path):
    def carrying(number, mood):
        return [
            {"name": "stars", "value": number, "source": "EVAL"},
            {"name": "mood/now", "value": 0, "stringValue": mood, "source": "ANNOTATION"},
            {"name": "safe", "value": 1, "stringValue": "True", "dataType": "BOOLEAN"},
        ]

    rows = [ROWS[0] | {"scores": carrying(0.5, "calm")}, ROWS[1] | {"scores": carrying(4, "cross")}]
    first, _ = imported(db, write_lines(tmp_path / "a.jsonl", rows))
    assert list(answers(db, first).values()) == [0.5, "calm", True]
    with db.read() as tx:
        assert score_configs.find(tx, "stars").spec.bounds == (0, 5)
        assert score_configs.find(tx, "mood-now").spec.allowed == "one of calm, cross"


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
