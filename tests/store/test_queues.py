import pytest

from tests.support.build import CORRECT, TONE, add_items, exchanges, finish, make_queue
from veri_desktop.domain.errors import Conflict, Invalid, NotFound
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.store import holds, queues, reviewers, score_configs, tables


def test_an_edit_is_a_new_version_and_no_change_is_none(db):
    with db.write() as tx:
        first = score_configs.create(tx, "tone", TONE)
        assert score_configs.revise(tx, first.id, TONE).version == 1
        score_configs.revise(tx, first.id, TONE.changed(ordered=True))
        assert [score_configs.find(tx, pin).spec.ordered for pin in ("TONE@1", "tone")] == [
            False,
            True,
        ]
        with pytest.raises(NotFound, match="no version 3"):
            score_configs.find(tx, "tone@3")


@pytest.mark.parametrize(
    ("target_type", "pins", "cause"),
    [
        ("trace", [], "at least one"),
        ("trace", ["turn", "turn"], "listed twice"),
        ("trace", ["whole"], "does not fit a trace queue"),
        ("thread", ["turn"], "does not fit a thread queue"),
        ("experiment_item", ["turn", "whole"], "must all score"),
        ("trace", ["old"], "archived"),
    ],
)
def test_pins_must_fit_the_queue(db, target_type, pins, cause):
    with db.write() as tx:
        score_configs.create(tx, "turn", CORRECT)
        score_configs.create(tx, "whole", CORRECT.changed(scope="thread"))
        score_configs.set_archived(tx, score_configs.create(tx, "old", CORRECT).id, True)
        configs = [score_configs.find(tx, pin) for pin in pins]
    with pytest.raises(Invalid, match=cause), db.write() as tx:
        queues.create(tx, QueueSettings(name="q", target_type=target_type), configs)
    with db.read() as tx:
        assert queues.summaries(tx) == []


def test_a_name_is_unique_in_its_connection_and_qualified_across_them(db):
    local = make_queue(db)
    with pytest.raises(Conflict, match="already a queue"):
        make_queue(db, name="Refunds")
    with db.write() as tx:
        tx.insert(tables.connections, {"id": "c2", "name": "team"})
        remote = queues.create(tx, local.settings, local.pins, "c2")
        with pytest.raises(Invalid, match="team/refunds"):
            queues.find(tx, "refunds")
        assert (queues.find(tx, "team/refunds"), queues.find(tx, "local/refunds")) == (
            remote,
            local,
        )


@pytest.mark.parametrize("change", [{"target_type": "span"}, {"reviews_per_item": 2}])
def test_settings_that_would_change_past_work_are_fixed(db, change):
    queue = make_queue(db)
    finish(db, queue, 1)
    with pytest.raises(Invalid, match="cannot change"), db.write() as tx:
        queues.update(tx, queue.id, queue.settings.changed(**change))


def test_an_archived_queue_gives_no_items_and_a_deleted_one_frees_its_name(db):
    queue = make_queue(db)
    with db.write() as tx:
        queues.set_archived(tx, queue.id, True)
        with pytest.raises(Conflict, match="archived"):
            holds.reserve_next(tx, queues.get(tx, queue.id), reviewers.me(tx).id)
        queues.delete(tx, queue.id)
    assert make_queue(db).id != queue.id


def test_a_backlog_is_growing_after_three_recent_days_that_each_ended_higher(db, clock):
    queue, growing = make_queue(db, 0), []
    for days, added in ((0, 1), (0, 1), (1, 1), (0, 1), (2, 1), (27, 0)):
        clock.advance(days=days)
        with db.write() as tx:
            add_items(tx, queue, exchanges(added))
            growing.append(queues.summaries(tx)[0].backlog_growing)
    assert growing == [False, False, False, False, True, False]


def test_items_that_wait_only_for_others_are_not_left_to_do_here():
    here = Counts(2, 0, 9, 1)
    assert queues.left_here(here, here) == 2
    assert queues.left_here(here, Counts(28, 2, 0, 0)) == 20
    assert queues.left_here(here, Counts(3, 2, 25, 0)) == 5
    assert queues.left_here(here, Counts(4, 0, 0, 0)) == 0
