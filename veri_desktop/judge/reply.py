"""The form of reply that a judge is asked for, and reading it without guessing."""

import re
from contextlib import suppress

from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.score_configs import Answer, ConfigSpec
from veri_desktop.domain.wording import shortened

_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


def instruction(spec: ConfigSpec) -> str:
    allowed = spec.allowed
    if spec.type == "categorical":
        allowed = "one of " + ", ".join(exact_json.dumps(label.name) for label in spec.labels)
    return (
        'Reply with one JSON object and nothing else. Its "reasoning" is one or two sentences. '
        f'Its "verdict" is {allowed}.'
    )


def response_format(spec: ConfigSpec) -> Json:
    """OpenAI's structured output. Bounds are left out, since not every server takes them."""
    verdict: Json = {"type": "boolean" if spec.type == "boolean" else "number"}
    if spec.type == "categorical":
        verdict = {"type": "string", "enum": [label.name for label in spec.labels]}
    schema = {
        "type": "object",
        "properties": {"reasoning": {"type": "string"}, "verdict": verdict},
        "required": ["reasoning", "verdict"],
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": "verdict", "strict": True, "schema": schema},
    }


def read(spec: ConfigSpec, text: str) -> tuple[Answer, str | None]:
    """The verdict and its reasoning. The reply is the object asked for, or the bare answer."""
    text = text.strip()
    if text.startswith("<think>"):
        text = text.partition("</think>")[2].strip()
    if (answer := spec.parse(text.removesuffix("."))) is not None:
        return answer, None
    found = _object_in(text)
    if found is None:
        raise Invalid(f"The reply holds no single verdict: “{shortened(text, 300)}”")
    given, reasoning = found["verdict"], found.get("reasoning")
    answer = None if given is None else spec.parse(exact_json.as_text(given))
    if answer is None:
        shown = shortened(exact_json.as_text(given), 100)
        raise Invalid(f"The verdict must be {spec.allowed}, and was “{shown}”.")
    return answer, None if reasoning is None else exact_json.as_text(reasoning)


def _object_in(text: str) -> dict[str, Json] | None:
    """The one object with a verdict: alone, amid prose, or in a code fence."""
    for candidates in ([text[text.find("{") : text.rfind("}") + 1]], _FENCED.findall(text)):
        objects = []
        for candidate in candidates:
            with suppress(Invalid):
                objects.append(exact_json.loads(candidate))
        objects = [value for value in objects if type(value) is dict and "verdict" in value]
        if len(objects) == 1:
            return dict(objects[0])
    return None
