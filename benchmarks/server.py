"""Times every route of the team server over loopback, on a small database and on a large one.

    python -m benchmarks.server [--postgres] [--items N] [--all] [--race]

A tenth of the items are reviewed. It fails if the server has a route that is not timed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.server_data import build
from benchmarks.server_routes import NEXT_AND_COMPLETE, Tour
from tests.support.postgres import throwaway_cluster
from tests.support.race import race
from tests.support.server import server_process
from veri_desktop.store.workspace import open_workspace

SMALL = 5000
ROUNDS, REVIEWS_PER_ROUND = 5, 100
WORTH_A_LINE = 20  # Milliseconds.


def measure(location, count, rounds=ROUNDS, reviews=REVIEWS_PER_ROUND):
    """Each case's median in milliseconds, or for a review its 95th percentile."""
    began = time.monotonic()
    with closing(open_workspace(location)) as database:
        queue = build(database, count)
    print(f"Built {count:,} items in {time.monotonic() - began:.0f} s.", flush=True)
    with server_process(location, "--allow-private-webhooks") as server:
        tour = Tour(server, queue)
        for number in range(rounds):
            tour.round(number, reviews)
        if untimed := tour.untimed():
            sys.exit(f"These routes are not timed: {', '.join(untimed)}")
    return {
        case: sorted(times)[len(times) * 95 // 100]
        if case.route == NEXT_AND_COMPLETE
        else statistics.median(times)
        for case, times in tour.times.items()
    }


def goal_of(case):
    return None if case.bulk else 20 if case.route == NEXT_AND_COMPLETE else 100


def print_table(small, large, count, everything):
    print(f"\n{'Median in ms; p95 for next and complete':70}{SMALL:>7,}{count:>11,}  Goal")
    quick = []
    for case in sorted(large, key=lambda case: (goal_of(case) or 1000, -large[case])):
        goal, worst = goal_of(case), max(small[case], large[case])
        if goal == 100 and worst < WORTH_A_LINE and not everything:
            quick.append(case)
            continue
        title = ", ".join(filter(None, (case.route.replace("/v1", ""), case.note)))
        verdict = f"{goal}{' MISSED' * (worst > goal)}" if goal else "bulk"
        print(f"{title:70}{small[case]:7.1f}{large[case]:11.1f}  {verdict}")
    if quick:
        title, worst = f"The slowest of {len(quick)} others", (small, large)
        print("{:70}{:7.1f}{:11.1f}  100".format(title, *(max(map(t.get, quick)) for t in worst)))
    print(f"{len({case.route for case in large} - {NEXT_AND_COMPLETE})} routes in all.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="use a throwaway PostgreSQL")
    parser.add_argument("--items", type=int, help="default: a million, or 10,000 for the race")
    parser.add_argument("--all", action="store_true", help="list the quick routes too")
    parser.add_argument("--race", action="store_true", help="instead, 50 reviewers at once")
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.postgres:
            new_location = stack.enter_context(throwaway_cluster("-c fsync=on")).new_database
        else:

            def new_location():
                return Path(stack.enter_context(tempfile.TemporaryDirectory()), "bench.sqlite3")

        if not options.race:
            count = max(options.items or 1_000_000, SMALL)
            small, large = (measure(new_location(), size) for size in (SMALL, count))
            print_table(small, large, count, options.all)
            return
        count = options.items or 10_000
        result = race(new_location(), items=count, reviewers=50)
        print(
            f"50 reviewers completed {count:,} items exactly once in {result.seconds:.0f} s. "
            f"Killing a worker cut off {result.cut_off} requests."
        )


if __name__ == "__main__":
    main()
