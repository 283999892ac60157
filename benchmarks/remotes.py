"""Requests and time to take 1,000 items offline, and to send their reviews.

Langfuse is our stand-in, so only its counts mean anything. Phoenix is real. Each item is a trace
of two spans and about 4 KB, with one judge's score.
"""

import json
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.workload import make_item
from tests.support import phoenix
from tests.support.build import finish
from tests.support.langfuse.server import langfuse_server
from tests.support.remotes import LangfuseSite, PhoenixSite, drain
from veri_desktop.remotes.http import Http
from veri_desktop.sync import engine

COUNT = 1000
MOST_REQUESTS = 50


@contextmanager
def measured(what):
    with patch.object(Http, "send", autospec=True, side_effect=Http.send) as send:
        began = time.perf_counter()
        yield send
    print(f"{what:<36}{send.call_count:>6,} requests{time.perf_counter() - began:>7.1f} s")


def trip(title, site):
    with tempfile.TemporaryDirectory() as folder, closing(site.laptop(Path(folder))) as laptop:
        queue, held = laptop.queue(), {laptop.connection.id: laptop.credentials}
        with measured(f"{title}: take offline") as send:
            taken = engine.check_out(laptop.database, queue.id, COUNT, 1440, held)
        assert taken.granted == COUNT
        for position in range(1, COUNT + 1):
            finish(laptop.database, queue, position, site.answers)
        with measured(f"{title}: send and confirm"):
            drain(laptop)
        assert laptop.status.unsent == 0
    return send.call_count


def main():
    said = [(json.dumps(item["input"]), item["output"]) for item in map(make_item, range(COUNT))]
    for version in ("4.16.0", "3.200.0"):
        with langfuse_server(version) as server:
            ids = [server.trace(n, input=i, output=o) for n, (i, o) in enumerate(said)]
            for trace_id in ids:
                server.judge("toxicity", 0.1, traceId=trace_id)
            requests = trip(f"Langfuse {version}", LangfuseSite(server, ids=ids))
            assert requests <= MOST_REQUESTS or version < "4"
    with phoenix.phoenix_server() as server:
        made = [
            phoenix.trace(n, **{"input.value": i, "output.value": o})
            for n, (i, o) in enumerate(said)
        ]
        site = PhoenixSite(server, spans=[span for both in made for span in both])
        roots = [root["context"]["span_id"] for root, _ in made]
        server.annotate("span", roots, "toxicity", annotator="LLM", score=0.1)
        assert trip("Phoenix", site) <= MOST_REQUESTS


if __name__ == "__main__":
    with patch.dict("os.environ", PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring"):
        main()
