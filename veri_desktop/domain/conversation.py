"""Reads a record's parts as the turns of a conversation."""

from dataclasses import dataclass, replace

from veri_desktop.domain import exact_json
from veri_desktop.domain.blocks import Block as Block
from veri_desktop.domain.blocks import (
    BlockKind,
    are_documents,
    details_block,
    document_blocks,
    message_blocks,
)
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.messages import DETAILS, as_message, chat_in, is_chat, role_of
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.domain.wording import shortened

_GIST_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Turn:
    # system, user, assistant, tool, input, output, expected, documents, or the file's own word.
    role: str
    blocks: tuple[Block, ...]
    under_review: bool = False
    speaker: str = ""


def reads_as_conversation(parts: Parts) -> bool:
    """Whether turns show this record better than a tree does."""
    if chat_in(parts.input) or chat_in(parts.output):
        return True
    if parts.documents is not ABSENT or are_documents(parts.output):
        return True
    return isinstance(parts.input if parts.output is ABSENT else parts.output, str)


def answer_of(output: Json) -> Json:
    """The words of a message or response that says nothing else; any other output as it is."""
    if not chat_in(output):
        return output
    spoken = [
        [block for block in turn.blocks if block.kind != "reasoning" and block.name != DETAILS]
        for turn in _turns(output, "output")
        if turn.role != "system"
    ]
    spoken = [blocks for blocks in spoken if blocks]
    if len(spoken) == 1 and all(block.kind == "text" for block in spoken[0]):
        return "\n\n".join(block.value for block in spoken[0])
    return output


def gist_of(part: Json) -> str:
    """One line to know an input by: what the user first said."""
    if chat := chat_in(part):
        for opening in chat.entries:
            if role_of(opening) == "user":
                break
        else:
            opening = chat.entries[0]
        message = as_message(opening) or {"role": "", "content": opening}
        part = message.get("content")
        if not isinstance(part, str):
            part = next((b.value for b in message_blocks(message) if b.kind == "text"), opening)
    elif isinstance(part, dict):
        part = next((text for text in part.values() if isinstance(text, str) and text), part)
    return shortened(part if isinstance(part, str) else exact_json.dumps(part), _GIST_LENGTH)


def turns_of(parts: Parts) -> list[Turn]:
    if parts.input is ABSENT and parts.output is ABSENT:
        return [Turn("record", (Block("data", parts.record),))]
    chat = chat_in(parts.input)
    output_role = "assistant" if chat and not is_chat(parts.output) else "output"
    documents = () if parts.documents is ABSENT else document_blocks(parts.documents)
    return [
        *_turns(parts.input, "input"),
        *([Turn("documents", documents)] if documents else []),
        *_turns(parts.output, output_role, under_review=True),
        *_turns(parts.after, "input"),
        *_turns(parts.expected, "expected"),
    ]


def _turns(part: Json, role: str, *, under_review: bool = False) -> list[Turn]:
    if part is ABSENT:
        return []
    if are_documents(part):
        return [Turn(role, document_blocks(part), under_review)]
    entries, rest = chat_in(part) or ([part], {})
    if role == "input":
        for field in ("system", "instructions"):
            if rest.get(field):
                entries = [{"role": "system", "content": rest.pop(field)}, *entries]
    turns = []
    for entry in entries:
        if message := as_message(entry):
            own_role = role if role == "expected" else role_of(message)
            speaker = message["name"] if isinstance(message.get("name"), str) else ""
            blocks = message_blocks(message)
            if own_role == "user" and {block.kind for block in blocks} == {"tool_result"}:
                own_role = "tool"
            turns.append(Turn(own_role, blocks, under_review, speaker))
        else:
            kind: BlockKind = "text" if isinstance(entry, str) else "data"
            turns.append(Turn(role, (Block(kind, entry),), under_review))
    if rest:
        turns[-1] = replace(turns[-1], blocks=_with_details(turns[-1].blocks, rest))
    return turns


def _with_details(blocks: tuple[Block, ...], outer: dict[str, Json]) -> tuple[Block, ...]:
    """One block holds what surrounds a message and what surrounds its request or response."""
    if blocks and blocks[-1].name == DETAILS and isinstance(inner := blocks[-1].value, dict):
        return (
            *blocks[:-1],
            *details_block(exact_json.RepeatedKeys([*inner.items(), *outer.items()])),
        )
    return (*blocks, *details_block(outer))
