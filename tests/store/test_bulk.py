import subprocess
import sys
import threading
import time

import pytest
from sqlalchemy import func, select

from tests.support.build import add_items, exchanges, finish, make_queue
from tests.support.importing import write_lines
from veri_desktop.domain.errors import Cancelled, Conflict, NotFound
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.targets import NewTarget
from veri_desktop.formats.importing import ImportOptions, import_file
from veri_desktop.store import browsing, bulk, queues, reviewers, score_configs, tables, targets

NEW = [NewTarget(f"new_{n}", "d", content) for n, content in enumerate(exchanges(2))]


def rows_in(db, *names):
    with db.read() as tx:
        counts = (select(func.count()).select_from(getattr(tables, name)) for name in names)
        return [tx.scalar(query) for query in counts]


def visible(db, queue):
    with db.read() as tx:
        size = queues.counts(tx, queue.id).total
    return size, len(browsing.page(db, TraceFilter()))


def stage(batch):
    with batch.pacer.step() as tx:
        batch.enqueue(tx, batch.add_targets(tx, NEW))


def test_a_batch_is_hidden_until_one_commit_publishes_it(db):
    queue = make_queue(db, 3)
    with bulk.batch(db, queue.id) as batch:
        stage(batch)
        finish(db, queue, 1)
        bulk.sweep(db)
        assert visible(db, queue) == (3, 3)
        with pytest.raises(Conflict, match="import is filling"), db.write() as tx:
            add_items(tx, queue, exchanges(1))
        with db.write() as tx:
            assert batch.publish(tx, {"by": "file"}) == 2
    assert visible(db, queue) == (5, 5)


def test_an_abandoned_batch_leaves_only_what_someone_else_added_too(db):
    queue = make_queue(db, 3)
    with bulk.batch(db, queue.id) as batch:
        stage(batch)
        with db.write() as tx:
            targets.add(tx, NEW[:1])
    assert rows_in(db, "items", "targets", "contents", "batches") == [3, 4, 4, 0]


@pytest.mark.parametrize("pinned_meanwhile", [False, True])
def test_cancelling_at_the_last_moment_leaves_only_what_is_in_use(db, tmp_path, pinned_meanwhile):
    def cancel(progress):
        if progress.message == "Finishing":
            if pinned_meanwhile:
                with db.write() as tx:
                    queues.update(tx, queue.id, queue.settings, [score_configs.find(tx, "stars")])
            raise Cancelled

    carried = [{"name": "stars", "value": 4}, {"name": "tone", "value": 1}]
    rows = [{"input": n, "ana": "Bad", "ben": "Bad", "scores": carried} for n in range(1200)]
    path, queue = write_lines(tmp_path / "a.jsonl", rows), make_queue(db, 0)
    with db.write() as tx:
        reviewers.named(tx, "ana")
    options = ImportOptions(human_scores=(("tone", "ana"), ("tone", "ben")))
    with pytest.raises(Cancelled):
        import_file(db, path, queue.id, options, cancel)
    assert rows_in(db, "items", "targets", "scores", "batches", "settings") == [0] * 5
    assert rows_in(db, "reviewers", "score_configs") == [1, 3 + pinned_meanwhile]
    import_file(db, path, queue.id, options)
    assert rows_in(db, "reviewers", "score_configs", "settings") == [2, 5, 0]


def test_a_queue_deleted_meanwhile_fails_the_batch_and_its_scores_outlive_the_sweep(db):
    queue = make_queue(db, 3)
    finish(db, queue, 1)
    with bulk.batch(db, queue.id) as batch:
        stage(batch)
        with db.write() as tx:
            queues.delete(tx, queue.id)
        with pytest.raises(NotFound), db.write() as tx:
            batch.publish(tx, {})
    bulk.sweep(db)
    assert rows_in(db, "queues", "items", "targets", "scores", "reviews") == [0, 0, 3, 3, 1]
    with db.read() as tx:
        assert not bulk.needs_sweep(tx)


def test_a_second_bulk_write_waits_for_the_first(db):
    queue, waiting, added = make_queue(db, 0), threading.Event(), []

    def second():
        added.append(bulk.enqueue(db, queue.id, [], {}, lambda progress: waiting.set()))

    thread = threading.Thread(target=second)
    with bulk.batch(db, queue.id) as batch:
        stage(batch)
        thread.start()
        assert waiting.wait(10)
        with db.write() as tx:
            batch.publish(tx, {})
    thread.join()
    assert (added, visible(db, queue)) == ([0], (2, 2))


def test_steps_shrink_once_someone_else_writes(workspace):
    queue = make_queue(workspace, 3)
    with bulk.batch(workspace, None) as batch:
        stage(batch)
        alone = batch.pacer.rows
        finish(workspace, queue, 1)
        stage(batch)
        assert batch.pacer.rows * 20 < alone


def test_a_killed_import_shows_nothing_and_loses_no_review(db, tmp_path):
    queue = make_queue(db, 3)
    path = write_lines(tmp_path / "a.jsonl", ({"input": n} for n in range(60_000)))
    command = [sys.executable, "-m", "veri_desktop", "import", path, "--queue", queue.name]
    with subprocess.Popen([*command, "--database", db.location]) as importing:
        while rows_in(db, "items") == [3] and importing.poll() is None:
            time.sleep(0.01)
        finish(db, queue, 1)
        importing.kill()
    assert visible(db, queue) == (3, 3)
    assert rows_in(db, "batches") == [1]
    # The next bulk write clears up first, so its items follow on without a gap.
    import_file(db, write_lines(path, [{"input": 0}]), queue.id, ImportOptions())
    assert visible(db, queue) == (4, 4)
    assert rows_in(db, "items", "contents", "batches", "reviews") == [4, 4, 0, 1]
