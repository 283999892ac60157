"""Serves the stand-in on loopback, with keys, the cloud's rate limits, and a record of requests."""

import base64
import json
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.langfuse.routes import LEGACY, ROUTES, Refusal, Routes

KEYS = {"public_key": "pk-lf-test", "secret_key": "sk-lf-test"}
# Requests a minute on the cloud's smallest plan.
HOBBY = {"general": 30, "/annotation-queues": 100, "dataset": 100, "legacy": 15, "/ingestion": 1000}
LARGEST_BODY = {"/scores": 1_000_000, "/ingestion": 3_500_000, "/dataset-items": 4_500_000}


class Exchange(NamedTuple):
    method: str
    template: str
    query: dict
    body: Any
    status: int
    reply: Any


class LangfuseServer(Routes):
    def __init__(self, version):
        super().__init__(version)
        self.exchanges, self.lock = [], threading.Lock()
        self.before = lambda method, path, query: None  # It may raise a `Refusal`.
        self.limits, self.used = {}, Counter()  # Clear `used` to let a minute pass.
        self.plain_429 = False

    def requests(self, method, template):
        return [e for e in self.exchanges if (e.method, e.template) == (method, template)]

    def answer(self, method, address, key, data):
        url = urlsplit(address)
        path, query = url.path.removeprefix("/api/public"), dict(parse_qsl(url.query))
        if path.startswith("/storage/"):
            is_signed = query == {"signature": "a/b"} and key is None
            return (200, self.media[path.rpartition("/")[2]]) if is_signed else (400, b"Denied")
        if (
            path != "/health"
            and key != "Basic " + base64.b64encode(":".join(KEYS.values()).encode()).decode()
        ):
            return 401, {"message": "Invalid credentials"}
        if self._is_over_limit(path):
            said = {"message": "Rate limit exceeded", "code": "rate_limited"}
            return 429, b"429 - rate limit exceeded" if self.plain_429 else said
        if len(data) > LARGEST_BODY.get(path, 1_000_000):
            return 413, {"message": "Body exceeded its limit"}
        self.work()
        body = json.loads(data) if data else None
        for its_method, template, pattern, handler in ROUTES:
            if its_method == method and (found := pattern.fullmatch(path)):
                try:
                    self.before(method, path, query)
                    if not self.has(path):
                        raise Refusal(404, "This endpoint is not available")
                    reply = handler(self, query, body, *map(unquote, found.groups()))
                except Refusal as refusal:
                    reply = refusal.status, {"message": refusal.message}
                reply = reply if isinstance(reply, tuple) else (200, reply)
                self.exchanges.append(Exchange(method, template, query, body, *reply))
                return reply
        return 404, {"message": "Not found"}

    def _is_over_limit(self, path):
        bucket = (
            "legacy"
            if path.startswith(LEGACY[:3])
            else next((b for b in HOBBY if b in path), "general")
        )
        self.used[bucket] += path != "/health"
        return (
            bucket in self.limits and self.used[bucket] > self.limits[bucket] and path != "/health"
        )


@contextmanager
def langfuse_server(version="4.16.0"):
    site = LangfuseServer(version)

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def handle(self):
            with suppress(ConnectionError):  # A test made the client hang up.
                super().handle()

        def serve(self):
            data = self.rfile.read(int(self.headers.get("content-length", 0)))
            with site.lock:
                status, reply = site.answer(
                    self.command, self.path, self.headers["authorization"], data
                )
            if len(self.path) > 8000:  # As a proxy in front of it would.
                status, reply = 414, b"URI too long"
            is_json = not isinstance(reply, bytes)
            sent = b"" if reply is None else json.dumps(reply).encode() if is_json else reply
            self.send_response(status)
            self.send_header("content-type", "application/json" if is_json else "text/plain")
            self.send_header("content-length", str(len(sent)))
            if status == 429:
                self.send_header("retry-after", "42")
            self.end_headers()
            self.wfile.write(sent)

        do_GET = do_POST = do_PATCH = do_DELETE = serve

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield site
        finally:
            server.shutdown()
            thread.join()
