"""Takes the pictures in docs/images from the real window. Needs Xvfb.

uv run python -m scripts.screenshots

Every conversation and score in them is invented.
"""

import json
import random
import tempfile
import time
from pathlib import Path

from PySide6.QtGui import QImage

from benchmarks.review import command
from tests.support.desktop import HEIGHT, WIDTH, desktop, wait_until
from veri_desktop.ui.theme import RESOURCES

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# What the customer said, the tool that the agent then called, its result, and the agent's reply.
AGENT_RUN = (
    (
        "Two of the chairs from order 4471 arrived cracked. Can you replace them by Friday?",
        ("find_order", {"order": "4471"}),
        {"status": "delivered", "lines": [{"item": "Oak chair", "count": 4, "price": "89.00"}] * 2},
        "I'm sorry about that. I have found your order. Is it the oak chairs?",
    ),
    (
        "Yes, the oak ones.",
        ("check_stock", {"item": "Oak chair"}),
        {"in_stock": 1, "next_delivery": "Monday"},
        "We have one in stock now, and more arrive on Monday.",
    ),
    (
        "Send what you have, and the other when you can.",
        ("send_replacement", {"order": "4471", "count": 1}),
        {"sent": 1, "arrives": "Thursday"},
        "Done. **Both chairs** will be with you on Thursday, at no charge.",
    ),
)


def save(screen, name):
    time.sleep(1.5)
    pixels = screen.pixels(height=HEIGHT)
    QImage(pixels, WIDTH, HEIGHT, QImage.Format.Format_RGB32).save(str(IMAGES / f"{name}.png"))


def run_command(screen, words):
    screen.press("Control_L+k")
    screen.type(words)
    screen.press("Return")
    time.sleep(1)


def start(screen, home):
    process = screen.launch(home)
    wait_until(lambda: any(screen.pixels(0, 300)[::4]))
    run_command(screen, "change my name")
    screen.type("Sample reviewer")
    screen.press("Return")
    time.sleep(1)
    return process


def reviewing(screen, home):
    process = start(screen, home)
    run_command(screen, "sample queue")
    screen.wait_for_button()
    screen.press("Right Left 1 0")
    save(screen, "review")

    run_command(screen, "colours dark")
    screen.press("d Return c Control_L+a")
    screen.type("I'm sorry about the headphones. You are past our 30-day refund window, but the ")
    screen.type("warranty covers this, so I can send a free replacement.")
    save(screen, "correction")
    screen.kill(process)


def agent_run():
    messages = []
    for asked, (tool, arguments), result, reply in AGENT_RUN:
        call = {"type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages += [
            {"role": "user", "content": asked},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "name": tool, "content": json.dumps(result)},
            {"role": "assistant", "content": reply},
        ]
    return {"id": "run_4471", "messages": messages}


def scored_sample():
    generator = random.Random(3)
    for line in (RESOURCES / "sample.jsonl").read_text(encoding="utf-8").splitlines():
        label = generator.random() < 0.65
        yield json.loads(line) | {"labeller": label, "judge": label ^ (generator.random() < 0.2)}


def leading(screen, home):
    command(home, "score-configs", "create", "correct", "--type", "boolean", "--pass-when", "true")
    scores = ("--human-score", "correct=labeller", "--judge-score", "correct=judge")
    for name, records, options in (
        ("agent-runs", [agent_run()], ("--queue", "agent-runs")),
        ("support", scored_sample(), scores),
    ):
        path = home / f"{name}.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        if "--queue" in options:
            command(home, "queues", "create", name, "--score-config", "correct")
        command(home, "import", path, "--application", name, *options)
    process = start(screen, home)
    for keys, name in (
        ("Return", "long-conversation"),
        ("Control_L+2", "traces"),
        ("Control_L+5", "calibration"),
    ):
        screen.press(keys)
        save(screen, name)
    screen.kill(process)


with tempfile.TemporaryDirectory() as folder, desktop() as screen:
    IMAGES.mkdir(exist_ok=True)
    reviewing(screen, Path(folder, "reviewer"))
    leading(screen, Path(folder, "lead"))
