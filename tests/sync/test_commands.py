import io
import json
import shlex
import sys

import pytest

from tests.support.build import finish, make_queue
from tests.support.network import counts_on, reviews_on
from veri_desktop.cli import main
from veri_desktop.store import queues, reviewers, score_configs


@pytest.fixture
def veri(monkeypatch, capsys, tmp_path):
    """Runs a command line, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False, piped=""):
        monkeypatch.setattr(sys, "argv", ["veri-desktop", *shlex.split(line)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(piped))
        with pytest.raises(SystemExit) as ended:
            main.main()
        out, error = capsys.readouterr()
        assert bool(ended.value.code) == fails, error
        return json.loads(out) if "--json" in line else out + error

    return run


def review(workspace, *positions):
    with workspace.write() as tx:
        queue, me = queues.find(tx, "refunds", on_server=True), reviewers.me(tx).name
    for position in positions:
        finish(workspace, queue, position, by=me)


def test_a_trip(server, veri, workspace, monkeypatch):
    monkeypatch.setenv("VERI_API_KEY", server.key("ana"))
    assert "VERI_API_URL set to this address" in veri(f"connect veri {server.url}", fails=True)
    monkeypatch.setenv("VERI_API_URL", server.url)
    assert "Connected to team as ana. It has 1 queue." in veri(
        f"connect veri {server.url} --name team"
    )
    assert "10 items are on this computer, held until" in veri("checkout refunds --count 10")
    review(workspace, 1, 2, 3)
    server.network.fault = lambda *_: "portal"
    assert "3 changes wait here" in veri("sync", fails=True)
    assert [(c["state"], c["waiting"]) for c in veri("connections list --json")] == [("offline", 3)]
    assert "--save-unsent" in veri("connections remove team", fails=True)
    server.network.fault = lambda *_: None
    assert "Gave back 7 items" in veri("give-back refunds")
    assert veri("sync") == "team: sent 3 changes.\n"
    counts = {"pending": 27, "reserved": 0, "completed": 3, "skipped": 0}
    assert veri("queues list --json")[0]["counts"] == counts
    assert (len(reviews_on(server)), counts_on(server).pending) == (3, 27)
    assert "erased" in veri("connections remove team --erase")
    assert veri("queues list --json") == []


def test_sync_waits_out_a_short_rate_limit(server, veri):
    veri(f"connect veri {server.url} --key-file", piped=server.key("ana"))
    server.network.once((429, {}, b"application/json", [(b"retry-after", b"0.3")]), "/me")
    assert veri("sync --json")[0]["error"] is None


def test_an_unsaved_key_is_said_to_be_missing(server, veri):
    assert "was not saved" in veri(f"connect veri {server.url}", piped=server.key("ana"))
    assert "is not saved on this computer" in veri("sync", fails=True)


def test_attention(plain, veri, workspace, tmp_path):
    veri(f"connect veri {plain.url} --key-file", piped=plain.key("ana"))
    said = veri("checkout refunds --count 5 --days 2")
    assert "less than your 2 days" in said
    assert "one at a time" in said
    review(workspace, 1)
    with plain.database.write() as tx:
        queues.delete(tx, plain.queue.id)
    assert "1 refused" in veri("sync", fails=True)
    assert "no longer on the server" in veri("attention list")
    veri("attention retry")
    veri("sync", fails=True)
    veri("attention export -o kept.jsonl")
    number = json.loads((tmp_path / "kept.jsonl").read_text())["number"]
    veri(f"attention discard {number} --yes")
    assert veri("attention list --json") == []
    veri("sync")


def test_publish(server, veri, workspace):
    make_queue(workspace, 4, name="mine")
    veri(f"connect veri {server.url} --key-file --name team", piped=server.key("root", "admin"))
    assert "works offline as it is" in veri("checkout mine", fails=True)
    assert veri("publish mine --to team") == "Published 4 items.\n"
    assert veri("checkout mine --json")["granted"] == 4
    assert sorted(q["connection"] for q in veri("queues list --json")) == ["local", "team", "team"]
    assert "team/mine" in veri("queues list")


def test_a_lead_gets_the_results_and_writes_a_judge(server, veri):
    for by, correct in (("ana", True), ("ben", False)):
        finish(server.database, server.queue, 1, ("Good", correct, 4), by)
    veri(f"connect veri {server.url} --key-file", piped=server.key("root", "admin"))
    assert veri("results refunds") == "This computer has the team’s 2 reviews of 1 item.\n"
    assert "ana: pass, ben: fail" in veri("judge disputes correct")
    assert veri("judge prompt correct --prompt '{{output}}'") == "Saved correct@2.\n"
    with server.database.read() as tx:
        assert score_configs.find(tx, "correct").spec.method == "llm_judge"
