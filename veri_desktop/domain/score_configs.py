"""Score configs: the questions that reviewers answer, and what counts as an answer."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from veri_desktop.domain.base import Model
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.wording import plain_number, shortened

ScoreType = Literal["categorical", "boolean", "numeric", "text"]
Scope = Literal["single_turn", "thread"]
Method = Literal["human", "llm_judge", "code", "jev"]
Answer = bool | int | float | str

MAX_LABELS = 1000
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_SETTINGS_OF: dict[ScoreType, tuple[str, ...]] = {
    "categorical": ("labels", "pass_labels", "ordered"),
    "boolean": ("pass_when",),
    "numeric": ("min", "max", "pass_threshold"),
}


class Label(Model):
    name: str
    value: float


class ConfigSpec(Model):
    """One immutable version of a question."""

    type: ScoreType
    description: str = ""
    scope: Scope = "single_turn"
    method: Method = "human"
    labels: tuple[Label, ...] = Field(default=(), max_length=MAX_LABELS)
    ordered: bool = False
    pass_labels: tuple[str, ...] = ()
    pass_when: bool | None = None
    min: float | None = None
    max: float | None = None
    pass_threshold: float | None = None
    higher_is_better: bool = True
    method_config: dict[str, Any] = Field(default_factory=dict)
    bindings: dict[str, str] = Field(default_factory=dict)
    requires_reference: bool = False

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        for owner, settings in _SETTINGS_OF.items():
            for setting in settings:
                default = ConfigSpec.model_fields[setting].default
                if owner != self.type and getattr(self, setting) != default:
                    words = setting.replace("_", " ")
                    raise ValueError(f"“{words}” is for {owner} score configs, not {self.type}.")
        if self.type == "categorical":
            self._check_labels()
        if self.type == "numeric":
            self._check_bounds()
        return self

    def _check_labels(self) -> None:
        names = [label.name for label in self.labels]
        if len(names) < 2:
            raise ValueError("A categorical score config needs at least two labels.")
        seen = set()
        for name in names:
            if not name.strip():
                raise ValueError("A label cannot be empty.")
            if name.casefold() in seen:
                raise ValueError(f"The label “{name}” appears twice.")
            seen.add(name.casefold())
        for name in self.pass_labels:
            if name not in names:
                raise ValueError(f"The pass label “{name}” is not one of the labels.")

    def _check_bounds(self) -> None:
        if self.min is None or self.max is None:
            raise ValueError("A numeric score config needs a minimum and a maximum.")
        if self.min >= self.max:
            raise ValueError("The minimum must be lower than the maximum.")
        if self.pass_threshold is not None and not self.min <= self.pass_threshold <= self.max:
            raise ValueError("The pass mark must lie between the minimum and the maximum.")

    @property
    def bounds(self) -> tuple[int | float, int | float]:
        return plain_number(self.min or 0), plain_number(self.max or 0)

    @property
    def allowed(self) -> str:
        """The possible answers, in words."""
        if self.type == "categorical":
            return "one of " + shortened(", ".join(label.name for label in self.labels), 200)
        if self.type == "numeric":
            return "a number from {} to {}".format(*self.bounds)
        return "true or false" if self.type == "boolean" else "some text"

    def accepts(self, answer: object) -> bool:
        if self.type == "boolean":
            return isinstance(answer, bool)
        if self.type == "numeric":
            low, high = self.bounds
            is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
            return is_number and low <= answer <= high  # type: ignore[operator]
        if self.type == "categorical":
            return any(label.name == answer for label in self.labels)
        return isinstance(answer, str) and bool(answer.strip())

    def parse(self, text: str) -> Answer | None:
        """The answer that a person means by `text`, or None if it is not one."""
        answer: Answer | None = text
        typed = text.strip().casefold()
        if self.type == "boolean":
            answer = _TRUTH.get(typed)
        elif self.type == "categorical":
            answer = next((x.name for x in self.labels if x.name.casefold() == typed), None)
        elif self.type == "numeric":
            answer = parse_number(typed)
        return answer if self.accepts(answer) else None

    def number_of(self, answer: Answer) -> float | None:
        if self.type == "categorical":
            return next(label.value for label in self.labels if label.name == answer)
        return None if self.type == "text" else float(answer)

    def passes(self, answer: Answer) -> bool | None:
        """None when the config has no pass rule."""
        if self.pass_labels:
            return answer in self.pass_labels
        if self.pass_when is not None:
            return answer == self.pass_when
        if self.pass_threshold is None:
            return None
        margin = float(answer) - self.pass_threshold
        return margin >= 0 if self.higher_is_better else margin <= 0


@dataclass(frozen=True, slots=True)
class ScoreConfig:
    """A named question at one of its versions."""

    id: str
    name: str
    version_id: str
    version: int
    latest_version: int
    spec: ConfigSpec
    created_at: datetime
    archived_at: datetime | None

    @property
    def pin(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def title(self) -> str:
        """“follows-policy” reads as “Follows policy”; a name with capitals stays as typed."""
        if not self.name.islower():
            return self.name
        return self.name.replace("-", " ").replace("_", " ").capitalize()

    def check(self, answer: object) -> None:
        if not self.spec.accepts(answer):
            given = shortened(str(answer), 60)
            raise Invalid(f"“{self.name}” takes {self.spec.allowed}, not “{given}”.")


def parse_number(text: str) -> int | float | None:
    """Reads 0.5 and 0,5 alike. 1,000 could mean one or a thousand, so it is not read."""
    whole, comma, fraction = text.strip().partition(",")
    if comma and len(fraction) == 3 and whole.lstrip("+-") not in ("", "0"):
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return plain_number(number) if math.isfinite(number) else None


def numbered_labels(entries: Iterable[str]) -> tuple[Label, ...]:
    """Labels from entries such as `Good=2`. An entry without a number takes its place, from 0."""
    labels = []
    for place, entry in enumerate(entries):
        name, equals, digits = entry.rpartition("=")
        number = parse_number(digits) if equals and name.strip(" <>") else None
        if number is None:
            name, number = entry, place
        labels.append(Label(name=name.strip(), value=number))
    return tuple(labels)
