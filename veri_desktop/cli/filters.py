"""The options that choose traces and scores, which several commands share."""

from datetime import datetime, time
from typing import Annotated, Any, Literal

from typer import Option

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import TraceFilter, typed_time
from veri_desktop.domain.selection import ScoreFilter

Application = Annotated[str | None, Option("--application", "--deployment")]
Experiment = Annotated[str | None, Option(help="Only this experiment's items.")]
Search = Annotated[str, Option(help='Words or "a phrase" anywhere in the record.')]
Time = Annotated[str | None, Option(metavar="TIME", help="2026-03-31 or 2026-03-31T14:00.")]
Status = Annotated[Literal["ok", "error"] | None, Option()]
TraceName = Annotated[str | None, Option(help="Part of the trace's name.")]
Metadata = Annotated[list[str] | None, Option(metavar="FIELD=VALUE", help="Repeatable.")]
Config = Annotated[
    str | None,
    Option("--score-config", "--from-evaluator", "--evaluator", help="Scored on NAME or NAME@N."),
]
Passed = Annotated[bool | None, Option("--passed/--failed", help="By the config's pass rule.")]
Label = Annotated[str | None, Option(help="Scored with this label.")]
Limit = Annotated[int, Option(min=1, max=2**31 - 1)]

_ON_TRACES = (
    "search",
    "status",
    "name",
    "min_latency_ms",
    "max_latency_ms",
    "min_cost",
    "max_cost",
)
_ON_SCORES = {
    "config": "evaluator",
    "passed": "passed",
    "label": "label",
    "min_score": "min",
    "max_score": "max",
}


def score_filter(options: dict[str, Any], **more: Any) -> ScoreFilter:
    return ScoreFilter.checked(**{to: options[name] for name, to in _ON_SCORES.items()}, **more)


def trace_filter(options: dict[str, Any]) -> TraceFilter:
    """`options` are a command's arguments, by the names used here."""
    asks_about_scores = any(options[name] is not None for name in _ON_SCORES)
    if asks_about_scores and options["config"] is None:
        raise Invalid("Say whose scores to go by, with --from-evaluator NAME.")
    pairs = [entry.partition("=") for entry in options["metadata"] or ()]
    if not all(key and equals for key, equals, _ in pairs):
        raise Invalid("--metadata takes a field and a value, such as model=gpt-4o.")
    return TraceFilter.checked(
        **{name: options[name] for name in _ON_TRACES},
        **period(options),
        kinds=("experiment_item",) if options["experiment"] else options["kinds"],
        application=options["experiment"] or options["application"],
        metadata={key: value for key, _, value in pairs},
        score=score_filter(options) if asks_about_scores else None,
    )


def period(options: dict[str, Any]) -> dict[str, datetime | None]:
    """Times are local unless they name a zone, and a day given as `until` counts whole."""
    return {
        "since": typed_time(options["since"], time.min),
        "until": typed_time(options["until"], time.max),
    }
