"""Times sending a backlog to the team server, and the review loop while that goes on.

python -m benchmarks.sync [--reviews 1000] [--window] [--long 10000] [--results 100000]
"""

import argparse
import asyncio
import logging
import os
import shutil
import signal
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.review import WARM_UP, command, make_workspace, open_queue, review_one, spread
from benchmarks.server_data import build
from benchmarks.workload import write_items
from tests.support.build import finish
from tests.support.desktop import desktop
from tests.support.laptop import Laptop
from tests.support.server import server_process, wait_until
from tests.support.simulation import simulate
from veri_desktop.store import connections, queues, reviewers, sync_status
from veri_desktop.store.workspace import FILE_NAME, open_workspace
from veri_desktop.sync import connecting, engine, results
from veri_desktop.sync.link import Link
from veri_desktop.sync.push import push


@contextmanager
def delayed(port, round_trip):
    """A loopback proxy that delays every packet, and each new connection by a round trip."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        while data := await reader.read(1 << 20):
            loop.call_later(round_trip / 2, writer.write, data)
        loop.call_later(round_trip, writer.close)

    async def serve(reader, writer):
        await asyncio.sleep(round_trip)
        their_reader, their_writer = await asyncio.open_connection("127.0.0.1", port)
        both = carry(reader, their_writer), carry(their_reader, writer)
        await asyncio.gather(*both, return_exceptions=True)

    proxy = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    loop.call_soon_threadsafe(proxy.close)


def backlog(home, url, key, reviews, spare=0):
    """A laptop with that many reviews waiting. Says how long taking the items took."""
    with closing(open_workspace(home / FILE_NAME)) as database:
        connecting.connect(database, connecting.Login("veri", url, {"key": key}, allow_file=True))
        with database.write() as tx:
            queue, me = queues.find(tx, "bench"), reviewers.me(tx).name
        started = time.perf_counter()
        assert engine.check_out(database, queue.id, reviews + spare, 600, {}).granted
        took = time.perf_counter() - started
        for position in range(1, reviews + 1):
            finish(database, queue, position, ("a", True, 3), by=me, note="A short note.")
    return took


def waiting(home):
    with closing(open_workspace(home / FILE_NAME)) as database, database.read() as tx:
        return sync_status.of_all(tx)[0].unsent


def send(home):
    with closing(open_workspace(home / FILE_NAME)) as database:
        with database.read() as tx:
            (connection,) = connections.listing(tx)
        started = time.perf_counter()
        with Link(database, connection) as link, link.talking():
            push(link, hurry=True)
        return time.perf_counter() - started


def measure_sending(folder, server, count):
    for round_trip in (0, 0.1):
        with delayed(server.port, round_trip) as slow:
            url, times = slow if round_trip else server.url, []
            for way in ("engine", "command"):
                home = folder / f"{way}-{round_trip}"
                taking = backlog(home, url, server.key(home.name), count)
                started = time.perf_counter()
                send(home) if way == "engine" else command(home, "sync")
                times.append(time.perf_counter() - started)
                assert waiting(home) == 0
        print(
            f"{count:,} reviews, {round_trip * 1000:.0f} ms round trips: sent in {times[0]:.2f} s;"
            f" the whole `sync` command {times[1]:.2f} s; checkout {taking:.2f} s"
        )


def measure_window(folder, server, count):
    home = folder / "window"
    backlog(home, server.url, server.key("window"), count, spare=500)
    shutil.copytree(home, folder / "hung")

    def reviews(screen, going_on):
        times = []
        while going_on(times):
            times.append(review_one(screen, len(times), 0.04))
        return f"{spread(times[WARM_UP:])} over {len(times) - WARM_UP} items"

    with desktop() as screen:
        os.killpg(server.process.pid, signal.SIGSTOP)
        try:
            process, launch = open_queue(screen, folder / "hung")
            print(f"launch to first item, with the server hung: {launch:.2f} s")
            print("Enter to next item, server hung:", reviews(screen, lambda t: len(t) < 100))
            screen.kill(process)
        finally:
            os.killpg(server.process.pid, signal.SIGCONT)
        process, _ = open_queue(screen, home)
        with closing(open_workspace(home / FILE_NAME)) as database:

            def backlog_lasts(times):
                with database.read() as tx:
                    return len(times) < 10 or sync_status.of_all(tx)[0].waiting > 100

            print(f"  while {count:,} reviews are sent:", reviews(screen, backlog_lasts))
        print("  online, each sent in turn:", reviews(screen, lambda t: len(t) < 100))
        wait_until(lambda: not waiting(home))
        screen.kill(process)


def measure_long(folder, count):
    logging.getLogger("uvicorn.error").disabled = True  # It reports each reply that is cut off.
    # Each review is then several requests, so faults are rarer, or no backlog would ever clear.
    hidden = {"plain": True, "gives_another": True, "fault_rate": 0.01}
    for name, mode in (("with our additions", {"plain": False}), ("without them", hidden)):
        started = time.perf_counter()
        ended, faults, done = simulate(folder / name, 2027, count, **mode)
        print(f"{name}, {time.perf_counter() - started:.0f} s: {ended.total():,} reviews")
        print(
            f"  {dict(ended)}\n  {faults.total():,} faults: {dict(faults)}\n  {dict(done)}",
            flush=True,
        )


def measure_results(folder, count):
    with closing(open_workspace(folder / FILE_NAME)) as database:
        build(database, count * 10)
    with server_process(folder / FILE_NAME) as server:
        key = {"key": server.key("root", "admin")}
        with closing(Laptop(folder / "lead", server.url, key)) as lead:
            for which in ("first", "second"):
                started = time.perf_counter()
                done = results.fetch(lead.database, lead.queue().id, lead.held)
                took = time.perf_counter() - started
                print(f"Fetching {done.reviews:,} reviews, the {which} time: {took:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=1000)
    parser.add_argument("--window", action="store_true", help="time the review loop instead")
    parser.add_argument("--long", type=int, help="run the fault simulation to this many reviews")
    parser.add_argument("--results", type=int, help="time an admin fetching this many reviews")
    options = parser.parse_args()
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # Not the real one.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.long:
            measure_long(folder, options.long)
            return
        if options.results:
            measure_results(folder, options.results)
            return
        write_items(folder / "items.jsonl", 4 * options.reviews + 500)
        make_workspace(folder / "server", folder / "items.jsonl")
        with server_process(folder / "server" / FILE_NAME) as server:
            (measure_window if options.window else measure_sending)(folder, server, options.reviews)


if __name__ == "__main__":
    main()
