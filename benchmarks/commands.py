"""Times every command that does little, as a whole process."""

import os
import shlex
from unittest.mock import patch

from benchmarks.review import seconds_of
from scripts.command_reference import commands
from tests.support.calibrating import model_endpoint, verdict
from tests.support.server import server_process
from veri_desktop.store.workspace import FILE_NAME

ROW = """'{"input": "q", "expected": "a"}'"""
LINES = (
    "--version",
    "--help",
    "agreement rating",
    "agreement safe",
    "judge versions safe",
    "judge disagreements safe",
    "judge disputes safe",
    "judge mark safe req_3 rubric-unclear",
    "judge settle safe req_6 true",
    "score-configs create brief --type boolean",
    "score-configs edit brief --description Short",
    "score-configs list",
    "score-configs show safe",
    "traces list --search refund",
    "queues create few --score-config brief",
    "queues edit few --description Some",
    "queues add few --request-id req_7",
    "queues add few --search refund --limit 50",
    "queues add few --from-evaluator safe --failed --limit 50",
    "queues add few --sample 50 --seed 1",
    "queues list",
    "queues show bench",
    "queues items bench --status completed",
    "queues items bench --status pending",
    "export few -o {home}/few.jsonl",
    "pack few -o {home}/few.veripack",
    "import {home}/few.jsonl --application again",
    "traces list",
    "traces list --status error",
    "traces show req_500 --application default",
    "traces comment req_500 Noted --application default",
    "scores list",
    "scores list --score-config safe --failed",
    "scores summary",
    "datasets create cases --format eval",
    f"datasets add cases --row {ROW}",
    f"datasets supersede cases 1 --row {ROW}",
    "datasets export cases -o {home}/cases.jsonl",
    "datasets remove cases 2",
    "datasets snapshot golden",
    "datasets list",
    "datasets rows golden",
    "judge prompt brief --prompt 'Is {{output}} brief?'",
    "judge run brief --queue few --limit 5 --yes",
    "judge run brief --all --limit 5 --yes",
    "users add somebody",
    "users assign few somebody",
    "users list",
    "users revoke somebody",
    "connections list",
    "attention list",
    "attention retry",
    "attention export -o {home}/attention.jsonl",
    "queues archive few",
    "queues delete few --yes",
    "score-configs archive brief",
)
# On a new laptop, with the same workspace as its team server.
CONNECTED = (
    "connect veri {server} --name team --key-file",
    "checkout bench --count 50 --yes",
    "sync",
    "give-back bench",
    "score-configs create plain --type boolean",
    "queues create mine --score-config plain",
    "import {home}/few.jsonl --queue mine",
    "publish mine --to team",
    "results team/mine",
    "connections remove team",
)
# Other benchmarks time the first two. The last two need a Phoenix, or work that was refused.
LEFT_OUT = ("review", "serve", "self-check", "queues define", "attention discard")


def untimed():
    known = [f"{line} " for line in (*LINES, *CONNECTED, *LEFT_OUT)]
    return [name for name, _ in commands() if not any(k.startswith(f"{name} ") for k in known)]


def _timed(lines, on, home, server=""):
    for line in lines:
        words = shlex.split(line)
        words = [word.replace("{home}", str(home)).replace("{server}", server) for word in words]
        yield line.replace("{home}/", "")[:56], seconds_of(on, *words)


def measure(home):
    assert not untimed(), untimed()
    with model_endpoint(lambda _: verdict(True)) as model:
        judge = {"VERI_JUDGE_ENDPOINT": model.address, "VERI_JUDGE_MODEL": "stand-in"}
        with patch.dict(os.environ, judge):
            figures = dict(_timed(LINES, home, home))
    with server_process(home / FILE_NAME) as server:
        access = {"VERI_API_URL": server.url, "VERI_API_KEY": server.key("lead", "admin")}
        with patch.dict(os.environ, access):
            return figures | dict(_timed(CONNECTED, home / "laptop", home, server.url))
