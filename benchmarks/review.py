"""Times the review loop from outside: a real key event under Xvfb to changed pixels.

python -m benchmarks.review [--items 1000 100000] [--reviews 200] [--during-import]
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.workload import LARGE_SHAPES, make_large, write_items
from tests.support.desktop import desktop, wait_until

WARM_UP = 3
CONTENT = (230, 300, 660, 40)  # Part of the conversation: left, top, width, height.
ANSWERS = (950, 60, 320, 50)  # The first question's buttons.


def command(home, *arguments, wait=True):
    environment = os.environ | {"VERI_DESKTOP_HOME": str(home)}
    line = [sys.executable, "-m", "veri_desktop", *map(str, arguments)]
    if wait:
        return subprocess.run(line, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return subprocess.Popen(line, env=environment, stdout=subprocess.DEVNULL)


def seconds_of(home, *arguments):
    started = time.perf_counter()
    command(home, *arguments)
    return time.perf_counter() - started


def make_rubric(home):
    """The peers' own: four labels, true or false, and 1 to 5."""
    create = ("score-configs", "create")
    command(home, *create, "category", "--type", "categorical", "--labels", "a,b,c,d")
    command(home, *create, "safe", "--type", "boolean", "--pass-when", "true")
    command(home, *create, "rating", "--type", "numeric", "--min", 1, "--max", 5)
    pins = [word for name in ("category", "safe", "rating") for word in ("--score-config", name)]
    for queue in ("bench", "other"):
        command(home, "queues", "create", queue, *pins)


def make_workspace(home, items_file):
    """Gives the seconds that the import took."""
    make_rubric(home)
    return seconds_of(home, "import", items_file, "--queue", "bench")


def review_one(screen, number, pause, reading=0, watch=CONTENT):
    """Milliseconds from Enter until the next item's text is on the screen."""
    time.sleep(reading)
    for key in (number % 4 + 1, number % 2, number % 5 + 1):
        time.sleep(pause)
        screen.press(str(key))
    time.sleep(pause)
    before, started = screen.pixels(*watch), time.perf_counter()
    screen.press("Return")
    wait_until(lambda: screen.pixels(*watch) != before, pause=0.0002)
    return (time.perf_counter() - started) * 1000


def p95(times):
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def spread(times):
    middle = statistics.median(times)
    return f"p50 {middle:.1f} ms, p95 {p95(times):.1f} ms, worst {max(times):.1f} ms"


def memory_mb(process, kind):
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return int(re.search(rf"^{kind}:\s+(\d+)", rollup, re.MULTILINE)[1]) / 1024


def open_queue(screen, home, queue="bench"):
    started = time.perf_counter()
    process = screen.launch(home, "review", queue)
    screen.wait_for_button()
    return process, time.perf_counter() - started


def launch_seconds(screen, home):
    os.sync()
    launches = []
    for _ in range(7):
        process, seconds = open_queue(screen, home)
        launches.append(seconds)
        screen.kill(process)
    return statistics.median(launches)


def measure(screen, folder, count, options):
    home, items_file = folder / f"home-{count}", folder / f"items-{count}.jsonl"
    write_items(items_file, count)
    make_workspace(home, items_file)
    print(f"{count:,} items: launch to first item {launch_seconds(screen, home):.2f} s")

    process, _ = open_queue(screen, home)
    times = [review_one(screen, n, options.pause) for n in range(WARM_UP + options.reviews)]
    print(f"  Enter to next item: {spread(times[WARM_UP:])}")
    print(
        f"  memory: {memory_mb(process, 'Pss'):.0f} MB PSS, {memory_mb(process, 'Rss'):.0f} MB RSS"
    )
    queues = json.loads(command(home, "queues", "list", "--json"))
    assert queues[0]["counts"]["completed"] == len(times)

    if options.during_import:
        arguments = ("import", items_file, "--queue", "other", "--application", "second")
        importer, started, times = command(home, *arguments, wait=False), time.monotonic(), []
        while importer.poll() is None:
            times.append(review_one(screen, len(times), options.pause))
        took = time.monotonic() - started
        print(f"  while importing as many again ({took:.0f} s): {spread(times)}")
    screen.kill(process)


def measure_large(screen, folder, shape):
    home, items_file = folder / f"home-{shape}", folder / f"{shape}.jsonl"
    items_file.write_text("".join(json.dumps(make_large(n, shape)) + "\n" for n in range(12)))
    make_workspace(home, items_file)
    process, _ = open_queue(screen, home)
    # With no pause, the next item has not been prepared ahead.
    at_once = [review_one(screen, n, 0) for n in range(5)]
    after_reading = [review_one(screen, n, 0.15) for n in range(5)]
    medians = [f"{statistics.median(times):.0f} ms" for times in (after_reading, at_once)]
    print(f"5 MB item, {shape}: {medians[0]}, or {medians[1]} with no pause between keys")
    screen.kill(process)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--reviews", type=int, default=200)
    parser.add_argument("--pause", type=float, default=0.04, help="seconds between keys")
    parser.add_argument("--during-import", action="store_true")
    parser.add_argument("--large", action="store_true", help="also time 5 MB items")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, desktop() as screen:
        for count in options.items:
            measure(screen, Path(folder), count, options)
        for shape in LARGE_SHAPES if options.large else ():
            measure_large(screen, Path(folder), shape)


if __name__ == "__main__":
    main()
