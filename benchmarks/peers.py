"""Installs the peers, runs the scripts that time them, and picks out the figures that we compare.

The scripts keep each peer on loopback with its telemetry off. They need Chromium.
"""

import json
import statistics
import subprocess
import sys

from benchmarks.workload import SHAPES, make_item
from tests.support.tools import python_with

PEERS = {
    # The NumPy that it needs has no build for our Python.
    "Label Studio": ("label_studio", "label-studio==1.23.2", "3.11"),
    "Potato": ("potato", "potato-annotation==2.12.1", sys.executable),
}


def measure(peer, scripts, count, scratch, *, large):
    name, requirement, base = PEERS[peer]
    environment = python_with(name, requirement, base=base).parents[1]
    line = [python_with("playwright", "playwright"), scripts / f"{name}.py", environment, count]
    line += [scratch, "--skip", "outage", *([] if large else ["big"])]
    result = json.loads(subprocess.run(list(map(str, line)), stdout=subprocess.PIPE).stdout)
    if "error" in result:
        raise SystemExit(f"{peer} failed at {count:,} items: {result['error']}")
    assert result["item_bytes"] == len(json.dumps(make_item(0))), "The workloads differ."

    imported = result["import"]
    figures = {
        "next": result["submit_to_next"]["ms"]["p50"],
        "next_p95": result["submit_to_next"]["ms"]["p95"],
        "launch": result["start"]["server_and_browser_ms"]["p50"] / 1000,
        "memory": result["memory_pss"]["total_mb"],
        # Potato has no import: it reads the file at every start. It exports only labelled items.
        "import": imported.get("seconds") or imported["server_start_with_data_s"],
        "export": result["export"].get("whole_queue_s"),
    }
    for shape in SHAPES[1:] if large else ():
        times = result["item_of_5mb"][shape]["show_ms"]
        figures[shape] = statistics.median(times) if times else None
    return figures
