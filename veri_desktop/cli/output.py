"""What commands print. Users' text cannot move the cursor or recolour the terminal."""

import io
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, NoReturn

from veri_desktop.domain.wording import shortened

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def inert(text: str) -> str:
    """Spells control characters as JSON does, so it is also safe on JSON text."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def say(text: str) -> None:
    print(inert(text))


def warn(text: str) -> None:
    print(inert(text), file=sys.stderr)


def fail(message: str) -> NoReturn:
    warn(f"Error: {message}")
    sys.exit(1)


def say_json(value: Any) -> None:
    """Also takes dataclasses and times."""
    from veri_desktop.domain import exact_json

    say(exact_json.dumps(_plain(value), indent=True))


def say_outcome(outcome: Any, as_json: bool) -> None:
    """Prints a dataclass that has a `summary`."""
    if as_json:
        say_json(outcome)
    else:
        say(outcome.summary)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if type(value) is dict:
        return {key: _plain(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(child) for child in value]
    return value.isoformat() if isinstance(value, datetime) else value


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Aligned columns of one line each, or `empty` when there are no rows."""
    lines = [[_cell(value) for value in row] for row in rows]
    if not lines:
        say(empty)
        return
    lines.insert(0, [title.upper() for title in header])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    return "" if value is None else inert(shortened(str(value), 100))
