import pytest

from tests.support.build import finish, make_queue
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.selection import ScoreFilter, TargetRef
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.store import items, selection, targets


def test_a_shared_id_is_refused_until_it_is_narrowed_and_a_thread_means_its_latest(db):
    new = [
        NewTarget("1", digest, Content.of(input=digest), kind, application)
        for digest, kind, application in [
            ("a", "trace", ""),
            ("b", "trace", "shop"),
            ("c", "thread", "shop"),
            ("d", "thread", "shop"),
        ]
    ]
    with db.write() as tx:
        ids = targets.add(tx, new).ids
        with pytest.raises(Invalid, match="2 different targets"):
            selection.resolve(tx, [TargetRef(request_id="1")])
        references = [
            TargetRef(request_id="1", deployment_id="default"),
            TargetRef(target_id=ids[1]),
            TargetRef(thread_id="1", deployment_id="shop", target_revision="c"),
            TargetRef(thread_id="1", deployment_id="shop"),
            TargetRef(experiment_id="shop", item_id="1"),
        ]
        assert selection.resolve(tx, references * 300) == [*ids, None] * 300


def test_matching_scores_give_each_target_once_and_follow_amendments(db):
    queue = make_queue(db)
    for position, by in ((1, "ana"), (2, "ana"), (2, "ben"), (3, "ana")):
        finish(db, queue, position, ("Bad", False, 1), by=by)
    finish(db, queue, 3, ("Good", True, 5))
    with db.read() as tx:
        first, second, _ = (item.target_id for item in items.page(tx, queue.id))
        failed = ScoreFilter(evaluator="correct", passed=False)
        assert selection.from_scores(tx, queue, failed) == [second, first]
        assert selection.from_scores(tx, queue, failed, 1) == [second]
        with pytest.raises(Invalid, match="no pass rule"):
            selection.from_scores(tx, queue, failed.changed(evaluator="tone"))
