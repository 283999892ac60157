"""Reads one message as blocks of text, reasoning, tool calls, images and documents.

Nothing is dropped: a block or field that is not understood becomes a `data` block.
"""

from dataclasses import dataclass
from typing import Literal

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.messages import DETAILS, Message, role_of

BlockKind = Literal["text", "reasoning", "tool_call", "tool_result", "image", "document", "data"]

_REASONING = ("reasoning_content", "reasoning", "thinking", "reasoningContent")
_TEXT = ("text", "input_text", "output_text", "refusal", "user-prompt", "system-prompt")
_CALLS = ("tool_use", "tool_call", "tool-call", "toolUse", "functionCall", "function_call")
_RESULTS = (
    *("tool_result", "tool-result", "tool-return", "tool_call_response"),
    *("toolResult", "functionResponse", "function_response"),
)
_IMAGES = ("image", "image_url", "input_image", "inline_data", "inlineData", "blob", "uri")
_BOOKKEEPING_FIELDS = {"role", "name", "id", "tool_call_id"}
_DETAIL_FIELDS = {
    *("type", "status", "model", "usage", "usage_metadata", "response_metadata", "index"),
    *("additional_kwargs", "example", "finish_reason", "stop_reason", "timestamp", "weight"),
}
_DOCUMENT_TEXT_FIELDS = ("page_content", "pageContent", "content", "text", "document", "chunk")
_DOCUMENT_NAME_FIELDS = ("title", "source", "file_name", "url", "id")


@dataclass(frozen=True, slots=True)
class Block:
    kind: BlockKind
    value: Json  # Text, a tool's arguments or result, an image's address, or the block as it is.
    name: str = ""


def message_blocks(message: Message) -> tuple[Block, ...]:
    reasoning: list[Block] = []
    content: list[Block] = []
    calls: list[Block] = []
    other: list[Block] = []
    details: dict[str, Json] = {}
    for field, value in message.items():
        if (
            field in _BOOKKEEPING_FIELDS
            or value is None
            or (value in ([], {}) and field != "content")
        ):
            continue
        if field in ("content", "parts"):
            content += _content(message, value)
        elif field in _REASONING and isinstance(value, str):
            reasoning.append(Block("reasoning", value))
        elif field in ("tool_calls", "function_call"):
            calls += map(_tool_call, value if isinstance(value, list) else [value])
        elif field == DETAILS and isinstance(value, dict):
            details |= value
        elif field in _DETAIL_FIELDS:
            details[field] = value
        else:
            other.append(Block("data", value, field))
    if calls:
        content = [block for block in content if block.value != ""]
    return (*reasoning, *content, *calls, *other, *details_block(details))


def details_block(details: dict[str, Json]) -> list[Block]:
    """What surrounds a message without being part of what was said."""
    return [Block("data", details, DETAILS)] if details else []


def _content(message: Message, value: Json) -> list[Block]:
    if message["role"] in _CALLS:
        return [_tool_call(exact_json.embedded(value) or value)]
    blocks = [_content_block(block) for block in (value if isinstance(value, list) else [value])]
    if role_of(message) == "tool" and all(b.kind not in ("tool_result", "image") for b in blocks):
        return [Block("tool_result", value)]
    return blocks


def _tool_call(call: Json) -> Block:
    function = call.get("function", call) if isinstance(call, dict) else None
    if isinstance(function, dict):
        name = _text_of(function, "name", "tool_name", "toolName")
        for field in ("arguments", "input", "args", "parameters"):
            if name is not None and field in function:
                return Block("tool_call", function[field], name)
    return Block("data", call, "tool call")


def _text_of(holder: dict[str, Json], *fields: str) -> str | None:
    return next((holder[field] for field in fields if isinstance(holder.get(field), str)), None)


def _content_block(block: Json) -> Block:
    if isinstance(block, str):
        return Block("text", block)
    if not isinstance(block, dict):
        return Block("data", block)
    kind, body = _text_of(block, "type", "part_kind"), block
    if kind is None:
        # Gemini and Bedrock name a block's kind by its key.
        kinds = ("text", *_CALLS, *_RESULTS, *_IMAGES)
        kind = next((key for key in kinds if block.get(key) is not None), None)
        if kind is None:
            return Block("data", block)
        body = block[kind] if isinstance(block[kind], dict) else block
    text = _text_of(body, "text", kind, "value", "content")
    if kind in _TEXT and text is not None:
        return Block("reasoning" if block.get("thought") is True else "text", text)
    if kind in _REASONING and (thought := text or _summary(body)):
        return Block("reasoning", thought)
    if kind in _CALLS or kind.endswith(("_tool_use", "_call")):
        return _tool_call(exact_json.embedded(text) or body)
    if kind in _RESULTS:
        for field in ("content", "response", "result", "output"):
            if field in body:
                return Block("tool_result", body[field], "error" if body.get("is_error") else "")
    if kind in _IMAGES and (address := _image_address(body)):
        return Block("image", address)
    source = body.get("source")
    if kind == "document" and isinstance(source, dict) and source.get("type") == "text":
        return Block("document", source.get("data", ""), _text_of(body, "title") or "")
    return Block("data", block, kind)


def _summary(block: dict[str, Json]) -> str:
    parts = [p for f in ("summary", "content") if isinstance(block.get(f), list) for p in block[f]]
    return "\n\n".join(_text_of(part, "text") or "" for part in parts if isinstance(part, dict))


def _image_address(block: dict[str, Json]) -> str | None:
    source = block.get("image_url") or block.get("source") or block.get("image") or block
    if not isinstance(source, dict):
        return source if isinstance(source, str) else None
    media_type = _text_of(source, "media_type", "mime_type", "mimeType") or "image"
    if not media_type.startswith("image"):
        return None
    if (data := _text_of(source, "data", "base64", "content")) is not None:
        return f"data:{media_type};base64,{data}"
    return _image_address(source) if "image" in source else _text_of(source, "url", "uri")


def document_blocks(documents: Json) -> tuple[Block, ...]:
    documents = exact_json.embedded(documents) or documents
    blocks = []
    for entry in documents if isinstance(documents, list) else [documents]:
        if isinstance(entry, str):
            blocks.append(Block("document", entry))
        elif isinstance(entry, dict) and (text := _text_of(entry, *_DOCUMENT_TEXT_FIELDS)):
            rest = {field: value for field, value in entry.items() if value is not text}
            about = exact_json.embedded(rest.get("metadata")) or rest.get("metadata")
            named = rest | about if isinstance(about, dict) else rest
            name = _text_of(named, *_DOCUMENT_NAME_FIELDS) or ""
            blocks += [Block("document", text, name), *details_block(rest)]
        else:
            blocks.append(Block("data", entry))
    return tuple(blocks)


def are_documents(value: Json) -> bool:
    """Whether a value declares itself a list of LangChain documents."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(e, dict) and _text_of(e, "page_content", "pageContent") for e in value)
    )
