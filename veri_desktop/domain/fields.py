"""What a record's fields mean, going by their names, and how their values are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json, Number
from veri_desktop.domain.score_configs import parse_number
from veri_desktop.domain.targets import ABSENT, Path

# Each meaning's names, the likeliest first. A name with a star may have words before it.
_NAMES = {
    "id": "id request_id trace_id custom_id uuid uid item_id example_id sample_id record_id "
    "row_id question_id task_id case_id test_id run_id instance_id unit",
    "input": "instruction input inputs user_input prompt question query messages conversation "
    "conversations turns request user_message problem *_question *_prompt *_query *_input "
    "text user",
    "output": "output outputs actual_output response completion generation prediction reply "
    "generated_text assistant choices *_output *_response *_answer *_completion *_reply answer "
    "result",
    "expected": "expected expected_output ideal reference reference_answer reference_outputs "
    "references ground_truth ground_truths gold target",
    "documents": "retrieved_contexts retrieval_context retrieved_documents source_documents "
    "contexts documents context *_context",
    "system": "system system_prompt instructions",
    "thread": "thread_id session_id conversation_id chat_id thread session",
    "time": "timestamp created_at start_time time created datetime date",
    "application": "application deployment_id deployment app",
    "experiment": "experiment_id experiment",
    "name": "name trace_name",
    "status": "status",
    "error": "error",
    "milliseconds": "latency_ms duration_ms",
    "seconds": "latency latency_s latency_seconds duration_s duration_seconds",
    "cost": "total_cost cost cost_usd",
    "tokens": "total_tokens tokens",
    "metadata": "metadata meta",
}
_EXACT = {name for names in _NAMES.values() for name in names.split()}
_VERDICT = re.compile(
    r"(^|_)(judge|judgements?|judgments?|verdicts?|scores?|ratings?|reward|annotator\d*|rater\d*"
    r"|annotations|feedback|evaluations?)(_|$)|^(human|human_label|passed|correct|is_correct)$"
)
_REFERENCE = re.compile(
    r"(expected|ideal|reference|gold|golden|correct|target|true|ground_truth)_"
    r"(\w+_)?(output|response|answer|completion|reply)"
)
_ALTERNATIVE = re.compile(r"(response|output|answer|completion)_?[a-d1-4]|chosen|rejected")
_DURATION = re.compile(r"([\d.,\s]{1,30})(?:(ms)|s|sec|seconds)\s?", re.IGNORECASE)
_MAX_METADATA_VALUE = 200
_MAX_METADATA_FIELDS = 50


class Meanings(NamedTuple):
    keys: dict[str, str]  # The field that has each meaning.
    verdicts: tuple[str, ...]
    alternatives: tuple[str, ...]  # Outputs to be compared with each other.


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Trace ID`, `traceId` and `trace-id` are all `trace_id`."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


def is_known(name: str) -> bool:
    return len(name) < 40 and plain(name) in _EXACT


@lru_cache(maxsize=1024)
def meanings_of(keys: tuple[str, ...]) -> Meanings:
    by_name = {plain(key): key for key in reversed(keys)}
    references = [name for name in reversed(by_name) if _REFERENCE.fullmatch(name)]
    loose = [n for n in reversed(by_name) if n not in _EXACT and not _VERDICT.search(n)]
    loose = [name for name in loose if name not in references]
    found = {"expected": by_name[references[0]]} if references else {}
    for meaning, names in _NAMES.items():
        for name in names.split():
            if name.startswith("*"):
                name = next((other for other in loose if other.endswith(name[1:])), name)
            if name in by_name:
                found[meaning] = by_name[name]
                break
    # Beside a model's output, a bare “answer” is the right one.
    if "answer" in by_name and found["output"] != by_name["answer"]:
        found.setdefault("expected", by_name["answer"])
    if "human" in by_name and found.get("output") == by_name.get("assistant", ""):
        found.setdefault("input", by_name["human"])
    alternatives = tuple(key for key in keys if _ALTERNATIVE.fullmatch(plain(key)))
    if alternatives:
        found.setdefault("output", alternatives[0])
    verdicts = tuple(key for key in keys if _VERDICT.search(plain(key)))
    return Meanings(found, verdicts, alternatives)


def path_to(record: Json, field: str) -> Path | None:
    """Finds a field as a person names it: dotted if nested, and in any letter case."""
    if isinstance(record, dict):
        if field in record:
            return [field]
        steps: Iterable[tuple[str | int, Json]] = record.items()
    else:
        steps = exact_json.children(record)
    wanted = field.strip().casefold()
    for step, child in steps:
        name = str(step).strip().casefold()
        if wanted == name:
            return [step]
        if wanted.startswith(f"{name}.") and (rest := path_to(child, wanted[len(name) + 1 :])):
            return [step, *rest]
    return None


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def field_names(record: Json, depth: int = 3) -> Iterator[str]:
    if isinstance(record, dict) and depth:
        for key, child in record.items():
            yield key
            yield from (f"{key}.{name}" for name in field_names(child, depth - 1))


def first(holder: Json, *keys: str) -> Json:
    """The first of these fields that holds something, or None."""
    if isinstance(holder, dict):
        for key in keys:
            if (value := holder.get(key)) is not None and value != "":
                return value
    return None


def as_object(value: Json) -> dict[str, Json]:
    """An object, even one encoded in a string. Anything else is an empty one."""
    value = exact_json.embedded(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def as_label(value: Json) -> str | None:
    """A string or number as a short piece of text, such as an id or a name."""
    if isinstance(value, bool) or not isinstance(value, (str, int, float, Number)):
        return None
    text = str(value).strip()
    return text if 0 < len(text) <= 500 else None


def as_number(value: Json) -> float | None:
    text = as_label(value)
    if text is None:
        return None
    if isinstance(value, str):
        text = re.sub(r"[\s$€£]|USD|EUR", "", unicodedata.normalize("NFKC", text))
        if "," in text and "." in text:  # The first of the two marks thousands.
            text = text.replace(min(",.", key=text.index), "")
    number = parse_number(text)
    return float(number) if number is not None and abs(number) < 1e15 else None


def as_milliseconds(value: Json, unit: Literal["ms", "s"]) -> float | None:
    """A unit written beside the number wins over the field's own."""
    if written := isinstance(value, str) and _DURATION.fullmatch(value):
        value, unit = written[1], "ms" if written[2] else "s"
    number = as_number(value)
    return number if number is None or unit == "ms" else number * 1000


def as_count(value: Json) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and 0 <= number < 1e12 else None


def metadata_line(key: str, value: str) -> str:
    """How one field is spelled in `Facts.metadata`, where filters look for it."""
    return f"\n{' '.join(key.split())}={' '.join(value.split())}\n".casefold()


def metadata_text(pairs: Iterable[tuple[str, Json]]) -> str:
    """A line for each short value, and for each entry of a short list such as tags."""
    lines: list[str] = []
    for key, value in pairs:
        for entry in value[:20] if isinstance(value, list) else (value,):
            if isinstance(entry, (dict, list)) or entry is None or entry is ABSENT:
                continue
            if 0 < len(text := str(entry)) <= _MAX_METADATA_VALUE:
                lines.append(metadata_line(key, text))
    return "".join(lines[:_MAX_METADATA_FIELDS])
