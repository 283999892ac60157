import pytest

from tests.support.build import CORRECT, TONE, finish, make_queue
from tests.support.calibrating import JUDGED, add_scores
from veri_desktop.domain.queues import Counts
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.targets import Content, Facts, NewTarget
from veri_desktop.store import calibration, items, queues, score_configs, scores, served, targets
from veri_desktop.sync import managing


def test_publishing_twice_adds_nothing(server, connect):
    admin = connect("root", "admin")
    local = make_queue(admin.database, 250, {"tone": TONE.changed(ordered=True)}, "mine")
    finish(admin.database, local, 2, ("Bad",), by=admin.me.name)
    with admin.database.write() as tx:
        scores.add(
            tx, items.at(tx, local.id, 1).target_id, NewScore(local.pins[0], "Bad", "judge", "j")
        )
    held = admin.held
    for _ in range(2):
        done = managing.publish(admin.database, local.id, admin.connection.id, held)
    assert done.summary == "Published 250 items, with 1 of your reviews."
    with server.database.read() as tx:
        queue = queues.find(tx, "mine")
        assert queues.counts(tx, queue.id) == Counts(249, 0, 1, 0)
        assert [s.author for s in scores.on_target(tx, items.at(tx, queue.id, 1).target_id)] == [
            "j"
        ]
    assert queue.pins[0].name == "tone-2", "The server's own “tone” asks another question."


@pytest.mark.parametrize("name", ["correct", "new-there"])
@pytest.mark.parametrize("repinned", [False, True])
def test_a_judge_on_a_later_version_can_be_calibrated_there(server, connect, name, repinned):
    admin = connect("root", "admin")
    local = make_queue(admin.database, 4, {name: CORRECT}, "mine")
    for position in (1, 2, 3):
        finish(admin.database, local, position, (True,), by=admin.me.name)
    with admin.database.write() as tx:
        judge = score_configs.revise(tx, local.pins[0].id, JUDGED)
        ids = [item.target_id for item in items.page(tx, local.id)]
        add_scores(tx, judge, ids, [True, True, False, False], "model")
        queues.update(tx, local.id, local.settings, [judge] if repinned else None)
    for _ in range(2):
        done = managing.publish(admin.database, local.id, admin.connection.id, admin.held)
        assert (done.reviews, done.left_out) == (3, 0)
    with server.database.read() as tx:
        (pin,) = queues.find(tx, "mine").pins
    figures = calibration.work_out(server.database, pin.id).figures
    assert (figures.agree, figures.n, pin.latest_version) == (2, 3, 2)


def test_what_filters_go_by_is_published_too(server, connect):
    admin = connect("root", "admin")
    local = make_queue(admin.database, 0, name="mine")
    facts = Facts("chat", "error", 12.5, 0.001, 7, "\ntier=gold\n")
    new = NewTarget("t", "0" * 8, Content.of(input="Hi"), thread_id="talk", facts=facts)
    with admin.database.write() as tx:
        items.add(tx, local, targets.add(tx, [new]).ids, {})
    managing.publish(admin.database, local.id, admin.connection.id, admin.held)
    with server.database.read() as tx:
        there = served.whole(tx, items.at(tx, queues.find(tx, "mine").id, 1).target_id)
    assert (there.thread_id, there.facts) == ("talk", facts)
