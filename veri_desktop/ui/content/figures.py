"""A trace's time, tokens and cost, in words."""

from veri_desktop.domain import spans
from veri_desktop.domain.spans import Summary
from veri_desktop.domain.targets import Target
from veri_desktop.domain.wording import counted, shortened
from veri_desktop.ui.widgets.basics import date_and_time


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    return f"{milliseconds:,.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:,.1f} s"


def dollars(cost: float | None) -> str:
    if not cost:
        return ""
    return "< $0.0001" if cost < 0.0001 else f"${cost:,.{2 if cost >= 1 else 4}f}"


def summary_line(summary: Summary) -> str:
    figures = (
        counted(summary.spans, "span"),
        "OK" if summary.status == "ok" else "with errors",
        duration(summary.latency_ms),
        counted(summary.tokens, "token") if summary.tokens else "",
        dollars(summary.cost),
    )
    return " · ".join(filter(None, figures))


def description_of(target: Target) -> str:
    """Its id and time, and a trace's figures."""
    when = date_and_time(target.occurred_at or target.created_at)
    name = shortened(target.external_id, 24)
    words = [
        f"id {name}" if name.isdecimal() else name,  # A bare number would read as a position.
        when if target.occurred_at else f"added {when}",
    ]
    if target.content and (outline := spans.outline(target.content)):
        words.append(summary_line(spans.summary(outline)))
    return " · ".join(words)
