"""How one JSON value reads on a line, in the tree and in a tool call alike."""

import json

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.wording import counted, printable
from veri_desktop.ui import theme


def summary(value: Json, limit: int, *, line_breaks: bool = False) -> tuple[str, str]:
    """The value's text and colour. A string keeps its quotes, so "1" never looks like 1."""
    c = theme.colours
    if isinstance(value, dict) and value:
        return counted(len(value.items()), "key"), c.muted
    if isinstance(value, list) and value:
        return counted(len(value), "item"), c.muted
    if isinstance(value, str):
        text = printable(json.dumps(value[:limit], ensure_ascii=False))
        if line_breaks and "\n" in value:
            text = '"' + value[:limit].replace("\r\n", "\n").replace("\n", "\u2028") + '"'
        return text[:-1] + cut_marker(len(value), limit) if len(value) > limit else text, c.good
    text = exact_json.dumps(value)
    colour = c.number if text[0] in "-0123456789NI" else c.accent_text
    return text[:limit] + cut_marker(len(text), limit) if len(text) > limit else text, colour


def cut_marker(length: int, limit: int) -> str:
    return f"… ({counted(length - limit, 'more character')})"
