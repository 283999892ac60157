"""Recognises chat messages in each framework's spelling, and gives them OpenAI's."""

from typing import NamedTuple

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json

Message = dict[str, Json]

DETAILS = "details"  # A message's field for what came wrapped around it.
ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "prompter"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model", "bot", "chatbot", "agent"), "assistant"),
    **dict.fromkeys(("chatgpt", "function_call", "tool_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "tool_response"), "tool"),
}
_SAID = {"content", "parts", "tool_calls", "function_call", "refusal", "reasoning_content"}
_SPEAKER_FIELDS = ("role", "from", "speaker", "sender", "author", "source", "type")
_TEXT_FIELDS = ("content", "value", "text", "message", "utterance", "parts")
_ENVELOPE_FIELDS = ("message", "payload", "content")
_CONTAINER_FIELDS = (
    *("messages", "choices", "generations", "candidates", "contents"),
    *("output", "input", "body"),
)


class Chat(NamedTuple):
    entries: list[Json]  # Messages as the file spells them, and whatever lies between them.
    rest: dict[str, Json]  # The other fields of the request or response that held them.


def as_message(value: Json) -> Message | None:
    """`value` with a `role`, if it is a message of any family."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("role"), str) and not _SAID.isdisjoint(value):
        return value
    if message := _langchain(value) or _responses_item(value):
        return message
    for field in _ENVELOPE_FIELDS:
        inner = value.get(field)
        if isinstance(inner, dict) and (message := as_message(inner)):
            return {**message, DETAILS: _without(value, field)}
    text = next((field for field in _TEXT_FIELDS if field in value), None)
    for field in _SPEAKER_FIELDS if text else ():
        speaker = value.get(field)
        speaker = speaker.get("role") if isinstance(speaker, dict) else speaker
        named = (field, text) == ("from", "value") or field == "speaker"
        if text and isinstance(speaker, str) and (named or speaker.lower() in ROLES):
            return _without(value, field, text) | {"role": speaker, "content": value[text]}
    if value.get("kind") in ("request", "response") and "parts" in value:  # Pydantic AI
        role = "user" if value["kind"] == "request" else "assistant"
        return _without(value, "kind") | {"role": role}
    return None


def _langchain(value: Message) -> Message | None:
    kind, data, path = value.get("type"), value.get("data"), value.get("id")
    if kind == "constructor" and isinstance(path, list) and path:
        kind, data = str(path[-1]), value.get("kwargs")
        if isinstance(data, dict) and "Generation" in kind:
            return as_message(data)
    if not isinstance(kind, str):
        return None
    if not isinstance(data, dict):
        data = value
    role = kind.removesuffix("Chunk").removesuffix("Message").lower()
    if role in ROLES and "content" in data:
        return _without(data, "type") | {"role": role}
    return None


def _responses_item(value: Message) -> Message | None:
    """In OpenAI's Responses API, calls, results and reasoning stand beside the messages."""
    kind = value.get("type")
    if not isinstance(kind, str):
        return None
    if kind.endswith("_call_output") and "output" in value:
        return {"role": "tool", "content": value["output"]}
    if kind.endswith("_call") or (kind == "reasoning" and "summary" in value):
        return {"role": "assistant", "content": [value]}
    return None


def _without(value: Message, *fields: str) -> Message:
    return {field: child for field, child in value.items() if field not in fields}


def is_message(value: Json) -> bool:
    return as_message(value) is not None


def is_chat(value: Json) -> bool:
    return isinstance(value, list) and any(map(as_message, value))


def role_of(value: Json) -> str:
    """system, user, assistant, tool or the file's own word. Empty for what is no message."""
    message = as_message(value)
    if message is None:
        return ""
    role: str = message["role"].strip().lower()
    role, content = ROLES.get(role, role), message.get("content")
    # Anthropic sends a tool's result as the user's turn.
    if role == "user" and isinstance(content, list) and content:
        results = (isinstance(b, dict) and b.get("type") == "tool_result" for b in content)
        return "tool" if all(results) else role
    return role


def is_dialogue(value: Json) -> bool:
    """Stricter than `is_chat`, for a list whose name says nothing: staff have roles too."""
    return isinstance(value, list) and any(role_of(e) in ("user", "assistant") for e in value)


def chat_in(value: Json) -> Chat | None:
    """The messages of a list, a lone message, or a whole request or response."""
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], list):
            return chat_in(value[0])
        return Chat(value, {}) if is_chat(value) else None
    if not isinstance(value, dict):
        return None
    if is_message(value):
        return Chat([value], {})
    for field in _CONTAINER_FIELDS:
        if chat := chat_in(value.get(field)):
            return Chat(chat.entries, _without(value, field) | chat.rest)
    return None


def last_answer(entries: list[Json]) -> int | None:
    """Where the last assistant message is."""
    places = range(len(entries) - 1, -1, -1)
    return next((place for place in places if role_of(entries[place]) == "assistant"), None)


def continued(history: list[Json], more: list[Json]) -> list[Json]:
    """`history` and then `more`, which may begin by repeating it."""
    if len(more) >= len(history) and all(map(_same, history, more, strict=False)):
        return more
    return history + more


def _same(one: Json, other: Json) -> bool:
    first, second = as_message(one), as_message(other)
    if first is None or second is None:
        return bool(one == other)
    said = ("content", "parts")
    return role_of(one) == role_of(other) and all(first.get(f) == second.get(f) for f in said)


def as_messages(part: Json, role: str) -> list[Json]:
    """Any input or output as a list of messages."""
    if chat := chat_in(part):
        return chat.entries
    return [{"role": role, "content": part if isinstance(part, str) else exact_json.dumps(part)}]
