"""What lies between a laptop and the team server: faults, and a server with only Veri's routes."""

import json
import re
from collections import Counter
from contextlib import contextmanager

from tests.support.server import server_thread
from veri_desktop.server.access import Site
from veri_desktop.server.app import create_app
from veri_desktop.store import datasets, holds, queues, reviews, users
from veri_desktop.store.workspace import open_workspace

FAULTS = ("lost request", "lost reply", "duplicate", "429", "500", "500 after", "portal")
PORTAL = b"<html><body>Sign in to the airport's wifi</body></html>"


async def _reply(send, status, body, kind=b"application/json", headers=()):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = [(b"content-type", kind), (b"content-length", str(len(body)).encode()), *headers]
    await send({"type": "http.response.start", "status": status, "headers": head})
    await send({"type": "http.response.body", "body": body})


async def _hang_up(send):
    head = [(b"content-length", b"100")]
    await send({"type": "http.response.start", "status": 200, "headers": head})


class Network:
    """An ASGI layer. `fault(method, path, body)` names one of `FAULTS`, or gives a reply, or None.

    With `plain`, our additions are hidden, and three switches choose among what is not known of
    Veri: `gives_another` item to someone who holds one, `refuses_late` work with that status, and
    `anonymous` items and scores, without the fields that name a target or an author.
    """

    def __init__(self, database, plain=False):
        self.database, self.plain = database, plain
        self.gives_another = self.refuses_late = self.anonymous = False
        self.fault = lambda method, path, body: None
        self.requests, self.faults = [], Counter()
        self._echoes, self._reopened = [], None

    def wrap(self, app):
        self._app = app
        return self

    def restart(self):
        """A new application on new connections, which shares only the file with the old."""
        self.close()
        self._reopened = open_workspace(self.database.location, self.database.clock)
        self._app = create_app(Site(self._reopened, private_webhooks=True))

    def close(self):
        if self._reopened:
            self._reopened.close()

    def once(self, fault, ending):
        """Only for the next request whose path ends so."""

        def choose(method, path, body):
            if path.endswith(ending):
                self.fault = lambda *_: None
                return fault
            return None

        self.fault = choose

    async def __call__(self, scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        self.requests.append((scope["method"], scope["path"]))
        fault = self.fault(scope["method"], scope["path"], body)
        if isinstance(fault, tuple):
            return await _reply(send, *fault)
        self.faults[fault] += 1
        if fault == "lost request":
            return await _hang_up(send)
        if fault == "429":
            return await _reply(send, 429, b"Slow down", b"text/plain", [(b"retry-after", b"7")])
        if fault == "portal":
            return await _reply(send, 200, PORTAL, b"text/html")
        if fault == "500":
            return await _reply(send, 500, {"error": "Oops"})
        status, answer = await self._serve(scope, body)
        if fault == "duplicate" and status == 200:
            # A copy arrives at once, and another after later requests.
            status, answer = await self._serve(scope, body)
            echoes, self._echoes = self._echoes, [(scope, body)]
            for echo in echoes:
                await self._serve(*echo)
        if fault == "lost reply":
            return await _hang_up(send)
        if fault == "500 after":
            return await _reply(send, 500, {"message": "Oops"})
        return await _reply(send, status, answer)

    async def _serve(self, scope, body):
        path, sent = scope["path"], []
        if self.plain and path.startswith(("/v1/capabilities", "/v1/desktop")):
            return 404, b'{"error": "Not found"}'
        if self.refuses_late and self._is_late(scope):
            return self.refuses_late, b'{"error": {"message": "The reservation has expired."}}'
        if self.gives_another and path.endswith("/next"):
            scope = scope | {"query_string": b"another=true"}

        async def receive():
            return {"type": "http.request", "body": body}

        async def keep(message):
            sent.append(message)

        await self._app(dict(scope), receive, keep)
        answer = b"".join(message.get("body", b"") for message in sent)
        if self.anonymous and path.endswith(("/next", "/scores")):
            answer = re.sub(rb'"(request_id|author_id|author)"', b'"x"', answer)
        return sent[0]["status"], answer

    def _is_late(self, scope):
        if not (found := re.search(r"/items/(\w+)/(complete|skip)$", scope["path"])):
            return False
        key = dict(scope["headers"])[b"authorization"].decode().removeprefix("Bearer ")
        with self.database.read() as tx:
            until = holds.expiry(tx, found[1], users.with_key(tx, key).id)
            return until is None or until <= tx.now


@contextmanager
def team(folder, clock, plain=False):
    """The real server behind a `Network`, which is its `network`."""
    database = open_workspace(folder / "server" / "team.sqlite3", clock)
    network = Network(database, plain)
    try:
        with server_thread(database, private_webhooks=True, wrap=network.wrap) as server:
            server.network = network
            yield server
    finally:
        network.close()
        database.close()


def reviews_on(server):
    """Those that stand, oldest first."""
    with server.database.read() as tx:
        return [reviews.from_row(row) for row in tx.all(reviews.STANDING.order_by("sequence"))]


def counts_on(server):
    with server.database.read() as tx:
        return queues.counts(tx, server.queue.id)


def rows_on(server, name="golden"):
    with server.database.read() as tx:
        return [row.body for row in datasets.rows(tx, datasets.find(tx, name).id)]
