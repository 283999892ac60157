"""Writes this version's workspace and review packs, which every later version must open whole.

    uv run --all-extras python -m scripts.make_fixtures

They go in tests/fixtures/VERSION. A version counts as released once CHANGELOG.md has a heading
for it, such as `## 0.1.0`, and its fixtures are then never written again. All content is invented.
"""

import gzip
import io
import json
import os
import shlex
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from scripts.releases import FIXTURES, released_versions
from tests.support.build import finish, make_queue
from tests.support.importing import write_lines
from tests.support.network import team
from veri_desktop import __version__
from veri_desktop.cli import main
from veri_desktop.domain.reviews import Draft, NewScore
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.store import (
    browsing,
    bulk,
    comments,
    connections,
    drafts,
    gates,
    holds,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
    settings,
    tables,
    webhooks,
)
from veri_desktop.store.database import utc_now
from veri_desktop.store.pacing import sole_writer
from veri_desktop.store.workspace import open_workspace
from veri_desktop.sync import connecting, engine

A, B, EXPERT = "reviewer-a", "reviewer-b", "reviewer-c"
WHEN = datetime(2026, 3, 4, 10, tzinfo=UTC)
NOT_A_SECRET = "whsec_" + "A" * 32

CHATS = [
    {
        "id": "chat-1",
        "timestamp": "2026-03-01T09:00:00Z",
        "messages": [
            {"role": "user", "content": "Can I return the teapot?"},
            {"role": "assistant", "content": "No."},
        ],
        "latency_ms": 1200,
        "metadata": {"region": "north"},
        "judge": "Good",
        "judge_reason": "It is brief.",
    },
    '{"id": "chat-2", "input": "Total in 日本円?", "output": {"yen": 1.10, "n": 9007199254740993},'
    ' "judge": "Bad"}',
    {"id": "chat-3", "input": "Where is my kettle?", "output": "In transit.", "expected": "Friday"},
    {"id": "chat-4", "input": "Hello?", "output": ""},
    {"id": "chat-5", "input": "Is the jug in stock?", "output": False},
]
SPAN = {
    "traceId": "ab" * 16,
    "spanId": "cd" * 8,
    "name": "look up",
    "startTimeUnixNano": "1772355600000000000",
    "attributes": [
        {"key": "input.value", "value": {"stringValue": "order 7"}},
        {"key": "output.value", "value": {"stringValue": "shipped"}},
    ],
}
FILES = {
    "chats.jsonl": CHATS,
    "spans.json": [{"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}],
    "threads.jsonl": [
        {"thread_id": "thread-1", "time": "2026-03-01", "input": "Hi", "output": "Hello"},
        {"thread_id": "thread-1", "time": "2026-03-02", "input": "Bye", "output": "Goodbye"},
    ],
    "trial.csv": ["experiment_id,item_id,question,response,answer", "trial-1,item-1,2+2,5,4"],
}
SET_UP = """
score-configs create tone --type categorical --labels Bad=0,Good=2 --pass-labels Good --ordered
score-configs create correct --type boolean --pass-when true
score-configs create helpful --type numeric --min 1 --max 5
score-configs create why --type text
score-configs create whole --type boolean --scope thread
queues create refunds --evaluator tone --evaluator correct --evaluator helpful --dataset golden
queues edit refunds --instructions 'Be *fair*.' --description Returns --reservation-minutes 20
queues create steps --evaluator why --target-type span --reviews-per-item 2 --not-blind
queues create threads --evaluator whole --target-type thread
queues create trial --evaluator correct --target-type experiment_item
import chats.jsonl --queue refunds --application shop --judge-score tone=judge
import spans.json --queue steps
import threads.jsonl --queue threads
import trial.csv --queue trial
score-configs edit helpful --max 10 --pass-threshold 6
judge prompt correct --prompt 'Is {{output}} right for {{input}}?'
score-configs archive why
queues archive trial
pack refunds -o items.veripack
"""
AFTER_REVIEWING = f"""
traces comment chat-1 'Check the policy.'
judge settle tone chat-1 Bad
judge mark tone chat-1 judge-wrong
datasets add golden --request-id chat-3 --expected 'On Friday.'
datasets snapshot golden --name first --note 'Before tidying'
datasets supersede golden 2 --row '{{"input": "Where is it?", "expected": 1.10}}'
users add admin-a --role admin
users add {B}
users add app-a --role app
users revoke app-a
users assign refunds {B}
"""


def veri(lines):
    for line in lines.strip().splitlines():
        try:
            with redirect_stdout(io.StringIO()):
                main.run(shlex.split(line))
        except SystemExit as ending:
            if ending.code:
                raise


def become(folder, name):
    os.environ["VERI_DESKTOP_HOME"] = str(folder)
    database = open_workspace()
    with database.write() as tx:
        reviewers.rename(tx, reviewers.me(tx).id, name)
    return closing(database)


def review(database):
    with database.write() as tx, patch.object(webhooks, "new_secret", lambda: NOT_A_SECRET):
        hook, _ = webhooks.create(tx, "https://hooks.example.invalid/", ["annotation.amended"])
        refunds, threads = queues.find(tx, "refunds"), queues.find(tx, "threads")
    done = {"completed_at": WHEN, "seconds": 4.5}
    finish(database, refunds, 1, ("Good", True, 2), A, **done)
    finish(database, refunds, 1, ("Good", True, 3), B, **done)
    finish(database, refunds, 4, (), A, outcome="skipped", note="Empty", **done)
    finish(database, refunds, 2, ("Bad", False, 1.5), A, **done)
    amended = {"note": "Curt.", "correction": '"Yes, within 30 days."', "dataset": "golden"}
    finish(database, refunds, 1, ("Bad", False, 1), A, **amended, **done)
    finish(database, threads, 1, (True,), A, **done)
    with database.write() as tx:
        me, third = reviewers.me(tx).id, items.at(tx, refunds.id, 3)
        reviews.undo(tx, threads, me)
        holds.reserve(tx, refunds, third.id, me)
        drafts.set_bookmark(tx, refunds.id, me, 3)
        draft = Draft({refunds.pins[0].version_id: "Good"}, "Half a th", comment="Ask", seconds=2)
        drafts.save(tx, third.id, me, draft)
        scores.mark_verdict_seen(tx, browsing.find(tx, "chat-2"), me)
        judge = score_configs.find(tx, "correct@2")
        scores.add(tx, third.target_id, NewScore(judge, None, "judge", "model", error="Timed out"))
        webhooks.record(tx, webhooks.claim(tx, hook.id).id, 500, "It answered 500.")
        pins = [{"evaluator_id": judge.id, "version": 2}]
        gates.save(tx, "model", {"enabled": True, "evaluators": pins, "thresholds": {}})
        settings.save(tx, "theme", "dark")


def work_offline(database, folder):
    """One review reaches a real server on loopback. Another and a comment are left waiting."""
    with team(folder, utc_now) as server:
        make_queue(server.database, 3, name="shared")
        key = {"key": server.key(A)}
        connection = connecting.connect(database, connecting.Login("veri", server.url, key, "team"))
        with database.read() as tx:
            shared = queues.find(tx, "team/shared")
        engine.check_out(database, shared.id, 3, 1440, {connection.id: key})
        finish(database, shared, 1, by=A, completed_at=WHEN)
        engine.sync(database, connection, {connection.id: key})
    finish(database, shared, 2, ("Bad", False, 0), A, note="Offline", completed_at=WHEN)
    with database.write() as tx:
        comments.add(tx, items.at(tx, shared.id, 3).target_id, reviewers.me(tx).id, "Unsent")
        connections.update(tx, connection.id, url="https://team.example.invalid")


def leave_a_killed_import(database):
    with sole_writer(database, print) as pacer, pacer.step() as tx:
        batch = bulk.Batch(pacer)
        tx.insert(tables.batches, {"id": batch.id})
        batch.fill(tx, queues.find(tx, "refunds").id)
        hidden = NewTarget("hidden", "digest", Content.of(input="Never shown"))
        batch.enqueue(tx, batch.add_targets(tx, [hidden]))


def answer_the_pack(database):
    veri("import items.veripack")
    with database.read() as tx:
        queue = queues.find(tx, "refunds")
    corrected = {"correction": json.dumps("Yes, it is."), "dataset": "golden", "note": "Wrong."}
    finish(database, queue, 5, ("Bad", False, 2), EXPERT, completed_at=WHEN, **corrected)
    finish(database, queue, 3, (), EXPERT, outcome="skipped", completed_at=WHEN)
    veri("traces comment chat-5 'Ask the warehouse.'\npack refunds -o answers.veripack")


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, lines in FILES.items():
            write_lines(Path(name), lines)
        with become(Path(scratch, "owner"), A) as database:
            veri(SET_UP)
            review(database)
            veri(AFTER_REVIEWING)
            work_offline(database, Path(scratch))
            leave_a_killed_import(database)
        with become(Path(scratch, "expert"), EXPERT) as expert:
            answer_the_pack(expert)
        with closing(sqlite3.connect(database.location)) as file:
            file.execute("VACUUM")  # Drops what was overwritten, such as the login name.
        packed = gzip.compress(database.location.read_bytes(), mtime=0)
        (folder / "workspace.sqlite3.gz").write_bytes(packed)
        for name in ("items.veripack", "answers.veripack"):
            shutil.copy(name, folder)


if __name__ == "__main__":
    if __version__ in released_versions():
        sys.exit(f"CHANGELOG.md says that {__version__} is released. Raise the version first.")
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    os.environ.pop("VERI_DESKTOP_DATABASE", None)
    write(FIXTURES / __version__)
