"""What a correction changed, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

Change = Literal["same", "removed", "added"]

# Scripts written without spaces are compared a character at a time.
_TOKEN = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+|\s+|.", re.DOTALL
)
# Matching takes quadratic time, so a longer changed stretch shows as one replacement.
_MOST_TOKENS_TO_MATCH = 1500


def word_diff(before: str, after: str) -> list[tuple[Change, str]]:
    """Without the `added` pieces they spell `before`; without the `removed` ones, `after`."""
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    pieces: list[tuple[Change, str]] = [("same", "".join(old[:head]))]
    ending = "".join(old[len(old) - tail :])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = [(len(old), len(new), 0)]
    if max(len(old), len(new)) <= _MOST_TOKENS_TO_MATCH:
        blocks = list(SequenceMatcher(str.isspace, old, new, autojunk=False).get_matching_blocks())
    i = j = 0
    for old_start, new_start, size in blocks:
        kept = "".join(old[old_start : old_start + size])
        if kept.isspace():
            continue  # A shared space would chop one rewritten phrase into many.
        pieces += [
            ("removed", "".join(old[i:old_start])),
            ("added", "".join(new[j:new_start])),
            ("same", kept),
        ]
        i, j = old_start + size, new_start + size
    return [piece for piece in (*pieces, ("same", ending)) if piece[1]]


def _shared_start(old: list[str], new: list[str]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))
