import pytest

from tests.support.build import TONE, make_queue
from tests.support.importing import ROWS, imported, run_import, targets_in, write_lines
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import ABSENT, WITHHELD_MARKER
from veri_desktop.store import score_configs, scores


def answers(db, target):
    with db.read() as tx:
        return {(s.source, s.author_name): s.answer for s in scores.on_target(tx, target.id)}


def test_mapped_scores_are_stored_and_withheld_even_on_an_earlier_import(db, tmp_path):
    marks = [{"ana": "good", "gpt": "Bad", "gpt_reason": "Rude."}, {"ana": ""}, {"gpt": None}]
    path = write_lines(tmp_path / "a.jsonl", map(dict.__or__, ROWS, marks, strict=False))
    queue = make_queue(db, 0)
    run_import(db, path, queue)
    result = run_import(db, path, human_scores=(("tone", "ana"),), judge_scores=(("tone", "gpt"),))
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
    run_import(db, write_lines(tmp_path / "a.jsonl", ROWS), queue)
    labels = write_lines(tmp_path / "b.csv", ["id,ana", "1,2.0", "2,N/A", "9,1"])
    result = run_import(db, labels, queue, human_scores=(("pick", "ana"),))
    assert (result.new_targets, result.added_items, result.scores) == (1, 1, 2)
    first, *_, empty = targets_in(db, queue)
    assert answers(db, first) == {("human", "ana"): "2"}
    assert empty.content.read().input is ABSENT
    result = run_import(
        db, write_lines(labels, ["id,ana", "1,1", "9,1"]), human_scores=(("pick", "ana"),)
    )
    assert "Replaced 1 earlier score" in result.summary
    assert answers(db, first) == {("human", "ana"): "1"}


def test_labels_for_an_ambiguous_id_need_a_queue_and_wrong_labels_are_bad_lines(db, tmp_path):
    queue = make_queue(db, 0, {"tone": TONE})
    run_import(db, write_lines(tmp_path / "a.jsonl", ROWS), queue)
    run_import(db, write_lines(tmp_path / "b.jsonl", [ROWS[0] | {"output": "other"}]))
    labels, mapped = write_lines(tmp_path / "c.csv", ["id,ana", "1,Good"]), (("tone", "ana"),)
    with pytest.raises(Invalid, match="Line 2: 2 different targets"):
        run_import(db, labels, human_scores=mapped)
    assert run_import(db, labels, queue, human_scores=mapped).scores == 1
    with pytest.raises(Invalid, match="Line 2: “ana” is “Fine”, but “tone” takes one of Bad"):
        run_import(db, write_lines(labels, ["id,ana", "2,Fine"]), human_scores=mapped)
    with pytest.raises(NotFound, match="no score config"):
        run_import(db, labels, human_scores=(("tine", "ana"),))


def test_only_rows_of_labels_join_even_within_one_file(workspace, tmp_path):
    make_queue(workspace, 0)
    path, mapped = tmp_path / "a.jsonl", (("tone", "ana"),)
    write_lines(path, [ROWS[0], {"id": 1, "ana": "Good"}])
    result = run_import(workspace, path, human_scores=mapped)
    assert (result.new_targets, result.scores) == (1, 1)
    write_lines(path, [{"id": 1, "ana": "Bad", "tweet": "这个产品很好"}])
    assert run_import(workspace, path, human_scores=mapped).new_targets == 1
    assert (
        run_import(workspace, write_lines(path, [{"id": 1, "film": "Up", "rating": 4}])).new_targets
        == 1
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
