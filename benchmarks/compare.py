"""Times Veri Desktop and, optionally, its peers, on the same items in one run.

    python -m benchmarks.compare [--peers ../shared/peers] [--items 1000 100000]

Ours is worked from outside, at the pace that the peers' scripts type. A host's speed drifts, so
with peers ours runs both before and after them, and its worse figure counts.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks import peers
from benchmarks.review import (
    WARM_UP,
    launch_seconds,
    make_workspace,
    memory_mb,
    open_queue,
    p95,
    review_one,
    seconds_of,
)
from benchmarks.workload import SHAPES, make_item, write_items
from tests.support.desktop import desktop

REVIEWS = 50
KEY_GAP, READING = 0.12, 0.38  # Half a second passes before an item's first key.
LARGE_QUEUE = 100_000
LONGEST_P95_MS = 16
# Each figure's title and unit, and the lead that we want on a small queue and on a large one.
ROWS = {
    "next": ("Enter to next item, p50", "ms", 10, 10),
    "next_p95": ("Enter to next item, p95", "ms", None, None),
    "launch": ("Launch to first item", "s", 2, 5),
    "memory": ("Memory (PSS)", "MB", 4, 4),
    "many_messages": ("A 5 MB item: 1,250 messages", "ms", 10, 10),
    "one_long_output": ("A 5 MB item: one long output", "ms", 10, 10),
    "import": ("Import", "s", None, 2),
    "export": ("Export", "s", None, 20),
}


def measure_ours(items_file, *, large):
    with tempfile.TemporaryDirectory() as folder, desktop() as screen:
        home, exported = Path(folder, "home"), Path(folder, "out.jsonl")
        figures = {"import": make_workspace(home, items_file)}
        figures["launch"] = launch_seconds(screen, home)
        process, _ = open_queue(screen, home)
        times = [review_one(screen, n, KEY_GAP, READING) for n in range(WARM_UP + REVIEWS)]
        figures["next"] = statistics.median(times[WARM_UP:])
        figures["next_p95"] = p95(times[WARM_UP:])
        figures["memory"] = memory_mb(process, "Pss")
        screen.kill(process)
        figures["export"] = seconds_of(home, "export", "bench", "-o", exported)
        with exported.open(encoding="utf-8") as lines:
            assert sum(bool(json.loads(line)["reviews"]) for line in lines) == len(times)
        for shape in SHAPES[1:] if large else ():
            figures[shape] = time_large(screen, Path(folder, shape), shape)
    return figures


def time_large(screen, home, shape):
    """As for the peers: the time to reach a 5 MB item from a usual one, three times."""
    items_file = home.with_suffix(".jsonl")
    records = (make_item(n, shape if n % 2 else "normal") for n in range(7))
    items_file.write_text("".join(json.dumps(record) + "\n" for record in records))
    make_workspace(home, items_file)
    process, _ = open_queue(screen, home)
    times = [review_one(screen, n, KEY_GAP, READING) for n in range(6)]
    screen.kill(process)
    return statistics.median(times[::2])


def rounded(figure):
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def print_table(count, ours, theirs):
    print(f"\n| {count:,} items | Ours | {''.join(f'{peer} | ' for peer in theirs)}Lead | Goal |")
    print("|---" * (4 + len(theirs)) + "|")
    for name, (title, unit, *goals) in ROWS.items():
        if name not in ours:
            continue
        figures = [ours[name], *(peer[name] for peer in theirs.values())]
        lead = min(filter(None, figures[1:]), default=0) / ours[name]
        wanted, goal = goals[count >= LARGE_QUEUE], ""
        if name == "next_p95":
            goal = f"{LONGEST_P95_MS} ms{'' if ours[name] <= LONGEST_P95_MS else ', missed'}"
        elif wanted:
            goal = f"{wanted}×{', missed' if 0 < lead < wanted else ''}"
        cells = [f"{rounded(figure)} {unit}" if figure else "" for figure in figures]
        print(f"| {title} | {' | '.join(cells)} | {f'{lead:.1f}×' if lead else ''} | {goal} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="*", default=[1000, LARGE_QUEUE])
    parser.add_argument("--peers", type=Path, help="the folder of the scripts that time them")
    options = parser.parse_args()
    for count in options.items:
        large = count == options.items[0]  # 5 MB items have a queue of their own, so once will do.
        with tempfile.TemporaryDirectory() as scratch:
            items_file, theirs = Path(scratch, "items.jsonl"), {}
            write_items(items_file, count)
            ours = measure_ours(items_file, large=large)
            if options.peers:
                for peer in peers.PEERS:
                    theirs[peer] = peers.measure(peer, options.peers, count, scratch, large=large)
                again = measure_ours(items_file, large=large)
                ours = {name: max(figure, again[name]) for name, figure in ours.items()}
        print_table(count, ours, theirs)


if __name__ == "__main__":
    main()
