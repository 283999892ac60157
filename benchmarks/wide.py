"""Times every screen and small command on a small workspace and on a very large one.

    python -m benchmarks.wide [--items 1000000] [--keep FOLDER]

A tenth of the items are reviewed. Screens are timed in the process, under Xvfb, from the key to
the end of painting with the screen's data loaded; a stall is the longest the event loop was held.
"""

import argparse
import json
import os
import random
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks.review import command, make_workspace
from benchmarks.workload import VOCABULARY
from tests.support.desktop import desktop
from tests.support.window import Driver
from veri_desktop.domain.reviews import Review
from veri_desktop.store import items, queues, reviewers, reviews, search
from veri_desktop.store.workspace import FILE_NAME, open_workspace
from veri_desktop.ui.jobs import JobRunner
from veri_desktop.ui.loader import Loader

KEYS = (
    ("open the queue", "Enter"),
    ("answer and complete", "1 1 1 Enter"),
    ("undo", "u"),
    ("browse", "Right"),
    ("next view", "v"),
    ("find", "/ r e Esc"),
    ("list the items", "i"),
    ("filter the list", "Right"),
    ("Traces", "Ctrl+2"),
    ("open a trace", "Enter"),
    ("Scores", "Ctrl+3"),
    ("Datasets", "Ctrl+4"),
    ("Calibration", "Ctrl+5"),
    ("Score configs", "Ctrl+6"),
    ("Queues", "Ctrl+1"),
)
COMMANDS = (
    "queues list",
    "queues items bench --status completed",
    "score-configs list",
    "traces list",
    "traces list --search refund",
    "scores list",
    "scores summary",
    "datasets list",
    "agreement safe",
)


def build(home, count):
    home.mkdir(parents=True)
    rng, source = random.Random(1), home / "items.jsonl"
    with source.open("w") as file:
        for number in range(count):
            asked, said = (" ".join(rng.choices(VOCABULARY, k=25)) for _ in range(2))
            file.write(json.dumps({"id": f"req_{number}", "input": asked, "output": said}) + "\n")
    make_workspace(home, source)
    source.unlink()
    database = open_workspace(home / FILE_NAME)
    for start in range(0, count // 10, 100):
        with database.write() as tx:
            queue, me = queues.find(tx, "bench"), reviewers.me(tx)
            for item in items.page(tx, queue.id, after=start, limit=100):
                answers = (rng.choice("abcd"), rng.random() < 0.8, rng.randint(1, 5))
                pinned = {pin.version_id: a for pin, a in zip(queue.pins, answers, strict=True)}
                dataset = "golden" if item.position % 10 == 0 else None
                review = Review(item_id=item.id, reviewer_id=me.id, answers=pinned, dataset=dataset)
                reviews.submit(tx, queue, review)
    search.update_index(database)
    database.close()


def time_keys(ui, keys):
    def busy():
        loading = any(loader.busy for loader in ui.screen.findChildren(Loader))
        return loading or any(runner.running for runner in ui.screen.findChildren(JobRunner))

    started = time.perf_counter()
    ui.press(keys)
    stall = time.perf_counter() - started
    while busy():
        time.sleep(0.001)
        before = time.perf_counter()
        QApplication.processEvents()
        stall = max(stall, time.perf_counter() - before)
    return (time.perf_counter() - started) * 1000, stall * 1000


def measure(home):
    database = open_workspace(home / FILE_NAME)
    ui, figures = Driver(database), {}
    for name, keys in KEYS:
        figures[name] = "{:.0f} ms (stall {:.0f})".format(*time_keys(ui, keys))
    ui.close()
    database.close()
    for line in COMMANDS:
        started = time.perf_counter()
        command(home, *line.split())
        figures[line] = f"{time.perf_counter() - started:.2f} s"
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="build the workspaces here, once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, desktop() as screen:
        os.environ |= {"DISPLAY": screen.display, "QT_QPA_PLATFORM": "xcb"}
        app, columns = QApplication([]), []
        for count in (1000, options.items):
            home = (options.keep or Path(scratch)) / f"wide-{count}"
            if not home.exists():
                build(home, count)
            columns.append(measure(home))
        app.shutdown()
    print(f"{'':40}{'1,000 items, first use':28}{options.items:,} items")
    for name, small in columns[0].items():
        print(f"{name:40}{small:28}{columns[1][name]}")


if __name__ == "__main__":
    main()
