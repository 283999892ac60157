"""The scores in a file: fields that a person mapped to score configs, and those a trace carries."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from veri_desktop.domain import fields, traces
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.exact_json import Json, as_text
from veri_desktop.domain.reviews import NewScore, Source
from veri_desktop.domain.score_configs import (
    MAX_LABELS,
    Answer,
    ConfigSpec,
    Label,
    ScoreConfig,
    parse_number,
)
from veri_desktop.domain.targets import Path, value_at, withhold_in
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.formats.reading import Found
from veri_desktop.formats.spool import Spool
from veri_desktop.store import score_configs
from veri_desktop.store.bulk import Batch
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

_NO_ANSWER = {"nan", "n/a", "na", "#n/a", "null", "none", "-"}
_REASON_SUFFIXES = ("reason", "reasoning", "explanation", "rationale", "comment")
_LONGEST_LABEL = 100
_TAG = re.compile(r"[!-~]{0,40}( [!-~]{1,20}){0,2}")


class Mapping(NamedTuple):
    config: ScoreConfig
    field: str
    source: Source


class Verdict(NamedTuple):
    config: str  # A pin if it was mapped; a carried score's name has no @.
    answer: Answer
    source: Source
    author: str
    reasoning: str | None
    span_id: str | None = None


class Labels:
    """Scores wait for the end of the file, when all the values of a carried score are known."""

    def __init__(self, mappings: Sequence[Mapping]) -> None:
        self.unseen = {mapping.field for mapping in mappings}
        self._mappings = mappings
        self._configs = {mapping.config.pin: mapping.config for mapping in mappings}
        self._values: dict[str, set[Answer]] = {}
        self._people: dict[str, str] = {}
        self._waiting = Spool[list[tuple[str, Verdict]]]()

    def verdicts(self, found: Found) -> list[Verdict]:
        """Also withholds the fields they came from. Raises `Invalid` for a wrong answer."""
        layout = found.target.content.layout
        verdicts: list[Verdict] = []
        if "withheld" in layout and found.target.kind != "thread":
            for name, value, *rest in traces.carried_scores(found.record, layout):
                name = re.sub(r"[/@\x00-\x1f]", "-", printable(name))[:90].strip()
                verdicts.append(Verdict(name, value, *rest))  # type: ignore[arg-type]
        hidden: list[Path] = []
        for config, field, source in self._mappings:
            if path := fields.path_to(found.record, field):
                self.unseen.discard(field)
                reason = _reason_path(found.record, path)
                hidden += [path, reason] if reason else [path]
                answer = _answer(config, field, value_at(found.record, path))
                reasoning = value_at(found.record, reason) if reason else None
                if answer is not None:
                    verdicts.append(Verdict(config.pin, answer, source, field, reasoning or None))
        if hidden and found.target.kind == "thread" and found.target.thread_id:
            count = len(found.target.content.read().record["traces"])
            hidden = [["traces", place, *path] for place in range(count) for path in hidden]
        if hidden:
            withhold_in(layout, hidden)
        return verdicts

    def are_all_of(self, found: Found) -> bool:
        """Whether a row is only an id and verdicts. Beside mapped ones, it may have short tags."""
        layout = found.target.content.layout
        if "id" not in found.paths or not layout.keys() <= {"withheld"}:
            return False
        labels = {path[0] for path in (found.paths["id"], *layout.get("withheld", ()))}
        others = [value for field, value in found.record.items() if field not in labels]
        if not self._mappings:
            return bool(layout) and not others
        return all(_TAG.fullmatch(as_text(value)) for value in others)

    def keep(self, scored: list[tuple[str, Verdict]]) -> None:
        """Takes verdicts with the ids of their targets."""
        for _, verdict in scored:
            if verdict.source == "human":
                self._people[verdict.author] = ""
            if "@" not in verdict.config:
                _note(self._values.setdefault(verdict.config, set()), verdict.answer)
        if scored:
            self._waiting.add(None, scored)

    def prepare(self, tx: Transaction, batch: Batch) -> None:
        """Finds or makes the reviewers and score configs that the scores need."""
        self._people = {name: batch.reviewer(tx, printable(name)) for name in self._people}
        for name, values in self._values.items():
            fitting = _fitting(tx, name, values)
            self._configs[name] = fitting or batch.score_config(tx, name, _spec_for(values))

    def scores(self) -> Iterator[tuple[str, NewScore]]:
        for scored in self._waiting.entries(None):
            for target_id, verdict in scored:
                config = self._configs[verdict.config]
                answer = _fitted(config.spec, verdict.answer)
                author = self._people[verdict.author] if verdict.source == "human" else None
                yield (
                    target_id,
                    NewScore(
                        config, answer, verdict.source, author or verdict.author, verdict.reasoning
                    ),
                )

    def close(self) -> None:
        self._waiting.close()


def _note(values: set[Answer], answer: Answer) -> None:
    """Keeps enough to shape a config by: the extreme numbers, and one label too many."""
    if isinstance(answer, float):
        numbers = {answer, *(value for value in values if isinstance(value, float))}
        values -= numbers
        values |= {min(numbers), max(numbers)}
    elif len(values) <= MAX_LABELS:
        values.add(answer)


def _reason_path(record: Json, path: Path) -> Path | None:
    """`judge_reason` explains `judge`."""
    holder, name = value_at(record, path[:-1]), fields.plain(str(path[-1]))
    for key in holder if isinstance(holder, dict) else ():
        start, _, ending = fields.plain(key).rpartition("_")
        explains = start in (name, name.rpartition("_")[0]) and (start or len(path) > 1)
        if ending in _REASON_SUFFIXES and explains and isinstance(holder[key], str):
            return [*path[:-1], key]
    return None


def _answer(config: ScoreConfig, field: str, value: Json) -> Answer | None:
    if value is None or not (text := as_text(value)).strip():
        return None
    answer = _fitted(config.spec, text)
    if answer is None and text.strip().casefold() not in _NO_ANSWER:
        given, allowed = shortened(text, 60), config.spec.allowed
        raise Invalid(f"“{field}” is “{given}”, but “{config.name}” takes {allowed}.")
    return answer


def _fitted(spec: ConfigSpec, value: Answer) -> Answer | None:
    value = float(value) if isinstance(value, bool) and spec.type == "numeric" else value
    if spec.accepts(value):
        return value
    answer = spec.parse(str(value))
    # A column with gaps is often saved with its label 2 as 2.0.
    if answer is None and (number := parse_number(str(value))) is not None:
        answer = spec.parse(str(number))
    return answer


def _fitting(tx: Transaction, name: str, values: set[Answer]) -> ScoreConfig | None:
    """The config of that name, if it takes these values."""
    with suppress(NotFound):
        config = score_configs.find(tx, name, LOCAL)
        # Two numbers would also fit a boolean or labels, without meaning the same.
        alike = (config.spec.type == "numeric") == all(isinstance(v, float) for v in values)
        if alike and all(_fitted(config.spec, value) is not None for value in values):
            return config
    return None


def _spec_for(values: set[Answer]) -> ConfigSpec:
    if all(isinstance(value, bool) for value in values):
        return ConfigSpec(type="boolean")
    numbers = [value for value in values if not isinstance(value, str)]
    if len(numbers) == len(values):
        top = next((top for top in (1, 5, 10, 100) if max(numbers) <= top), math.ceil(max(numbers)))
        return ConfigSpec(type="numeric", min=min(0, math.floor(min(numbers))), max=top)
    names = sorted({str(value).strip().casefold(): str(value).strip() for value in values}.values())
    if numbers or not 2 <= len(names) <= MAX_LABELS or max(map(len, names)) > _LONGEST_LABEL:
        return ConfigSpec(type="text")
    labels = tuple(Label(name=printable(name), value=place) for place, name in enumerate(names))
    return ConfigSpec(type="categorical", labels=labels)
