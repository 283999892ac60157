"""Finds the input, output and other parts of a record, by convention or as a person chose."""

from dataclasses import dataclass

from veri_desktop.domain import exact_json, fields, messages
from veri_desktop.domain.conversation import gist_of
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label, as_number, meanings_of
from veri_desktop.domain.targets import (
    ABSENT,
    Content,
    Facts,
    Layout,
    NewTarget,
    Path,
    Place,
    content_digest,
    part_at,
    value_at,
    withhold_in,
)
from veri_desktop.domain.times import as_nanoseconds, as_time

_PARTS = ("input", "output", "expected", "documents", "system")
_MAX_DESCENT = 2
_STATUSES = {
    **dict.fromkeys(("ok", "success", "succeeded", "completed", "200"), "ok"),
    **dict.fromkeys(("error", "errored", "failed", "failure", "timeout"), "error"),
}


@dataclass(frozen=True, slots=True)
class Choices:
    """Fields that a person named. None leaves one to convention; "" says there is none."""

    id: str | None = None
    input: str | None = None
    output: str | None = None
    expected: str | None = None
    thread: str | None = None

    def given(self) -> dict[str, str]:
        named = {meaning: getattr(self, meaning) for meaning in self.__slots__}
        return {meaning: field for meaning, field in named.items() if field is not None}


def locate(record: Json, chosen: dict[str, str]) -> dict[str, Path]:
    """The path of each field whose meaning is known."""
    paths = _by_convention(record, _MAX_DESCENT)
    for meaning, field in chosen.items():
        paths.pop(meaning, None)
        if field and (path := fields.path_to(record, field)):
            # A field has one meaning, except that a chat holds both input and output.
            for other in _PARTS if meaning in _PARTS else ():
                if paths.get(other) == path and other not in chosen:
                    del paths[other]
            paths[meaning] = path
    if "output" not in chosen and "output" not in paths and _holds_its_answer(record, paths):
        paths["output"] = paths["input"]
    return paths


def _by_convention(record: Json, descent: int) -> dict[str, Path]:
    if not isinstance(record, dict):
        return {"input": []} if isinstance(record, str) or messages.is_chat(record) else {}
    keys = meanings_of(tuple(record)).keys
    paths: dict[str, Path] = {meaning: [key] for meaning, key in keys.items()}
    if "input" not in keys or "output" not in keys or keys["output"] == "result":
        chat = _chat_field(record, keys)
        if chat and chat not in meanings_of(tuple(record)).alternatives:
            paths["input"] = [chat]
            if keys.get("output") == "result":
                del paths["output"]
    if descent and "input" not in paths:
        for key, child in record.items():
            if isinstance(child, dict) and key != keys.get("output"):
                inner = _by_convention(child, descent - 1)
                if "input" in inner:
                    return {meaning: [key, *path] for meaning, path in inner.items()} | paths
    return paths


def _chat_field(record: dict[str, Json], keys: dict[str, str]) -> str | None:
    others = (keys.get("output"), keys.get("expected"))
    return next((k for k, v in record.items() if k not in others and _dialogue(v)), None)


def _dialogue(value: Json) -> list[Json] | None:
    """Spreadsheets and some exports hold a chat as JSON in a string."""
    if isinstance(value, str):
        value = exact_json.embedded(value) if value.startswith("[") else None
    return value if messages.is_dialogue(value) else None


def _holds_its_answer(record: Json, paths: dict[str, Path]) -> bool:
    chat = _dialogue(value_at(record, paths["input"])) if "input" in paths else None
    answer = None if chat is None else messages.last_answer(chat)
    if chat is None or answer is None:
        return False
    # In a prompt that ends with a question, earlier assistant turns are examples.
    is_prompt = "expected" in paths or paths["input"][-1:] in (["input"], ["prompt"])
    return answer == len(chat) - 1 or not is_prompt


def split_chat(chat: list[Json], path: Path | None = None) -> Layout:
    """The last assistant message is under review. Without `path`, the parts are copied."""
    answer = messages.last_answer(chat)
    if answer is None:
        return {"input": {"value": chat} if path is None else {"path": path}}
    layout: Layout
    if path is None:
        layout = {"input": {"value": chat[:answer]}, "output": {"value": chat[answer]}}
        after: Place = {"value": chat[answer + 1 :]}
    else:
        layout = {"input": {"path": path, "stop": answer}, "output": {"path": [*path, answer]}}
        after = {"path": path, "start": answer + 1}
    if answer < len(chat) - 1:
        layout["after"] = after
    return layout


def layout_of(record: Json, paths: dict[str, Path]) -> Layout:
    layout: Layout = {}
    for part in ("input", "output", "expected", "documents"):
        if part in paths:
            layout[part] = {"path": paths[part]}
    if "input" in paths:
        _refine_input(record, paths, layout)
    meanings = meanings_of(tuple(record) if isinstance(record, dict) else ())
    if len(meanings.alternatives) > 1 and paths.get("output") == [meanings.alternatives[0]]:
        layout["output"] = {"path": [], "fields": list(meanings.alternatives)}
    if "documents" in paths:
        documents = value_at(record, paths["documents"])
        if not documents or not isinstance(documents, str | list):
            del layout["documents"]
    if meanings.verdicts:
        shown = {path[0] for part in _PARTS if (path := paths.get(part))}
        withhold_in(layout, [[key] for key in meanings.verdicts if key not in shown])
    if "metadata" in paths and isinstance(about := value_at(record, paths["metadata"]), dict):
        withhold_in(layout, [[*paths["metadata"], k] for k in meanings_of(tuple(about)).verdicts])
    return layout


def _refine_input(record: Json, paths: dict[str, Path], layout: Layout) -> None:
    path = paths["input"]
    value = value_at(record, path)
    if paths.get("output") == path and (chat := _dialogue(value)):
        del layout["output"]
        layout.update(split_chat(chat, path if chat is value else None))
    elif isinstance(value, str) and (chat := _dialogue(value)):
        layout["input"] = {"value": chat}
    elif path == ["instruction"] and record.get("input") and ["input"] not in paths.values():
        layout["input"] = {"path": [], "fields": ["instruction", "input"]}
    if "system" in paths and isinstance(value, list) and value_at(record, paths["system"]):
        layout["input"]["system"] = paths["system"]


def target_of(record: Json, source: str, paths: dict[str, Path]) -> NewTarget:
    """Its `external_id` is empty if the record has none."""
    layout = layout_of(record, paths)
    values = {meaning: value_at(record, path) for meaning, path in paths.items()}
    about = fields.as_object(values["metadata"]) if "metadata" in values else {}
    thread = values.get("thread")
    if thread is None and about:
        thread = about.get(meanings_of(tuple(about)).keys.get("thread", ""))
    shown = part_at(record, layout.get("input") or layout.get("output"))
    reading = [paths.get(part) for part in ("input", "output", "expected")]
    return NewTarget(
        as_label(values["id"]) or "" if "id" in values else "",
        content_digest([record, reading]),
        Content(source, layout),
        application=as_label(values["application"]) or "" if "application" in values else "",
        preview="" if shown is ABSENT else gist_of(shown),
        occurred_at=as_time(as_nanoseconds(values["time"])) if "time" in values else None,
        thread_id=None if thread is None else as_label(thread),
        facts=_facts(record, paths, values, about),
    )


def _facts(
    record: Json, paths: dict[str, Path], values: dict[str, Json], about: dict[str, Json]
) -> Facts:
    if not isinstance(record, dict):
        return Facts()
    parts = [path[0] for part in (*_PARTS, "id", "time") if (path := paths.get(part))]
    others = [pair for pair in record.items() if pair[0] not in parts]
    metadata = fields.metadata_text([*about.items(), *others] if about else others)
    if len(parts) == len(paths):
        return Facts(metadata=metadata)
    status = _STATUSES.get((as_label(values.get("status")) or "").lower())
    latency = fields.as_milliseconds(values.get("seconds"), "s")
    return Facts(
        as_label(values.get("name")),
        "error" if values.get("error") else status,
        fields.as_milliseconds(values.get("milliseconds"), "ms") if latency is None else latency,
        as_number(values.get("cost")),
        fields.as_count(values.get("tokens") or fields.first(record.get("usage"), "total_tokens")),
        metadata,
    )
