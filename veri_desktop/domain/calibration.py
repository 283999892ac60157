"""What calibrating a judge finds out. A figure that is undefined is None, never 0."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.score_configs import Answer, ConfigSpec, ScoreConfig

BAR = 0.8  # Veri warns below this agreement…
ENOUGH = 10  # …over at least this many shared targets.
HELD_OUT_SHARE = 0.3
NOT_RANDOM = "The labelled items are not known to be a random sample of the judged ones."

Part = Literal["all", "tuning", "held-out"]
Cause = Literal["judge-wrong", "reviewer-wrong", "rubric-unclear"]
Level = Literal["nominal", "ordinal", "interval"]
Interval = tuple[float, float]

CAUSES: dict[Cause, str] = {
    "judge-wrong": "Judge wrong",
    "reviewer-wrong": "Reviewer wrong",
    "rubric-unclear": "Rubric unclear",
}


class Judge(NamedTuple):
    """One model or program, scoring on one version of a config."""

    config: ScoreConfig
    author: str
    name: str

    @property
    def title(self) -> str:
        return f"version {self.config.version} ({self.name})"


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    of: int
    rate: float | None
    interval: Interval | None


@dataclass(frozen=True, slots=True)
class Confusion:
    labels: list[str]
    counts: list[list[int]]  # A row for each of people's labels, a column for each of the judge's.

    @property
    def used(self) -> list[int]:
        """The labels worth drawing: all of a short list, or else those that anyone gave."""
        columns = list(zip(*self.counts, strict=True))
        every = range(len(self.labels))
        return [n for n in every if len(every) <= 5 or any(self.counts[n]) or any(columns[n])]


@dataclass(frozen=True, slots=True, kw_only=True)
class Figures:
    """A judge against people. Numbers agree when they fall on the same side of the pass mark."""

    n: int
    errors: int  # Items on which the judge gave no verdict.
    ties: int  # Judged items left out because people are split evenly.
    agree: int | None = None
    agreement: float | None = None
    interval: Interval | None = None
    kappa: float | None = None
    weighted_kappa: float | None = None
    baseline: float | None = None  # The agreement of the best judge that never changes its answer.
    baseline_label: str | None = None
    baseline_passes: bool | None = None
    failures_caught: Share | None = None
    passes_confirmed: Share | None = None
    confusion: Confusion | None = None
    pearson: float | None = None
    spearman: float | None = None
    kendall_tau_b: float | None = None
    mean_abs_error: float | None = None
    bias: float | None = None  # The judge's mean less people's.

    @property
    def warning(self) -> bool:
        return self.n >= ENOUGH and self.agreement is not None and self.agreement < BAR


@dataclass(frozen=True, slots=True)
class PassRate:
    """Either an estimate, or why there is none."""

    judged: int
    judge_rate: float | None = None
    labelled: int = 0
    estimate: float | None = None
    interval: Interval | None = None
    arrived_later: int = 0  # Judged items that are newer than the sample, and not covered.
    withheld: str | None = None


@dataclass(frozen=True, slots=True)
class Pair:
    a: str
    b: str
    n: int
    agree: int
    agreement: float
    kappa: float | None


@dataclass(frozen=True, slots=True)
class Consistency:
    """People against people."""

    count: int
    n: int  # Items with two or more answers.
    alpha: float | None
    level: Level
    pairs: list[Pair]
    disputed: int
    settled: int
    ties: int
    not_blind: int


@dataclass(frozen=True, slots=True)
class Said:
    """One person's or judge's answer on an item, with their note or reasoning."""

    name: str
    answer: Answer | None
    why: str
    correction: str | None = None


@dataclass(frozen=True, slots=True)
class Case:
    """An item, with what everyone said about it."""

    target_id: str
    external_id: str
    preview: str
    people: list[Said]
    reference: Answer | None
    settled: bool
    judges: list[Said]
    cause: Cause | None


def check_comparable(config: ScoreConfig) -> None:
    if config.spec.type == "text":
        raise Invalid(f"“{config.name}” takes free text, so its answers cannot be compared.")


def same_scale(one: ConfigSpec, other: ConfigSpec) -> bool:
    """Whether an answer to one is also an answer to the other."""

    def scale(spec: ConfigSpec) -> object:
        names = {label.name for label in spec.labels}
        return spec.type, names, spec.min, spec.max, spec.higher_is_better

    return scale(one) == scale(other)


def categories(spec: ConfigSpec) -> list[Answer]:
    """The possible answers in the order they are shown; none for a number."""
    if spec.type == "boolean":
        return [False, True] if spec.pass_when is False else [True, False]
    labels = sorted(spec.labels, key=lambda label: label.value) if spec.ordered else spec.labels
    return [label.name for label in labels]


def has_pass_rule(spec: ConfigSpec) -> bool:
    return bool(spec.pass_labels) or spec.pass_when is not None or spec.pass_threshold is not None


def prompt_of(spec: ConfigSpec) -> str:
    prompt = spec.method_config.get("prompt")
    return prompt if spec.method == "llm_judge" and isinstance(prompt, str) else ""


def meant_by(spec: ConfigSpec, text: str) -> Answer | None:
    """Also reads the “pass” and “fail” that `spoken` gives."""
    typed = text.strip().casefold()
    return next((a for a in categories(spec) if spoken(spec, a) == typed), spec.parse(text))


def spoken(spec: ConfigSpec, answer: Answer | None) -> str:
    if answer is None:
        return "no answer"
    if spec.type == "boolean" and spec.pass_when is not None:
        return "pass" if spec.passes(answer) else "fail"
    return f"{round(float(answer), 4):.12g}" if spec.type == "numeric" else str(answer)
