import gzip
import json
from contextlib import closing

import pytest

from tests.support.build import CORRECT, finish, make_queue, review_of
from tests.support.families import TRACES
from tests.support.importing import targets_in, write_lines
from veri_desktop.domain import spans
from veri_desktop.domain.errors import Cancelled, Invalid, NotFound
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.formats.packs import open_pack, write_pack
from veri_desktop.store import browsing, comments, datasets, queues, results, reviews, score_configs
from veri_desktop.store.workspace import open_workspace


@pytest.fixture
def expert(tmp_path):
    with closing(open_workspace(tmp_path / "expert.sqlite3")) as database:
        yield database


@pytest.fixture
def queue(db, tmp_path):
    made = make_queue(db, 0, instructions="Be *fair*.", dataset="golden")
    rows = ['{"input": "a", "output": 1.10, "judge_reason": "SECRET"}', {"input": "b"}]
    path = write_lines(tmp_path / "in.jsonl", rows + TRACES["langfuse"])
    import_file(db, path, made.id, ImportOptions())
    return made


def sent(db, queue, to, path, **options):
    write_pack(db, queue.id, path, **options)
    result = open_pack(to, path)
    with to.read() as tx:
        return queues.get(tx, result.queue_id), result


def reviews_in(db, queue):
    with db.read() as tx:
        found = results.of_queue(tx, queue.id)
        return [[(name, *r.answers.values()) for name, r in result.reviews] for result in found]


def test_answers_come_back_under_the_experts_name_and_twice_is_harmless(
    db, queue, expert, tmp_path
):
    out, back = tmp_path / "out.veripack", tmp_path / "back.veripack"
    theirs, _ = sent(db, queue, expert, out)
    assert open_pack(expert, out).count == 0
    first, _, trace = targets_in(expert, theirs)
    assert theirs.settings.instructions == "Be *fair*."
    assert str(first.content.read().output) == "1.10"
    assert len(spans.outline(trace.content)) == 2
    review = finish(expert, theirs, 1, ("Bad", False, 0), by="Dr Lee", correction="2", dataset="x")
    finish(expert, theirs, 2, by="Dr Lee")
    with expert.write() as tx:
        comments.add(tx, first.id, review.reviewer_id, "Odd")
    with db.write() as tx:
        extra = score_configs.create(tx, "added-since", CORRECT)
        queues.update(tx, queue.id, queue.settings, [*queue.pins, extra])

    assert [sent(expert, theirs, db, back)[1].count for _ in range(2)] == [2, 0]
    assert reviews_in(db, queue) == [
        [("Dr Lee", "Bad", False, 0)],
        [("Dr Lee", "Good", True, 4)],
        [],
    ]
    with db.read() as tx:
        assert [c.body for c in next(results.of_queue(tx, queue.id)).comments] == ["Odd"]
        assert len(datasets.rows(tx, datasets.find(tx, "golden").id)) == 1

    with expert.write() as tx:
        reviews.undo(tx, theirs, review.reviewer_id)
    finish(expert, theirs, 1, ("Good", True, 5), by="Dr Lee")
    sent(expert, theirs, db, tmp_path / "later.veripack")
    open_pack(db, back)
    assert reviews_in(db, queue) == [[("Dr Lee", "Good", True, 5)], [], []]
    with pytest.raises(NotFound, match="where the pack was made"):
        open_pack(expert, back)


def test_a_pack_can_be_reviewed_where_it_was_made(db, queue, tmp_path):
    copy, _ = sent(db, queue, db, tmp_path / "out.veripack")
    finish(db, queue, 1)
    for position in (1, 2):
        finish(db, copy, position)
    _, result = sent(db, copy, db, tmp_path / "back.veripack")
    assert result.count == 1
    assert "Left out 1: That person has already reviewed" in result.summary


@pytest.mark.parametrize("blind", [None, False])
def test_a_blind_pack_holds_no_verdicts(db, queue, tmp_path, blind):
    finish(db, queue, 2, note="NOTE")
    write_pack(db, queue.id, tmp_path / "out.veripack", blind)
    data = gzip.decompress((tmp_path / "out.veripack").read_bytes())
    assert (b"SECRET" in data, b"EVAL" in data, b"NOTE" in data) == (*[blind is False] * 2, False)


def test_a_damaged_or_newer_pack_changes_nothing(db, queue, expert, tmp_path):
    path = tmp_path / "out.veripack"
    write_pack(db, queue.id, path)
    header, item, *rest = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    layouts = [{"input": {}}, {"input": {"path": 1}}, {"spans": [[1]]}, {"withheld": [[]]}, []]
    cases = [([header, item | {"layout": json.dumps(bad)}, *rest], "line 2") for bad in layouts]
    cases += [([header, item], "incomplete at line 3"), ([item], "not a review pack")]
    cases += [([header | {"veripack": 2}], "newer"), ([header, item | {"source": "{"}], "line 2")]
    for lines, cause in cases:
        with pytest.raises(Invalid, match=cause):
            open_pack(expert, write_lines(path, lines))
    with expert.read() as tx:
        assert (queues.summaries(tx), score_configs.latest(tx)) == ([], [])


def test_opening_a_pack_that_is_cancelled_at_any_point_leaves_nothing(db, queue, expert, tmp_path):
    write_pack(db, queue.id, tmp_path / "out.veripack")
    for last in range(3):
        calls = iter(range(last, -1, -1))

        def cancel(_progress, calls=calls):
            if not next(calls):
                raise Cancelled

        with pytest.raises(Cancelled):
            open_pack(expert, tmp_path / "out.veripack", cancel)
        with expert.read() as tx:
            assert (queues.summaries(tx), score_configs.latest(tx)) == ([], [])
        assert len(browsing.page(expert, TraceFilter())) == 0


def test_two_experts_on_one_item_both_come_back_in_one_pack(db, queue, expert, tmp_path):
    theirs, _ = sent(db, queue, expert, tmp_path / "out.veripack")
    for name, position in (("ana", 1), ("ben", 1), ("ben", 2)):
        finish(expert, theirs, position, by=name)
    assert sent(expert, theirs, db, tmp_path / "back.veripack")[1].count == 3
    assert [sorted(r[0] for r in on) for on in reviews_in(db, queue)] == [
        ["ana", "ben"],
        ["ben"],
        [],
    ]


def test_a_merge_that_is_stopped_says_so_and_another_finishes_it(workspace, expert, tmp_path):
    def cancel(progress):
        if progress.message == "Merging answers" and progress.fraction:
            raise Cancelled

    queue, back = make_queue(workspace, 300), tmp_path / "back.veripack"
    theirs, _ = sent(workspace, queue, expert, tmp_path / "out.veripack")
    with expert.write() as tx:
        reviews.submit_many(tx, theirs, [review_of(tx, theirs, n) for n in range(1, 301)])
    write_pack(expert, theirs.id, back)
    with pytest.raises(Cancelled, match=r"Stopped after \d+ reviews") as stopped:
        open_pack(workspace, back, cancel)
    assert open_pack(workspace, back).count == 300 - int(str(stopped.value).split()[2])
    assert reviews_in(workspace, queue) == [[("ana", "Good", True, 4)]] * 300


def test_a_pack_under_another_name_is_not_taken_for_records(db, queue, tmp_path):
    write_pack(db, queue.id, tmp_path / "out.veripack")
    renamed = (tmp_path / "out.veripack").rename(tmp_path / "out.gz")
    with pytest.raises(Invalid, match="is a review pack"):
        import_file(db, renamed, None, ImportOptions())


def test_a_pack_with_no_answers_says_so(db, queue, expert, tmp_path):
    theirs, _ = sent(db, queue, expert, tmp_path / "out.veripack")
    assert "holds no answers" in sent(expert, theirs, db, tmp_path / "back.veripack")[1].summary
