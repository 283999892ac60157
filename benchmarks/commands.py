"""Times every command that does little, as a whole process."""

import shlex

from benchmarks.review import seconds_of
from scripts.command_reference import commands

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
# These open the window, or wait on a server or a model, so other benchmarks time them or none does.
LEFT_OUT = (
    *("review", "serve", "self-check", "judge run", "connect", "checkout", "give-back", "publish"),
    *("sync", "results", "queues define", "connections remove", "attention discard"),
)


def untimed():
    known = [f"{line} " for line in (*LINES, *LEFT_OUT)]
    return [name for name, _ in commands() if not any(k.startswith(f"{name} ") for k in known)]


def measure(home):
    assert not untimed(), untimed()
    figures = {}
    for line in LINES:
        words = [word.replace("{home}", str(home)) for word in shlex.split(line)]
        figures[line.replace("{home}/", "")[:56]] = seconds_of(home, *words)
    return figures
