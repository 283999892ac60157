"""The window's sync process. It imports no Qt, and has a thread for each connection."""

import logging
import os
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

from veri_desktop.domain.errors import Cancelled, VeriError
from veri_desktop.domain.remote import Connection
from veri_desktop.remotes.http import SignedOut
from veri_desktop.remotes.kinds import Credentials
from veri_desktop.store import connections
from veri_desktop.store.database import Database
from veri_desktop.store.workspace import open_workspace
from veri_desktop.sync.keys import HeldKeys
from veri_desktop.sync.launch import LAST_SEND_SECONDS
from veri_desktop.sync.link import Link
from veri_desktop.sync.push import push
from veri_desktop.sync.schedule import Schedule

_LOOK_EVERY_SECONDS = 0.2
_AFTER_A_FAULT_SECONDS = 30


class _Lane(threading.Thread):
    """One connection's work, so that a server that hangs delays no other."""

    def __init__(
        self,
        database: Database,
        connection: Connection,
        credentials: Credentials | None,
        tell: Callable[[str, object], None],
    ) -> None:
        super().__init__(daemon=True)
        self._link_with, self._tell = (database, connection, credentials), tell
        self.watching: str | None = None
        self.hurry = self.last_send = False
        self.wake, self.stopped = threading.Event(), threading.Event()

    def _pause(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise Cancelled

    def run(self) -> None:
        while not self.stopped.is_set():
            try:
                with Link(*self._link_with, self._pause) as link:
                    self._serve(link)
                return
            except SignedOut as error:
                self._sign_out(error)
                return
            except Cancelled:
                return
            except Exception:
                self._tell("fault", traceback.format_exc())
            self.wake.wait(_AFTER_A_FAULT_SECONDS)
            self.wake.clear()
            if self.last_send:
                return

    def _sign_out(self, error: SignedOut) -> None:
        """It stays so until someone acts: trying again could have the keychain ask each time."""
        database, connection, _ = self._link_with
        with suppress(VeriError), database.write() as tx:
            if not self.stopped.is_set():  # Otherwise a new key has just come.
                connections.update(tx, connection.id, state="signed_out", problem=str(error))
        self._tell("changed", None)

    def _serve(self, link: Link) -> None:
        schedule = Schedule(link)
        told: object = ()
        while not (self.stopped.is_set() or self.last_send):
            schedule.watching = self.watching
            if self.hurry:
                self.hurry = False
                schedule.hurry()
            changed = schedule.step()
            if changed or told != (told := (link.connection.state, schedule.exhausted)):
                self._tell("changed", schedule.exhausted)
            self.wake.wait(_LOOK_EVERY_SECONDS)
            self.wake.clear()
        if self.last_send and link.connection.state == "online":
            with suppress(VeriError), link.talking():
                push(link, hurry=True)


def work(pipe: Pipe, location: Path | str, held: HeldKeys) -> None:
    """Takes (“watch”, queue id), (“keys”, held keys), (“hurry”, None) and (“quit”, None)."""
    if hasattr(os, "nice"):
        os.nice(5)
    logging.disable()  # Faults go to the window's log, and nothing else may print a key.
    lanes: dict[str, _Lane] = {}
    telling, watching = threading.Lock(), None

    def tell(connection_id: str, kind: str, value: object) -> None:
        with telling, suppress(OSError):
            pipe.send((connection_id, kind, value))

    with closing(open_workspace(location)) as database:
        while True:
            paused = {key for key, lane in lanes.items() if not lane.is_alive()}
            with suppress(VeriError), database.read() as tx:
                listed = {connection.id: connection for connection in connections.listing(tx)}
                for gone in lanes.keys() - listed.keys():
                    lanes.pop(gone).stopped.set()
                for key in paused & listed.keys():
                    if listed[key].state != "signed_out":  # A command has saved a new key.
                        held.pop(key, None)
                        del lanes[key]
                    elif lanes[key].hurry:
                        del lanes[key]
                for new in listed.keys() - lanes.keys():
                    lanes[new] = _Lane(database, listed[new], held.get(new), partial(tell, new))
                    lanes[new].watching = watching
                    lanes[new].start()
            try:
                kind, value = pipe.recv() if pipe.poll(1) else ("", None)
            except EOFError, OSError:
                return  # The window has gone. What is unsent is on disk.
            if kind == "keys":
                held = value or {}
                while lanes:
                    lanes.popitem()[1].stopped.set()
            watching = value if kind == "watch" else watching
            for lane in lanes.values() if kind else ():
                lane.watching, lane.last_send = watching, kind == "quit"
                lane.hurry |= kind == "hurry"
                lane.wake.set()
            if kind == "quit":
                deadline = time.monotonic() + LAST_SEND_SECONDS
                for lane in lanes.values():
                    lane.join(max(0, deadline - time.monotonic()))
                return
