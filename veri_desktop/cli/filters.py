"""The options that choose traces and scores, which several commands share."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Annotated, Any, Literal

from typer import Option

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import TraceFilter, typed_time
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.domain.targets import TargetKind

Application = Annotated[
    str | None,
    Option("--application", "--deployment", metavar="NAME", help="Only this application's."),
]
Config = Annotated[
    str | None,
    Option(
        *("--score-config", "--from-evaluator", "--evaluator"),
        metavar="CONFIG",
        help="Only with a score on this NAME or NAME@VERSION.",
    ),
]


@dataclass(frozen=True)
class Period:
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="From 2026-03-31 or 2026-03-31T14:00, local unless zoned."),
    ] = None
    until: Annotated[
        str | None, Option(metavar="TIME", help="Up to this time, or the end of this day.")
    ] = None

    def bounds(self) -> dict[str, datetime | None]:
        return {
            "since": typed_time(self.since, time.min),
            "until": typed_time(self.until, time.max),
        }


@dataclass(frozen=True)
class Scored:
    config: Config = None
    passed: Annotated[
        bool | None,
        Option("--passed/--failed", help="The score passes or fails its config's rule."),
    ] = None
    label: Annotated[str | None, Option(help="The score is this label.")] = None
    min_score: Annotated[float | None, Option(help="The score is at least this.")] = None
    max_score: Annotated[float | None, Option(help="The score is at most this.")] = None

    def score_filter(self, **more: Any) -> ScoreFilter:
        return ScoreFilter.checked(
            evaluator=self.config,
            passed=self.passed,
            label=self.label,
            min=self.min_score,
            max=self.max_score,
            **more,
        )


@dataclass(frozen=True)
class Traces(Scored, Period):
    search: Annotated[str, Option(help='Has these words, or "a phrase", anywhere.')] = ""
    application: Application = None
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="Only this experiment's items.")
    ] = None
    status: Annotated[Literal["ok", "error"] | None, Option(help="Ended this way.")] = None
    name: Annotated[str | None, Option(help="Has this in its name.")] = None
    metadata: Annotated[
        list[str] | None,
        Option(metavar="FIELD=VALUE", help="Has this whole value, or tag in a list. Repeatable."),
    ] = None
    min_latency_ms: Annotated[float | None, Option(help="Took at least this long.")] = None
    max_latency_ms: Annotated[float | None, Option(help="Took at most this long.")] = None
    min_cost: Annotated[float | None, Option(help="Cost at least this.")] = None
    max_cost: Annotated[float | None, Option(help="Cost at most this.")] = None

    def trace_filter(self, *kinds: TargetKind) -> TraceFilter:
        score = self.score_filter()
        if self.config is None and score != ScoreFilter():
            raise Invalid("Say whose scores to go by, with --from-evaluator NAME.")
        pairs = [entry.partition("=") for entry in self.metadata or ()]
        if not all(key and equals for key, equals, _ in pairs):
            raise Invalid("--metadata takes a field and a value, such as model=gpt-4o.")
        return TraceFilter.checked(
            **self.bounds(),
            kinds=("experiment_item",) if self.experiment else kinds,
            application=self.experiment or self.application,
            search=self.search,
            status=self.status,
            name=self.name,
            metadata={key: value for key, _, value in pairs},
            min_latency_ms=self.min_latency_ms,
            max_latency_ms=self.max_latency_ms,
            min_cost=self.min_cost,
            max_cost=self.max_cost,
            score=None if self.config is None else score,
        )
