"""Exports a dataset as eval rows, chat fine-tuning rows or preference pairs."""

from pathlib import Path
from typing import Literal, NamedTuple

from veri_desktop.domain import exact_json, messages
from veri_desktop.domain.blocks import message_blocks
from veri_desktop.domain.conversation import answer_of
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.exact_json import Json, as_text
from veri_desktop.domain.fields import first
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.domain.wording import counted
from veri_desktop.formats.atomic import replacing
from veri_desktop.store import dataset_sources, datasets
from veri_desktop.store.database import Database, Transaction

Shape = Literal["eval", "chat", "preference"]

_WHY_LEFT_OUT = {
    "chat": "no input or no expected answer",
    "preference": "no correction that differs from the model's output",
}
_OPENAI_FIELDS = {"role", "content", "name", "tool_calls", "tool_call_id", "weight"}


class DatasetExport(NamedTuple):
    written: int
    left_out: int
    summary: str


def export_dataset(
    database: Database,
    dataset_id: str,
    path: Path,
    shape: Shape | None = None,
    snapshot: str | None = None,
    report: Report = silently,
) -> DatasetExport:
    """JSON Lines of the rows now, or at a snapshot. Without `shape`, they go out as they are."""
    if path.suffix.lower() != ".jsonl":
        raise Invalid(f"{path.name} must end in .jsonl.")
    written = left_out = after = 0
    with database.read() as tx, replacing(path, database) as file:
        dataset = datasets.find(tx, dataset_id)
        shape = None if shape == dataset.format else shape
        if shape and dataset.format not in ("eval", None):
            raise Invalid(
                f"“{dataset.name}” holds {dataset.format} rows, which go out as they are."
            )
        head = head_of(tx, dataset.id, snapshot)
        while page := datasets.rows(tx, dataset.id, head=head, after=after, limit=100):
            report(Progress(after / dataset.head_row, f"Written {counted(written, 'row')}"))
            for row in page:
                line = _reshaped(tx, exact_json.loads(row.body), shape) if shape else row.body
                if line is None:
                    left_out += 1
                else:
                    file.write(f"{line}\n".encode())
                    written += 1
            after = page[-1].row_id
    summary = f"Exported {counted(written, 'row')} to {path}."
    if shape and left_out:
        summary += f" Left out {counted(left_out, 'row')} with {_WHY_LEFT_OUT[shape]}."
    return DatasetExport(written, left_out, summary)


def head_of(tx: Transaction, dataset_id: str, snapshot: str | None) -> int | None:
    """For `datasets.rows`: where the snapshot of that name or id ends."""
    if snapshot is None:
        return None
    for taken in reversed(datasets.snapshots_of(tx, dataset_id)):
        if snapshot in (taken.id, taken.name):
            return taken.head_row
    raise NotFound(f"The dataset has no snapshot called “{snapshot}”.")


def _reshaped(tx: Transaction, row: Json, shape: Shape) -> str | None:
    asked, expected = first(row, "input", "turns"), row.get("expected")
    if asked is None or expected is None:
        return None
    original = dataset_sources.original_of(tx, row)
    prompt, chosen = _openai(asked, "user"), _openai(expected, "assistant")
    if shape == "chat":
        return exact_json.dumps({"messages": prompt + chosen, **_tools(original)})
    if original is None or original.output is ABSENT:
        return None
    rejected = _openai(answer_of(original.output), "assistant")
    pair = {"prompt": prompt, "chosen": chosen, "rejected": rejected, **_tools(original)}
    return None if chosen == rejected else exact_json.dumps(pair)


def _tools(original: Parts | None) -> dict[str, Json]:
    tools = original and (first(original.record, "tools") or first(original.input, "tools"))
    tools = exact_json.embedded(tools) or tools
    return {"tools": tools} if isinstance(tools, list) and tools else {}


def _openai(part: Json, role: str) -> list[Json]:
    """Any family's messages as OpenAI spells them, which is what trainers read."""
    chat = messages.chat_in(part)
    system = first(chat.rest, "system", "instructions") if chat and role == "user" else None
    entries = [{"role": "system", "content": system}] if system else []
    spelled: list[Json] = []
    for entry in entries + messages.as_messages(part, role):
        message = messages.as_message(entry)
        if message is entry and _is_openai(entry):
            spelled.append(entry)
        elif message:
            spelled += _respelled(message, spelled)
    return spelled


def _is_openai(message: messages.Message) -> bool:
    return (
        message.keys() <= _OPENAI_FIELDS
        and message["role"] == messages.role_of(message)
        and isinstance(message.get("content"), str | None)
    )


def _respelled(message: messages.Message, before: list[Json]) -> list[Json]:
    """Calls are numbered afresh, and results answer them in order."""
    earlier = [first(call, "id") for m in before for call in _calls(m)]
    answered = sum(m["role"] == "tool" for m in before)
    content: list[Json] = []
    calls: list[Json] = []
    results: list[Json] = []
    for block in message_blocks(message):
        if block.kind in ("text", "document") or (block.kind == "data" and not block.name):
            content.append({"type": "text", "text": as_text(block.value)})
        elif block.kind == "image":
            content.append({"type": "image_url", "image_url": {"url": block.value}})
        elif block.kind == "tool_call":
            function = {"name": block.name, "arguments": _compact(block.value)}
            call_id = f"call_{len(earlier) + len(calls) + 1}"
            calls.append({"id": call_id, "type": "function", "function": function})
        elif block.kind == "tool_result":
            place = answered + len(results)
            call_id = earlier[place] if place < len(earlier) else f"call_{place + 1}"
            results.append(
                {"role": "tool", "tool_call_id": call_id, "content": _compact(block.value)}
            )
    if not content and not calls:
        return results
    only_text = all(block["type"] == "text" for block in content)
    said = "\n\n".join(block["text"] for block in content) or None if only_text else content
    own = {"role": messages.role_of(message), "content": said}
    return [*results, own | {"tool_calls": calls} if calls else own]


def _calls(message: Json) -> list[Json]:
    calls = message.get("tool_calls")
    return calls if isinstance(calls, list) else []


def _compact(value: Json) -> str:
    return value if isinstance(value, str) else exact_json.dumps(value)
