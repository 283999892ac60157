"""Times a built or installed program from launch until its first item is on the screen.

python -m benchmarks.installed [PROGRAM] [--items 100000]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.review import make_workspace
from benchmarks.workload import write_items
from tests.support.desktop import desktop

BUNDLE = Path(__file__).parents[1] / "build" / "linux" / "veri-desktop" / "veri-desktop"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default=BUNDLE)
    parser.add_argument("--items", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, desktop() as screen:
        home, items_file = Path(folder, "home"), Path(folder, "items.jsonl")
        write_items(items_file, options.items)
        make_workspace(home, items_file)
        os.sync()
        environment = os.environ | {
            "DISPLAY": screen.display,
            "QT_QPA_PLATFORM": "xcb",
            "VERI_DESKTOP_HOME": str(home),
        }
        times = []
        for _ in range(9):
            started = time.perf_counter()
            process = subprocess.Popen([options.program, "review", "bench"], env=environment)
            try:
                screen.wait_for_button()
                times.append(time.perf_counter() - started)
            finally:
                screen.kill(process)
    print(
        f"{options.items:,} items: launch to first item {statistics.median(times):.2f} s "
        f"(from {min(times):.2f} to {max(times):.2f})"
    )


if __name__ == "__main__":
    main()
