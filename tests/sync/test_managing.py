from dataclasses import replace

import pytest

from tests.support.build import TONE
from tests.support.calibrating import add_scores, add_targets
from veri_desktop.domain.errors import Forbidden, NotFound, VeriError
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.remote import RemoteConfig, RemoteQueue
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import (
    cache,
    filling,
    queues,
    users,
)
from veri_desktop.sync import managing


@pytest.mark.parametrize("is_plain", [False, True])
def test_an_admin_makes_and_changes_queues_and_configs(server, connect, is_plain):
    server.network.plain = is_plain
    admin = connect("root", "admin")
    on = (admin.database, admin.connection.id)
    held = admin.held
    wanted = RemoteQueue("", QueueSettings(name="new"), (RemoteConfig("", "style", TONE),))
    queue_id = managing.save_queue(*on, wanted, held)
    with admin.database.read() as tx:
        there = cache.queue(tx, queue_id)
    reworded = replace(there.pins[0], spec=TONE.changed(description="How is it?"))
    assert managing.save_config(*on, reworded, held).version == 2
    changed = replace(
        there, settings=there.settings.changed(instructions="Go"), reviewers=("root",)
    )
    managing.save_queue(*on, changed, held)
    managing.save_queue(*on, replace(changed, archived=True), held)
    with server.database.read() as tx:
        made = queues.find(tx, "new")
        assert len(users.assigned(tx, made.id)) == (0 if is_plain else 1)
    assert (made.settings.instructions, made.pins[0].pin) == ("Go", "style@1")
    assert made.archived_at
    ana = connect()
    with pytest.raises(Forbidden):
        managing.save_queue(ana.database, ana.connection.id, wanted, ana.held)


def test_an_admin_samples_the_server_s_traces_into_its_queue(server, connect):
    with server.database.write() as tx:
        ids = add_targets(tx, 40, first=100)
        add_scores(tx, server.queue.pins[1], ids, [False] * 25 + [True] * 15, "model")
    admin = connect("root", "admin")
    failed = TraceFilter(
        score=ScoreFilter(evaluator="correct", passed=False, since=server.queue.created_at)
    )

    def fill(wanted, sample, only_count=False):
        queue_id = admin.queue().id
        filled = managing.fill_queue(
            admin.database, queue_id, wanted, sample, only_count, admin.held
        )
        with admin.database.read() as tx:
            total = queues.summaries(tx)[0].counts.total
        return filled.matching, filled.added, filled.already_present, total

    assert fill(failed, Sample(size=10, seed=3), only_count=True) == (25, 10, 0, 30)
    assert fill(failed, Sample(size=10, seed=3)) == (25, 10, 0, 40)
    assert fill(failed, Sample(size=10, seed=3)) == (25, 0, 10, 40)
    assert fill(TraceFilter(search='"answer 139"'), None) == (1, 1, 0, 41)
    with server.database.read() as tx:
        how = filling.additions_of(tx, server.queue.id)[1].selection
    assert (how["by"], how["seed"], how["user"]) == ("sample", 3, "root")


def test_an_admin_gives_and_revokes_keys_but_never_their_own(server, connect):
    admin = connect("root", "admin")
    on = (admin.database, admin.connection.id)
    server.keys["a/b"] = managing.add_user(*on, "a/b", "reviewer", admin.held)
    assert admin.status.connection.account.people == ("a/b", "root")
    newcomer = connect("a/b", folder="newcomer")
    with pytest.raises(Forbidden):
        managing.people(newcomer.database, newcomer.connection.id, newcomer.held)
    managing.revoke_user(*on, "A/B", admin.held)
    assert admin.status.connection.account.people == ("root",)
    assert [bool(user.revoked_at) for user in managing.people(*on, admin.held)] == [True, False]
    with pytest.raises(VeriError, match="did not accept the key"):
        newcomer.sync()
    with pytest.raises(VeriError, match="your own key"):
        managing.revoke_user(*on, "root", admin.held)
    with pytest.raises(NotFound):
        managing.revoke_user(*on, "nobody", admin.held)
