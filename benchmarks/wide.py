"""Times every screen and command on a small workspace, a very large one, and real files.

python -m benchmarks.wide [screens commands sync large samples] [--items N] [--keep FOLDER]

A step in the window gives milliseconds until the first and the last change of pixels, and the
longest that the event loop was held.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks import commands, screens
from benchmarks.review import ANSWERS, command, make_rubric, review_one, seconds_of
from benchmarks.workload import LARGE_SHAPES, make_large
from benchmarks.workspaces import build
from tests.support.desktop import desktop

PARTS = ("screens", "commands", "sync", "large", "samples")
SAMPLES = Path(__file__).parents[2] / "shared" / "samples"
FEWEST_ITEMS = 8


def print_table(columns, cell):
    print(f"\n{'':58}" + "".join(f"{title:24}" for title in columns))
    for name in next(iter(columns.values())):
        print(f"{name:58}" + "".join(f"{cell(column[name]):24}" for column in columns.values()))


@contextmanager
def copy_of(built, scratch):
    home = shutil.copytree(built, scratch / "home")
    os.sync()
    yield home
    shutil.rmtree(home)


def time_workspaces(screen, scratch, options):
    steps, lines = {}, {}
    for count in (1000, options.items):
        built = (options.keep or scratch) / f"built-{count}"
        if not built.exists():
            build(built, count)
        if "screens" in options.parts:
            with copy_of(built, scratch) as home:
                steps[f"{count:,} items"] = screens.measure(screen, home, count)
        if "commands" in options.parts:
            with copy_of(built, scratch) as home:
                lines[f"{count:,} items"] = commands.measure(home)
    for columns, cell in ((steps, str), (lines, "{:.2f} s".format)):
        if columns:
            print_table(columns, cell)


def time_large_items(screen, scratch):
    columns = {}
    for shape in LARGE_SHAPES:
        home, source = scratch / shape, scratch / f"{shape}.jsonl"
        source.write_text("".join(json.dumps(make_large(n, shape)) + "\n" for n in range(3)))
        make_rubric(home)
        command(home, "import", source, "--queue", "bench")
        with screens.watching(screen, home) as window:
            columns[f"5 MB, {shape}"] = window.steps(screens.READING)
    print_table(columns, str)


def time_samples(screen, scratch):
    print(f"\n{'':40}Import    Enter, p50 and worst    Slowest of browse, views and find")
    for name, facts in json.loads((SAMPLES / "expected.json").read_text()).items():
        if facts["first_input_contains"] is None:
            continue  # Labels alone, with nothing to read.
        home, copies = scratch / name, -(-FEWEST_ITEMS // facts["items"])
        make_rubric(home)
        for copy in range(copies):
            arguments = ("--queue", "bench", "--application", f"copy-{copy}")
            seconds = seconds_of(home, "import", SAMPLES / name, *arguments)
        with screens.watching(screen, home) as window:
            # Copies look alike, so the wait is for the answers to clear.
            count = min(20, copies * facts["items"] - 2)
            times = [review_one(screen, n, 0.06, watch=ANSWERS) for n in range(count)]
            step, figures = max(window.steps(screens.READING).items(), key=lambda pair: pair[1])
        enter = f"{statistics.median(times):.1f}, {max(times):.1f} ms"
        print(f"{name:40}{seconds:.2f} s    {enter:24}{step}: {figures}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="build the workspaces here, once")
    options = parser.parse_args()
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # Not the real one.
    with tempfile.TemporaryDirectory() as name, desktop() as screen:
        scratch = Path(name)
        if {"screens", "commands"} & set(options.parts):
            time_workspaces(screen, scratch, options)
        if "sync" in options.parts:
            stall = screens.measure_sync(screen, scratch)
            print(f"\nHeld for at most {stall:.0f} ms from launch until 1,000 reviews were sent")
        if "large" in options.parts:
            time_large_items(screen, scratch)
        if "samples" in options.parts and SAMPLES.is_dir():
            time_samples(screen, scratch)


if __name__ == "__main__":
    main()
