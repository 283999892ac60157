"""Times the team server over loopback, on a large queue or with reviewers racing.

python -m benchmarks.server [--postgres] [--items N] [--race]
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.workload import make_item
from tests.support.api import OURS, VERI, check_out, codes, complete, entry, ok, submit, take
from tests.support.build import add_items, exchanges, make_queue
from tests.support.postgres import throwaway_cluster
from tests.support.race import race
from tests.support.server import server_process
from veri_desktop.domain.targets import Content
from veri_desktop.store import items, reviewers, reviews
from veri_desktop.store.workspace import open_workspace

CHUNK = 2000
IN_PLAY = 12_000  # The items that get reviewed here are 4 KB chats; the rest are short.


def fill(database, count):
    """The first twentieth of the queue is already finished."""
    queue, finished = make_queue(database, 0), count // 20
    for start in range(0, count, CHUNK):
        numbers = range(start, min(start + CHUNK, count))
        contents = exchanges(len(numbers))
        if finished <= start < finished + IN_PLAY:
            chats = map(make_item, numbers)
            contents = [Content.of(input=chat["input"], output=chat["output"]) for chat in chats]
        with database.write() as tx:
            add_items(tx, queue, contents)
            if start < finished:
                earlier = reviewers.named(tx, "earlier").id
                found = items.page(tx, queue.id, after=start, limit=CHUNK)
                batch = [entry(queue, item.id).review_by(earlier) for item in found]
                reviews.submit_many(tx, queue, batch)
    return queue


def report(title, call, times):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        call()
        taken.append((time.perf_counter() - began) * 1000)
    taken.sort()
    high = f"p95 {taken[times * 95 // 100]:.1f}" if times >= 20 else f"worst {taken[-1]:.1f}"
    print(f"{title}: p50 {statistics.median(taken):.1f} ms, {high} ms", flush=True)


def measure(location, count):
    with closing(open_workspace(location)) as database:
        queue = fill(database, count)
    with server_process(location) as server:
        ana, ben, admin = server.client("ana"), server.client("ben"), server.client("root", "admin")
        away = []

        def review():
            ok(complete(ana, take(ana)))

        def take_away():
            away.append(check_out(ben, count=1000, minutes=1440).items)
            assert len(away[-1]) == 1000

        def send_back():
            assert not any(codes(submit(ben, *(entry(queue, item.id) for item in away.pop()))))

        review()
        report("next and complete", review, 1000)
        report("queue counts", lambda: ok(ana.get(VERI)), 200)
        report("checkout of 1,000", take_away, 5)
        report("next and complete, 5,000 checked out", review, 200)
        report("queue counts, 5,000 checked out", lambda: ok(ana.get(VERI)), 200)
        report("submit of 1,000", send_back, 5)
        pages = {
            "pending items": f"{VERI}/items?status=pending",
            "own reviews": f"{OURS}/reviews?limit=50",
            "an evaluator's scores": "/v1/scores?evaluator=tone",
            "a trace's scores": "/v1/scores?evaluator=tone&request_id=req_1",
            "traces": "/v1/deployments/default/traces",
        }
        for title, path in pages.items():
            client = ana if title == "own reviews" else admin
            report(f"page of {title}", lambda: ok(client.get(path)), 5)  # noqa: B023


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL")
    parser.add_argument("--items", type=int, help="default: a million, or 10,000 for the race")
    parser.add_argument("--race", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.postgres:
            location = stack.enter_context(throwaway_cluster("-c fsync=on")).new_database()
        else:
            location = Path(stack.enter_context(tempfile.TemporaryDirectory()), "bench.sqlite3")
        if not options.race:
            measure(location, options.items or 1_000_000)
            return
        count = options.items or 10_000
        result = race(location, items=count, reviewers=50)
        print(
            f"50 reviewers completed {count:,} items exactly once in {result.seconds:.0f} s. "
            f"Killing a worker cut off {result.cut_off} requests."
        )


if __name__ == "__main__":
    main()
