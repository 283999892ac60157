"""Reviewers racing through a queue on two workers, one of which is killed midway."""

import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx

from tests.support.api import SCORES, VERI, ok
from tests.support.build import add_items, exchanges, make_queue
from tests.support.server import server_process, wait_until
from veri_desktop.domain.queues import Counts
from veri_desktop.store import datasets, queues, tables


class Race(NamedTuple):
    seconds: float
    cut_off: int  # Requests that the kill left unanswered.


def race(location, *, items, reviewers):
    """Fails unless every item is completed exactly once."""
    cut_off, taken = [], []

    def post(client, path, body=None):
        for _ in range(20):
            try:
                return client.post(f"{VERI}/items/{path}", json=body)
            except httpx.TransportError:
                cut_off.append(path)
        raise AssertionError("The server stayed down.")

    def review(client):
        while (given := post(client, "next")).status_code != 204:
            taken.append(item := ok(given)["item"]["id"])
            done = post(client, f"{item}/complete", {"scores": SCORES, "correction": item})
            assert done.is_success or done.json()["error"]["code"] == "already_reviewed", done.text

    with server_process(location, "--workers", "2") as server:
        queue = make_queue(server.database, 0, dataset="golden", reservation_minutes=1440)
        for start in range(0, items, 2000):
            with server.database.write() as tx:
                add_items(tx, queue, exchanges(min(2000, items - start)))
        clients = [server.client(f"reviewer-{n}") for n in range(reviewers)]
        # Each worker must be up before the reviewers connect, or one would get them all.
        wait_until(lambda: len(server.worker_ids()) == 2)
        time.sleep(1)
        started = time.monotonic()
        with ThreadPoolExecutor(reviewers) as pool:
            running = [pool.submit(review, client) for client in clients]
            wait_until(lambda: len(taken) >= items // 2 or any(r.done() for r in running), 3600)
            busiest = max(server.worker_ids(), key=lambda pid: len(os.listdir(f"/proc/{pid}/fd")))  # noqa: PTH208
            os.kill(busiest, signal.SIGKILL)
            for reviewer in running:
                reviewer.result()
        seconds = time.monotonic() - started

        assert len(taken) == len(set(taken)) == items
        with server.database.read() as tx:
            assert queues.counts(tx, queue.id) == Counts(0, 0, items, 0)
            assert sorted(row.item_id for row in tx.all(tables.reviews.select())) == sorted(taken)
            per_target = Counter(row.target_id for row in tx.all(tables.scores.select()))
            assert list(per_target.values()) == [len(SCORES)] * items
            assert datasets.find(tx, "golden").head_row == items
    return Race(seconds, len(cut_off))
