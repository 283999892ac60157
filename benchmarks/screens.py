"""Works the real window with real keys, and times each step until its pixels have settled."""

import time
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from benchmarks.review import make_workspace
from benchmarks.sync import backlog, waiting
from benchmarks.workload import write_items
from benchmarks.workspaces import write_records
from tests.support.desktop import HEIGHT, wait_until
from tests.support.server import server_process
from veri_desktop.store import queues
from veri_desktop.store.workspace import FILE_NAME, open_workspace

QUIET_SECONDS = 1.2  # With no change for this long, a step is over.
CURSOR_PIXELS = 8  # A blinking cursor is no change.
ABOVE_STATUS_BAR = HEIGHT - 30
READING = (
    ("browse", "Right"),
    ("next view", "v"),
    ("exact text", "r"),
    ("back to the first view", "v"),
    ("go to the start", "Home"),
    ("unfold everything", "e"),
    ("", "e slash"),
    ("find", "r"),
    ("find what is not there", "numbersign"),
    ("", "Escape"),
)
STEPS = (
    ("", "1 1 1"),
    ("complete", "Return"),
    ("undo", "u"),
    *READING,
    ("correct", "c"),
    ("", "Escape"),
    ("list the items", "i"),
    ("filter the list", "Right Right"),
    ("command palette", "Control_L+k"),
    ("", "Escape"),
    ("key list", "F1"),
    ("", "Escape"),
    ("Traces", "Control_L+2"),
    ("open a trace", "Return"),
    ("", "BackSpace slash"),
    ("search the traces", "r e f u n d space r e t r y"),
    ("Scores", "Control_L+3"),
    ("next score config", "bracketright"),
    ("Datasets", "Control_L+4"),
    ("Calibration", "Control_L+5"),
    ("walk the disagreements", "w"),
    ("Score configs", "Control_L+6"),
    ("Servers", "Control_L+7"),
    ("Needs attention", "Control_L+8"),
    ("Queues", "Control_L+1"),
    ("edit a queue", "e"),
    ("", "Escape"),
    ("open a queue", "Return"),
)


class Timing(NamedTuple):
    """In milliseconds."""

    settled: float
    first_change: float | None
    stall: float

    def __str__(self):
        answered = "" if self.first_change is None else f"{self.first_change:.0f}, "
        return f"{answered}{self.settled:.0f} (held {self.stall:.0f})"


class Watched:
    def __init__(self, screen, log):
        self.screen, self._log = screen, log

    def _frame(self):
        """Every sixth row, as reading them all would slow the window that is being timed."""
        rows = (self.screen.pixels(top=top) for top in range(0, ABOVE_STATUS_BAR, 6))
        return np.frombuffer(b"".join(rows), np.uint32)

    def longest_stall(self, since):
        stalls = (map(float, line.split()) for line in self._log.read_text().splitlines())
        return max((length for end, length in stalls if end > since), default=0)

    def step(self, keys):
        """From the last of `keys`, so that typing a search times its results."""
        *earlier, last = keys.split()
        for key in earlier:
            self.screen.press(key)
            time.sleep(0.15)
        shown, started, changes = self._frame(), time.monotonic(), []
        self.screen.press(last)
        while time.monotonic() < max(changes, default=started) + QUIET_SECONDS:
            time.sleep(0.002)
            if np.count_nonzero((frame := self._frame()) != shown) > CURSOR_PIXELS:
                changes.append(time.monotonic())
            shown = frame
        first, settled = ((pick(changes, default=started) - started) * 1000 for pick in (min, max))
        return Timing(settled, first, self.longest_stall(started))

    def steps(self, steps):
        timed = {title: self.step(keys) for title, keys in steps}
        return {title: figures for title, figures in timed.items() if title}

    def until(self, keys, is_done):
        self.screen.press(keys)
        started = time.monotonic()
        wait_until(is_done, seconds=180, pause=0.25)
        return Timing((time.monotonic() - started) * 1000, None, self.longest_stall(started))


@contextmanager
def watching(screen, home, queue="bench"):
    log = home / "stalls.txt"
    with log.open("w") as file:
        process = screen.launch(home, "review", queue, module="benchmarks.watched", stdout=file)
        screen.wait_for_button()
        time.sleep(3)  # Nobody reads an item sooner.
        yield Watched(screen, log)
        screen.kill(process)


def _holds(home, queue):
    with closing(open_workspace(home / FILE_NAME)) as database, database.read() as tx:
        return any(s.queue.name == queue and s.counts.total for s in queues.summaries(tx))


def measure(screen, home, count):
    source, exported = home / "more.jsonl", home / "exported.jsonl"
    write_records(source, count // 10, "more")
    with watching(screen, home) as window:
        figures = window.steps(STEPS)
        figures["choose where to export"] = window.step("Control_L+e")
        screen.type(str(exported))
        time.sleep(1)
        figures["export everything"] = window.until("Return", exported.exists)
        screen.launch(home, source).wait()  # A second launch hands the file to the first.
        time.sleep(3)
        figures["import a tenth more"] = window.until("Return", lambda: _holds(home, "more"))
    return figures


def measure_sync(screen, folder, count=1000):
    home = folder / "laptop"
    write_items(folder / "items.jsonl", 2 * count)
    make_workspace(folder / "server", folder / "items.jsonl")
    with server_process(folder / "server" / FILE_NAME) as server:
        backlog(home, server.url, server.key("laptop"), count, spare=count // 2)
        with watching(screen, home) as window:
            wait_until(lambda: not waiting(home), pause=0.25)
            return window.longest_stall(0)
