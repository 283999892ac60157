"""The items that every benchmark uses: the same ones that the peers were timed on."""

import base64
import json
import random
from pathlib import Path

VOCABULARY = (
    *("the", "model", "should", "answer", "refund", "policy", "account", "order", "shipping"),
    *("because", "request", "customer", "invoice", "please", "check", "status", "update"),
    *("error", "retry", "context", "tool", "result"),
)
USUAL_TURNS = (("system", 500), ("user", 800), ("assistant", 900), ("user", 500))
SHAPES = ("normal", "many_messages", "one_long_output")
LARGE_SHAPES = (*SHAPES[1:], "base64", "2000_spans")


def make_item(number, shape="normal"):
    """A chat of about 4 KB, or of 5 MB as 1,250 messages or as one long output."""
    if shape not in SHAPES:
        raise ValueError(f"The shape is one of {SHAPES}.")
    generator = random.Random(number)

    def words(length):
        return " ".join(generator.choices(VOCABULARY, k=length // 6 + 1))[:length]

    turns = (("user", 4000), ("assistant", 4000)) * 625 if shape == "many_messages" else USUAL_TURNS
    chat = [{"role": role, "content": words(length)} for role, length in turns]
    chat[0]["content"] = f"ITEM-{number:06d} {chat[0]['content']}"
    paragraphs = [2000] * 2500 if shape == "one_long_output" else [1150]
    return {"number": number, "input": chat, "output": "\n".join(map(words, paragraphs))}


def write_items(path, count):
    """Items 0 to `count` - 1, as JSON Lines."""
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(count):
            file.write(json.dumps(make_item(number)) + "\n")


def make_large(number, shape):
    """A record of about 5 MB."""
    name = f"{shape}-{number}"
    if shape in SHAPES:
        return make_item(number, shape) | {"id": name}
    if shape == "base64":
        data = base64.b64encode(random.Random(number).randbytes(3_750_000)).decode()
        return {"id": name, "input": "Draw it.", "output": data}
    steps = [
        {
            "traceId": name,
            "spanId": f"span-{n}",
            "parentSpanId": f"span-{n // 10}" if n else "",
            "name": "chat",
            "startTimeUnixNano": str(1_750_000_000_000_000_000 + n),
            "attributes": [
                {"key": key, "value": {"stringValue": make_item(number + n)["output"]}}
                for key in ("input.value", "output.value")
            ],
        }
        for n in range(2000)
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": steps}]}]}
