"""A judge's prompt: its `{{variables}}`, and filling them from an item."""

import re
from collections.abc import Iterable
from functools import lru_cache

import jsonpath

from veri_desktop.domain import conversation, exact_json
from veri_desktop.domain.calibration import prompt_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.score_configs import ConfigSpec
from veri_desktop.domain.targets import ABSENT, WITHHELD_MARKER, Content
from veri_desktop.domain.wording import printable, shortened

_VARIABLE = re.compile(r"\{\{\s*(\w[\w.-]*)\s*\}\}")


def variables(prompt: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(prompt)))


def bindings_from(entries: Iterable[str]) -> dict[str, str]:
    """Reads entries such as `policy=$.metadata.policy`."""
    bindings = {}
    for entry in filter(str.strip, entries):
        name, equals, path = map(str.strip, entry.partition("="))
        if not (name and equals and path):
            raise Invalid(
                f"“{shortened(entry, 60)}” is not a binding such as policy=$.metadata.policy."
            )
        bindings[name] = path
    return bindings


def with_prompt(spec: ConfigSpec, prompt: str, bindings: dict[str, str]) -> ConfigSpec:
    method_config = spec.method_config | {"prompt": prompt}
    revised = spec.changed(method="llm_judge", method_config=method_config, bindings=bindings)
    check(revised)
    return revised


def check(spec: ConfigSpec) -> None:
    if not prompt_of(spec).strip():
        raise Invalid("The judge has no prompt yet. Write one first.", "no_prompt")
    if not variables(prompt_of(spec)):
        raise Invalid("The prompt never shows the judge the item. Put {{output}} where it goes.")
    for path in spec.bindings.values():
        _compiled(path)


@lru_cache(maxsize=256)
def _compiled(path: str) -> jsonpath.JSONPath | jsonpath.CompoundJSONPath:
    try:
        return jsonpath.compile(path)
    except jsonpath.JSONPathError, RecursionError:
        raise Invalid(
            f"“{shortened(path, 60)}” is not a JSONPath such as $.metadata.policy."
        ) from None


def render(spec: ConfigSpec, content: Content) -> str:
    """The judge is as blind as a reviewer: it never sees a field that holds a verdict."""
    parts = content.read(blind=True)
    item = dict(parts.record) if isinstance(parts.record, dict) else {}
    known = {name: getattr(parts, name) for name in ("input", "output", "expected", "documents")}
    item |= {name: value for name, value in known.items() if value is not ABSENT}
    item["record"] = parts.record

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        path = spec.bindings.get(name) or "$" + "".join(f"['{step}']" for step in name.split("."))
        try:
            values: list[Json] = _compiled(path).findall(item)
        except jsonpath.JSONPathError:
            values = []
        if not values:
            raise Invalid(f"This item has nothing for {found[0]}.")
        value = values[0] if len(values) == 1 else values
        if value == WITHHELD_MARKER:
            raise Invalid(f"{found[0]} is someone's verdict, which a judge may not see.")
        if name == "output" and name not in spec.bindings:
            value = conversation.answer_of(value)
        return exact_json.as_text(value)

    return printable(_VARIABLE.sub(fill, prompt_of(spec)))
