"""The items that every benchmark uses: the same ones that the peers were timed on."""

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
