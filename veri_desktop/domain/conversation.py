"""Reads chat messages as turns of text, reasoning, tool calls and images.

Nothing is dropped: a block or field that is not understood becomes a `data` block.
"""

from dataclasses import dataclass
from typing import Literal

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.targets import ABSENT, Parts

BlockKind = Literal["text", "reasoning", "tool_call", "tool_result", "image", "data"]

_ROLE_ALIASES = {"developer": "system", "function": "tool", "human": "user", "model": "assistant"}
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_BOOKKEEPING_FIELDS = {"role", "name", "id", "tool_call_id"}


@dataclass(frozen=True, slots=True)
class Block:
    kind: BlockKind
    value: Json  # Text, a tool's arguments or result, an image's address, or the block as it is.
    name: str = ""


@dataclass(frozen=True, slots=True)
class Turn:
    role: str  # system, user, assistant, tool, input, output, expected, or the file's own word.
    blocks: tuple[Block, ...]
    under_review: bool = False
    speaker: str = ""


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("role"), str)


def is_chat(value: Json) -> bool:
    return isinstance(value, list) and any(is_message(entry) for entry in value)


def role_of(message: dict[str, Json]) -> str:
    role: str = message["role"].strip().lower()
    return _ROLE_ALIASES.get(role, role)


def reads_as_conversation(parts: Parts) -> bool:
    """Whether turns show this record better than a tree does."""
    if is_chat(parts.input) or is_chat(parts.output) or is_message(parts.output):
        return True
    return isinstance(parts.input if parts.output is ABSENT else parts.output, str)


def answer_of(output: Json) -> Json:
    """The words of a message that says nothing else; any other output as it is."""
    if is_message(output):
        said = [block for block in _message_blocks(output) if block.kind != "reasoning"]
        if said and all(block.kind == "text" for block in said):
            return "\n\n".join(block.value for block in said)
    return output


def turns_of(parts: Parts) -> list[Turn]:
    if parts.input is ABSENT and parts.output is ABSENT:
        return [Turn("record", (Block("data", parts.record),))]
    chat = is_chat(parts.input)
    output_role = "assistant" if chat and not is_chat(parts.output) else "output"
    return [
        *_turns(parts.input, "input"),
        *_turns(parts.output, output_role, under_review=True),
        *_turns(parts.after, "input"),
        *_turns(parts.expected, "expected"),
    ]


def _turns(part: Json, role: str, *, under_review: bool = False) -> list[Turn]:
    if part is ABSENT:
        return []
    turns = []
    for entry in part if is_chat(part) else [part]:
        if is_message(entry):
            own_role = role if role == "expected" else role_of(entry)
            speaker = entry["name"] if isinstance(entry.get("name"), str) else ""
            turns.append(Turn(own_role, _message_blocks(entry), under_review, speaker))
        else:
            kind: BlockKind = "text" if isinstance(entry, str) else "data"
            turns.append(Turn(role, (Block(kind, entry),), under_review))
    return turns


def _message_blocks(message: dict[str, Json]) -> tuple[Block, ...]:
    reasoning: list[Block] = []
    content: list[Block] = []
    calls: list[Block] = []
    other: list[Block] = []
    for field, value in message.items():
        if field in _BOOKKEEPING_FIELDS or value is None or value == []:
            continue
        if field == "content" and role_of(message) == "tool":
            content.append(Block("tool_result", value))
        elif field == "content":
            content += map(_content_block, value if isinstance(value, list) else [value])
        elif field in _REASONING_FIELDS and isinstance(value, str):
            reasoning.append(Block("reasoning", value))
        elif field in ("tool_calls", "function_call"):
            calls += map(_tool_call, value if isinstance(value, list) else [value])
        else:
            other.append(Block("data", value, field))
    if calls:
        content = [block for block in content if block.value != ""]
    return (*reasoning, *content, *calls, *other)


def _tool_call(call: Json) -> Block:
    function = call.get("function", call) if isinstance(call, dict) else None
    if isinstance(function, dict) and isinstance(function.get("name"), str):
        for field in ("arguments", "input", "args"):
            if field in function:
                return Block("tool_call", function[field], function["name"])
    return Block("data", call, "tool call")


def _content_block(block: Json) -> Block:
    if isinstance(block, str):
        return Block("text", block)
    kind = block.get("type") if isinstance(block, dict) else None
    if not isinstance(kind, str):
        return Block("data", block)
    text = next((block[f] for f in ("text", kind, "value") if isinstance(block.get(f), str)), None)
    if kind in ("text", "input_text", "output_text") and text is not None:
        return Block("text", text)
    if kind in _REASONING_FIELDS and text is not None:
        return Block("reasoning", text)
    if kind in ("tool_use", "tool_call"):
        return _tool_call(exact_json.embedded(text) or block)
    if kind == "tool_result" and "content" in block:
        return Block("tool_result", block["content"], "error" if block.get("is_error") else "")
    if kind in ("image", "image_url", "input_image") and (address := _image_address(block)):
        return Block("image", address)
    return Block("data", block, kind)


def _image_address(block: dict[str, Json]) -> str | None:
    source = block.get("image_url") or block.get("source")
    if isinstance(source, dict):
        if isinstance(source.get("data"), str):
            return f"data:{source.get('media_type', 'image')};base64,{source['data']}"
        source = source.get("url")
    return source if isinstance(source, str) else None
