"""The real team server on loopback: as its own process, or in a thread with a movable clock."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.postgres import free_port
from veri_desktop.store import users
from veri_desktop.store.workspace import open_workspace

COMMAND = [sys.executable, "-c", "from veri_desktop.cli.main import main; main()"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return result


class Server:
    """`url`, the server's `database`, and keys and clients for its users."""

    def __init__(self, url, database):
        self.url = url
        self.database = database
        self.keys = {}
        self.exits = ExitStack()

    def key(self, name, role="reviewer"):
        """Adds the user the first time."""
        if name not in self.keys:
            with self.database.write() as tx:
                self.keys[name] = users.add(tx, name, role)[1]
        return self.keys[name]

    def client(self, name=None, role="reviewer", verify=False):
        """Without a name, a stranger's. It is closed with the server."""
        headers = {"authorization": f"Bearer {self.key(name, role)}"} if name else {}
        options = {"trust_env": False, "timeout": 60, "verify": verify}
        return self.exits.enter_context(httpx.Client(base_url=self.url, headers=headers, **options))


class ServerProcess(Server):
    """`veri-desktop serve`. It can be stopped and started again at the same address."""

    def __init__(self, location, *options, scheme="http"):
        self.port = free_port()
        super().__init__(f"{scheme}://127.0.0.1:{self.port}", open_workspace(location))
        self.arguments = ["serve", "--port", str(self.port), "--database", str(location), *options]
        self.process = None

    def start(self):
        self.process = subprocess.Popen([*COMMAND, *self.arguments], start_new_session=True)
        stranger = self.client()

        def is_up():
            assert self.process.poll() is None, "The server exited."
            with suppress(httpx.TransportError):
                return stranger.get("/health").is_success

        wait_until(is_up)

    def stop(self, how=signal.SIGKILL):
        """By default as a power cut would, workers included."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, how)
            self.process.wait()
            self.process = None

    def worker_ids(self):
        """Linux only."""
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text()
        commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_text() for pid in children.split()}
        return [pid for pid, command in commands.items() if "spawn_main" in command]


@contextmanager
def server_process(location, *options, scheme="http"):
    server = ServerProcess(location, *options, scheme=scheme)
    with closing(server.database), server.exits:
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextmanager
def server_thread(database, *, private_webhooks=False, wrap=lambda app: app):
    """Serves an open database, on its clock. It queues webhook events, and never sends them.

    `wrap` can put an ASGI layer in front, to lose replies or hide routes.
    """
    import uvicorn

    from veri_desktop.server.access import Site
    from veri_desktop.server.app import create_app

    app = wrap(create_app(Site(database, private_webhooks=private_webhooks)))
    config = uvicorn.Config(app, log_config=None, access_log=False, ws="none", lifespan="off")
    running = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply takes 40 ms.
        server = Server(f"http://127.0.0.1:{listener.getsockname()[1]}", database)
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            wait_until(lambda: running.started)
            with server.exits:
                yield server
        finally:
            running.should_exit = True
            thread.join()
