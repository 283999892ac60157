"""`serve` and `users`, as processes."""

import json
import socket
import ssl
import subprocess
import sys

import httpx
import pytest
import trustme

from tests.support.api import VERI, ok, refusal
from tests.support.build import make_queue
from tests.support.race import race
from tests.support.server import COMMAND, server_process
from veri_desktop.store import users


def run(*words, command=COMMAND):
    return subprocess.run([*command, *map(str, words)], capture_output=True, text=True, timeout=60)


def test_a_key_is_shown_once_stored_hashed_and_ends_when_revoked(db, location, server):
    def users_command(*words):
        return run("users", *words, "--database", location)

    def with_key(key, path="/v1/me"):
        return server.client().get(path, headers={"authorization": f"Bearer {key}"})

    (key,) = users_command("add", "ana").stdout.splitlines()
    me = ok(with_key(key))
    assert (key[:3], me["role"]) == ("vk_", "reviewer")
    with db.read() as tx:
        assert key[3:] not in str(tx.all(users.users.select()))
    assert "already a user" in users_command("add", "ANA").stderr

    make_queue(db)
    server.key("ben")
    assert "open to ben" in users_command("assign", "refunds", "ben").stdout
    assert refusal(with_key(key, VERI)) == (403, "forbidden")
    assert users_command("revoke", "ana").returncode == 0
    assert refusal(with_key(key)) == (401, "unauthorized")
    listed = json.loads(users_command("list", "--json").stdout)
    assert [(u["name"], bool(u["revoked_at"])) for u in listed] == [("ana", True), ("ben", False)]
    again = ok(with_key(users_command("add", "ana", "--role", "admin").stdout.strip()))
    assert (again["user_id"], again["role"]) == (me["user_id"], "admin")


def test_it_serves_tls(location, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    options = ["--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"]
    with server_process(location, *options, scheme="https") as server:
        assert ok(server.client("ana", verify=trust).get("/v1/me"))["name"] == "ana"
        with pytest.raises(httpx.TransportError):
            server.client().get(f"http://127.0.0.1:{server.port}/health")


def test_what_stops_it_from_starting_is_named(tmp_path):
    (tmp_path / "junk.pem").write_text("junk")
    without_extra = [*COMMAND[:2], f"import sys; sys.modules['uvicorn'] = None; {COMMAND[2]}"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failures = {
            "`server` extra": run("serve", "--port", port, command=without_extra),
            "unencrypted": run("serve", "--port", port, "--host", "0.0.0.0"),
            "PEM": run("serve", "--port", port, "--tls-cert", tmp_path / "junk.pem"),
            "cannot listen": run("serve", "--port", port),
        }
    for cause, failed in failures.items():
        assert failed.returncode == 1
        assert cause in failed.stderr
        assert len(failed.stderr.splitlines()) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="Finds the workers through /proc.")
def test_racing_reviewers_finish_each_item_once_though_a_worker_is_killed(location):
    """`benchmarks.server --race` runs the same on 10,000 items."""
    assert race(location, items=500, reviewers=50).cut_off > 0
