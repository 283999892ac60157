"""A workspace connected to a server, worked through the review flow with no window."""

from contextlib import closing, suppress

from tests.support.clock import Clock
from veri_desktop.domain.errors import VeriError
from veri_desktop.store import attention, connections, queues, reviewers, sync_status
from veri_desktop.store.workspace import open_workspace
from veri_desktop.sync import connecting, engine, pull
from veri_desktop.sync.link import Link
from veri_desktop.ui.review.flow import ReviewFlow


class Laptop:
    def __init__(self, folder, url, credentials, kind="veri", name="team"):
        self.path, self.clock, self.credentials = folder / "w.sqlite3", Clock(), credentials
        self.database = open_workspace(self.path, self.clock)
        login = connecting.Login(kind, url, credentials, name)
        with closing(self.database):  # It may be refused. Otherwise the file opens again on use.
            self.connection = connecting.connect(self.database, login)
        self.held = {self.connection.id: credentials}
        self.waited = 0.0  # How long rate limits would have made it pause.
        self._open()

    def _open(self):
        with self.database.write() as tx:
            self.me = reviewers.me(tx)
        self.link = Link(self.database, self.connection, self.credentials, self._pause)

    def _pause(self, seconds):
        self.waited = max(self.waited, seconds)

    def close(self):
        self.link.remote.http.close()
        self.database.close()

    def restart(self):
        self.close()
        self.database = open_workspace(self.path, self.clock)
        self._open()

    def queue(self, name="refunds"):
        with self.database.read() as tx:
            return queues.find(tx, name, self.connection.id)

    def take(self, count, minutes=4320, name="refunds"):
        with self.link.talking():
            length = minutes if self.link.connection.can("long_holds") else None
            return pull.take(self.link, self.queue(name), count, offline=True, minutes=length)

    def flow(self, name="refunds"):
        flow = ReviewFlow(self.database, self.queue(name).id, self.me)
        flow.start()
        return flow

    def review(self, flow=None, answers=("Good", True, 4), **draft):
        """Completes the item that comes next."""
        flow = flow or self.flow()
        for index, answer in enumerate(answers):
            flow.sheet.set_answer(index, answer)
        for name, value in draft.items():
            setattr(flow.sheet.draft, name, value)
        flow.complete()
        return flow

    def sync(self):
        engine.sync_once(self.link)

    def try_sync(self):
        with suppress(VeriError):
            self.sync()

    @property
    def status(self):
        with self.database.read() as tx:
            return sync_status.of(tx, connections.find(tx, self.connection.id))

    @property
    def refused(self):
        with self.database.read() as tx:
            return list(attention.everything(tx, None))
