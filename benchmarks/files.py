"""Times import, export, packs, search and the opening of large items.

python -m benchmarks.files [ITEMS] [--formats]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.workload import LARGE_SHAPES, make_large, write_items
from tests.support.build import make_queue, review_of
from veri_desktop.domain import conversation, spans
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.reviews import Review
from veri_desktop.store import browsing, items, queues, reviewers, reviews, search, targets
from veri_desktop.store.workspace import open_workspace

REVIEW_PAUSE = 0.05


def start(workspace, *arguments):
    command = [sys.executable, "-m", "veri_desktop", *map(str, arguments)]
    return subprocess.Popen([*command, "--database", workspace.location], stdout=subprocess.DEVNULL)


def time_command(title, workspace, *arguments):
    began = time.perf_counter()
    process = start(workspace, *arguments)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    seconds, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(f"{title}: {seconds:.1f} s ({cpu:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB")


def time_call(title, call):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    print(f"{title}: {statistics.median(times) * 1000:.0f} ms")


def review_during_import(folder, source):
    workspace = open_workspace(folder / "busy.sqlite3")
    queue = make_queue(workspace, 3000)
    make_queue(workspace, 0, name="incoming")
    began, times = time.perf_counter(), []
    importing = start(workspace, "import", source, "--queue", "incoming")
    while importing.poll() is None and len(times) < 3000:
        with workspace.read() as tx:
            review = review_of(tx, queue, len(times) + 1)
        pressed = time.perf_counter()
        with workspace.write() as tx:
            reviews.submit(tx, queue, review)
        times.append((time.perf_counter() - pressed) * 1000)
        time.sleep(REVIEW_PAUSE)
    assert importing.wait() == 0
    cuts = statistics.quantiles(times, n=100)
    print(
        f"A durable review during an import: p50 {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms, "
        f"worst {max(times):.0f} ms of {len(times)}; the import took "
        f"{time.perf_counter() - began:.0f} s"
    )
    workspace.close()


def time_listing(workspace, count):
    def first_page(**wanted):
        return lambda: browsing.page(workspace, TraceFilter.checked(**wanted))

    time_call("First page", first_page())
    time_call("Filter with no match", first_page(status="error", min_latency_ms=5))
    time_call("Metadata filter with one match", first_page(metadata={"number": "0"}))
    time_call("Search for a common word, not indexed", first_page(search="refund"))
    began = time.perf_counter()
    search.update_index(workspace)
    print(f"Indexing {count:,} items: {time.perf_counter() - began:.1f} s")
    time_call("Search for a common word", first_page(search="refund"))
    time_call("Search with one match", first_page(search="ITEM-000007"))
    time_call("Search with no match", first_page(search="世界"))
    time_call("Common word and a filter with no match", first_page(search="refund", status="error"))


def time_large_items(folder):
    workspace = open_workspace(folder / "large.sqlite3")
    source = folder / "large.jsonl"
    source.write_text(
        "\n".join(json.dumps(make_large(0, shape)) for shape in LARGE_SHAPES), encoding="utf-8"
    )
    time_command("Import of four 5 MB items", workspace, "import", source)

    def read(target_id):
        with workspace.read() as tx:
            content = targets.get(tx, target_id).content
        conversation.turns_of(content.read(blind=True))
        spans.summary(spans.outline(content))

    for row in browsing.page(workspace, TraceFilter()):
        time_call(f"Load and read {row.external_id}, unpainted", lambda row=row: read(row.id))
    workspace.close()


def time_spreadsheets(workspace, folder):
    for suffix in ("csv", "xlsx"):
        path = folder / f"out.{suffix}"
        time_command(f"{suffix} export", workspace, "export", "all", "-o", path)
        with closing(open_workspace(folder / f"{suffix}.sqlite3")) as other:
            make_queue(other, 0, name="all")
            time_command(f"{suffix} import", other, "import", path, "--queue", "all")
        path.unlink()
        other.location.unlink()


def review_all(workspace):
    with workspace.write() as tx:
        queue, reviewer = queues.find(tx, "all"), reviewers.named(tx, "expert")
        answers = dict(zip((pin.version_id for pin in queue.pins), ("Good", True, 4), strict=True))
        after = 0
        while page := items.page(tx, queue.id, after=after, limit=1000):
            done = [Review(item_id=i.id, reviewer_id=reviewer.id, answers=answers) for i in page]
            reviews.submit_many(tx, queue, done)
            after = page[-1].position


def time_packs(workspace, folder):
    out, back = folder / "items.veripack", folder / "answers.veripack"
    time_command("Pack of items, written", workspace, "pack", "all", "-o", out)
    with closing(open_workspace(folder / "expert.sqlite3")) as expert:
        time_command("Pack of items, opened", expert, "import", out)
        review_all(expert)
        time_command("Pack of answers, written", expert, "pack", "all", "-o", back)
    time_command("Pack of answers, merged", workspace, "import", back)
    time_command("JSONL export, reviewed", workspace, "export", "all", "-o", folder / "out.jsonl")


def main(count, formats):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = folder / "items.jsonl"
        write_items(source, count)
        workspace = open_workspace(folder / "workspace.sqlite3")
        make_queue(workspace, 0, name="all")
        time_command(f"Import of {count:,} items", workspace, "import", source, "--queue", "all")
        time_command("JSONL export", workspace, "export", "all", "-o", folder / "out.jsonl")
        if formats:
            time_spreadsheets(workspace, folder)
            time_packs(workspace, folder)
            workspace.close()
            return
        time_listing(workspace, count)
        workspace.close()
        review_during_import(folder, source)
        time_large_items(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("items", type=int, nargs="?", default=100_000)
    parser.add_argument("--formats", action="store_true", help="Time CSV, xlsx and packs instead.")
    given = parser.parse_args()
    main(given.items, given.formats)
