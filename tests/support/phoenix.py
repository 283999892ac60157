"""A real Phoenix on loopback, with authentication on and nothing that calls home."""

import itertools
import secrets
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from tests.support.postgres import free_port
from tests.support.server import wait_until
from tests.support.tools import bare_environment, printed_by, python_with

VERSION = "23.7.0"
QUIET = {
    "PHOENIX_HOST": "127.0.0.1",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_ENABLE_MCP_SERVER": "false",
    "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
    "PHOENIX_DISABLE_RATE_LIMIT": "true",
}
# Its gRPC port ignores PHOENIX_HOST and has no setting, so the address is replaced as it binds.
SERVE = """
import sys
from grpc.aio._server import Server
bind = Server.add_insecure_port
Server.add_insecure_port = lambda self, at: bind(self, "127.0.0.1:" + at.rpartition(":")[2])
from phoenix.server.main import main
sys.argv = ["phoenix", "serve"]
main()
"""
TONE = [{"label": label, "score": n} for n, label in enumerate(["Bad", "Average", "Good"])]
START = datetime(2026, 3, 1, tzinfo=UTC)


def span(trace_id, number, parent=None, kind="CHAIN", status="OK", second=None, **attributes):
    """Its input is “question NUMBER”, and by default a higher number is later."""
    start = START + timedelta(seconds=second or number)
    said = {"input.value": f"question {number}", "output.value": f"answer {number}"}
    return {
        "name": kind.lower(),
        "context": {"trace_id": trace_id, "span_id": secrets.token_hex(8)},
        "parent_id": parent,
        "span_kind": kind,
        "start_time": start.isoformat(),
        "end_time": (start + timedelta(milliseconds=500)).isoformat(),
        "status_code": status,
        "attributes": said | attributes,
    }


def trace(number, second=None, **more):
    """A chain, and the model call inside it."""
    root = span(secrets.token_hex(16), number, second=second, **more)
    chat = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": f"prompt {number}",
    }
    return [
        root,
        span(
            root["context"]["trace_id"],
            number,
            root["context"]["span_id"],
            "LLM",
            second=second,
            **chat,
        ),
    ]


class PhoenixServer:
    def __init__(self, python, folder, exits, auth):
        self.python, self.folder, self.exits = python, folder, exits
        self.url, self.secret = f"http://127.0.0.1:{free_port()}", f"a1{secrets.token_hex(20)}"
        self.keys, self.numbers, self.auth = {}, itertools.count(), auth
        self.admin = self.client(self.secret if auth else None)

    def client(self, key=None):
        options = {
            "headers": {"authorization": f"Bearer {key}"} if key else {},
            "limits": httpx.Limits(max_keepalive_connections=0),
        }
        return self.exits.enter_context(
            httpx.Client(base_url=self.url, trust_env=False, timeout=60, **options)
        )

    def call(self, method, route, body=None, by=None, **params):
        client = self.client(self.key(by)) if by else self.admin
        response = client.request(method, route, json=body, params=params)
        assert response.is_success, response.text
        return (response.json() or {}).get("data") if response.content else None

    def key(self, name, role="MEMBER"):
        """Adds the user the first time."""
        if not self.auth:
            return ""
        if name not in self.keys:
            login = {"email": f"{name}@example.com", "password": self.secret}
            user = {"username": name, "role": role, "auth_method": "LOCAL", **login}
            self.call("POST", "/v1/users", {"user": user, "send_welcome_email": False})
            session = self.client()
            session.post("/auth/login", json=login).raise_for_status()
            made = session.post("/v1/user/api_keys", json={"data": {"name": "tests"}})
            self.keys[name] = made.raise_for_status().json()["data"]["key"]
        return self.keys[name]

    def project(self, spans):
        """Makes one, and gives its id once the spans can be read."""
        name = f"project-{next(self.numbers)}"
        project = self.call("POST", "/v1/projects", {"name": name})["id"]
        for start in range(0, len(spans), 1000):
            some = spans[start : start + 1000]
            self.call("POST", f"/v1/projects/{name}/spans", {"data": some})
            last = some[-1]["context"]["span_id"]
            wait_until(lambda: self.call("GET", f"/v1/projects/{name}/spans", span_id=last))  # noqa: B023
        return project

    def config(self, name, kind, **fields):
        """Names are unique on a server, so this one gets a number."""
        body = {"name": f"{name}-{next(self.numbers)}", "type": kind, **fields}
        if kind != "FREEFORM":
            body["optimization_direction"] = "MAXIMIZE"
        return self.call("POST", "/v1/annotation_configs", body)

    def annotate(self, kind, ids, name, by=None, annotator="HUMAN", **result):
        common = {"name": name, "annotator_kind": annotator, "result": result}
        data = [{f"{kind}_id": each, **common} for each in ids]
        self.call("POST", f"/v1/{kind}_annotations", {"data": data}, by, sync="true")

    def annotations(self, project, kind, ids):
        route = f"/v1/projects/{project}/{kind}_annotations"
        response = self.admin.get(route, params={f"{kind}_ids": ids, "limit": 1000})
        return [] if response.status_code == 404 else response.json()["data"]

    def with_its_own_client(self, expression):
        """Evaluates `expression`, in which `client` is Phoenix's own."""
        script = (
            "import json; from phoenix.client import Client\n"
            f"client = Client(base_url={self.url!r}, api_key={self.secret!r})\n"
            f"print(json.dumps({expression}, default=str))"
        )
        settings = QUIET | {"PHOENIX_COLLECTOR_ENDPOINT": self.url}
        return printed_by(self.python, script, bare_environment(self.folder, **settings))


@contextmanager
def phoenix_server(auth=True):
    python = python_with("phoenix", f"arize-phoenix=={VERSION}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as exits:
        server, log = PhoenixServer(python, folder, exits, auth), Path(folder, "log")
        settings = QUIET | {
            "PHOENIX_WORKING_DIR": folder,
            "PHOENIX_PORT": server.url.rpartition(":")[2],
            "PHOENIX_GRPC_PORT": str(free_port()),
        }
        if auth:
            settings |= {"PHOENIX_ENABLE_AUTH": "true", "PHOENIX_ADMIN_SECRET": server.secret}
            settings["PHOENIX_SECRET"] = f"b2{secrets.token_hex(20)}"
        server.process = subprocess.Popen(
            [python, "-c", SERVE],
            env=bare_environment(folder, **settings),
            cwd=folder,
            stdout=exits.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
        )

        def is_up():
            assert server.process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return server.admin.get("/healthz").is_success

        try:
            wait_until(is_up, 240)
            yield server
        finally:
            server.process.kill()
            server.process.wait()
