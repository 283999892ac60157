"""Counts SQLite's own steps, since each of its versions may plan a query differently."""

import pytest

from tests.support.build import finish, make_queue
from veri_desktop.store import holds, items, results, reviewers

SMALL, LARGE = 200, 2000


def steps(workspace, size, work):
    queue, taken = make_queue(workspace, size, name=f"of {size}"), []
    finish(workspace, queue, size - 1)
    finish(workspace, queue, size, outcome="skipped")
    with workspace.write() as tx:
        driver = tx.connection.connection.dbapi_connection
        driver.set_progress_handler(lambda: taken.append(1), 10)
        work(tx, queue)
        driver.set_progress_handler(None, 0)
    return len(taken)


@pytest.mark.parametrize("status", [None, "pending", "reserved", "completed", "skipped"])
def test_a_page_of_items_costs_the_same_in_a_longer_queue(workspace, status):
    def read(tx, queue):
        items.page(tx, queue.id, status=status, limit=20)

    assert steps(workspace, LARGE, read) < 2 * steps(workspace, SMALL, read) + 5


@pytest.mark.parametrize("reserve", [holds.reserve_next, holds.reserve_nearby])
def test_the_next_item_costs_the_same_in_a_longer_queue(workspace, reserve):
    def take(tx, queue):
        assert reserve(tx, queue, reviewers.me(tx).id).position == 1

    assert steps(workspace, LARGE, take) < 2 * steps(workspace, SMALL, take)


def test_each_item_of_an_export_costs_the_same_in_a_longer_queue(workspace, monkeypatch):
    def read(tx, queue):
        list(results.of_queue(tx, queue.id))

    monkeypatch.setattr(results, "_PAGE", 20)
    assert steps(workspace, LARGE, read) / LARGE < 1.2 * steps(workspace, SMALL, read) / SMALL
