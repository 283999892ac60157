"""How soon the calibration screen is ready, and how long the window ever stalls meanwhile.

python -m benchmarks.calibration [PAIRS]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from veri_desktop.store.workspace import open_workspace

RUNS = 5
SHAPES = ("boolean", "numeric", "reviewed")


def build(shape, pairs):
    """A `reviewed` workspace has its labels from a queue's reviews; the others', from a file."""
    from veri_desktop.domain.queues import QueueSettings
    from veri_desktop.domain.reviews import NewScore, Review
    from veri_desktop.domain.score_configs import ConfigSpec
    from veri_desktop.domain.targets import Content, NewTarget
    from veri_desktop.store import (
        items,
        queues,
        reviewers,
        reviews,
        score_configs,
        scores,
        tables,
        targets,
    )

    generator = random.Random(0)
    spec = ConfigSpec(type="boolean", pass_when=True)
    if shape == "numeric":
        spec = ConfigSpec(type="numeric", min=0, max=1, pass_threshold=0.5)
    with closing(open_workspace()) as database, database.write() as tx:
        config, ana = score_configs.create(tx, "policy", spec), reviewers.named(tx, "ana").id
        queue = queues.create(tx, QueueSettings(name="labels"), [config])
        for first in range(0, pairs, 1000):
            new = [
                NewTarget(f"req_{n}", str(n), Content.of(input=f"q{n}", output=f"a{n}"))
                for n in range(first, min(pairs, first + 1000))
            ]
            ids, people, rows = targets.add(tx, new).ids, {}, []
            for key in ids:
                truth = generator.random()
                guess = min(1, max(0, generator.gauss(truth, 0.2)))
                people[key], judge = (
                    (truth, guess) if shape == "numeric" else (truth > 0.3, guess > 0.3)
                )
                rows.append(
                    scores.to_row(tx, key, NewScore(config, judge, "judge", "model", "Why. " * 30))
                )
                if shape != "reviewed":
                    rows.append(scores.to_row(tx, key, NewScore(config, people[key], "human", ana)))
            tx.insert(tables.scores, *rows)
            if shape == "reviewed":
                items.add(tx, queue, ids, {"by": "targets"})
                batch = [
                    Review(
                        item_id=item,
                        reviewer_id=ana,
                        answers={config.version_id: people[key]},
                        verdict_seen=generator.random() < 0.01,
                    )
                    for key, item in items.of_targets(tx, queue.id, ids).items()
                ]
                reviews.submit_many(tx, queue, batch)


def open_screen():
    """In a process of its own, so that nothing has been imported or cached."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from veri_desktop.ui.context import Context
    from veri_desktop.ui.window import MainWindow

    app = QApplication([])
    window = MainWindow(app, Context(open_workspace()))
    window.go("queues")
    window.show()
    app.processEvents()
    ticks = [time.perf_counter()]

    def tick():
        ready = getattr(window.current, "loaded", None)
        if ready:
            window.repaint()
            app.exit()
        ticks.append(time.perf_counter())

    timer = QTimer(interval=2)
    timer.timeout.connect(tick)
    timer.start()
    window.run("app.calibration")
    app.exec()
    print(ticks[-1] - ticks[0], max(b - a for a, b in pairwise(ticks)))


def main(pairs):
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(VERI_DESKTOP_HOME=folder, QT_QPA_PLATFORM="offscreen")
            build(shape, pairs)
            screen = [sys.executable, "-m", "benchmarks.calibration", "--screen"]
            runs = [
                subprocess.check_output(screen, stderr=subprocess.DEVNULL).split()
                for _ in range(RUNS)
            ]
            ready, stall = (
                statistics.median(map(float, column)) for column in zip(*runs, strict=True)
            )
            began = time.perf_counter()
            subprocess.check_output(
                [Path(sys.executable).with_name("veri-desktop"), "agreement", "policy", "--json"]
            )
            print(
                f"{pairs:,} {shape} pairs: screen ready in {ready:.2f} s, longest stall "
                f"{stall * 1000:.0f} ms (medians of {RUNS}); "
                f"`agreement` {time.perf_counter() - began:.2f} s"
            )


if __name__ == "__main__":
    if sys.argv[1:] == ["--screen"]:
        open_screen()
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
