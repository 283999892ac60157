"""`traces`: finding and reading what has been imported."""

from typing import Annotated

from typer import Argument, Option

from veri_desktop.cli import filters
from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    LimitOption,
    group,
    opened,
    progress_line,
    reading,
    with_shared_options,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain import conversation, exact_json, spans
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.targets import ABSENT, TargetKind
from veri_desktop.store import browsing, comments, reviewers, targets
from veri_desktop.store import search as search_index

app = group("traces", "Find and read what has been imported.")

TraceId = Annotated[str, Argument(metavar="ID", help="Its request id, or its target id here.")]


@app.command("list")
@with_shared_options
def list_traces(
    chosen: filters.Traces,
    target_type: Annotated[TargetKind, Option(help="What to list.")] = "trace",
    limit: LimitOption = 50,
    after: Annotated[str | None, Option(help="The last target id of the page before.")] = None,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List traces, the most recently added first."""
    wanted = chosen.trace_filter(target_type)
    with opened(database) as workspace, progress_line() as report:
        if chosen.search:
            search_index.update_index(workspace, report)
        rows = browsing.page(workspace, wanted, after, limit + 1, report)
    if as_json:
        say_json([row._asdict() for row in rows[:limit]])
        return
    cells = [
        (r.external_id, r.time, r.name, r.status, _rounded(r.latency_ms), _cost(r.cost), r.preview)
        for r in rows[:limit]
    ]
    say_table(("id", "time", "name", "status", "ms", "cost", "input"), cells, "Nothing matches.")
    if len(rows) > limit:
        say(f"There are more: add --after {rows[limit - 1].id}.")


@app.command()
def show(
    trace: TraceId,
    application: filters.Application = None,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Print a trace as a conversation, with its spans and comments. Verdicts stay hidden."""
    with reading(database) as tx:
        target = targets.get(tx, browsing.find(tx, trace, application))
        remarks = comments.on_target(tx, target.id)
    if target.content is None:
        raise NotFound("This trace's content was deleted.")
    parts, outline = target.content.read(blind=True), spans.outline(target.content)
    if as_json:
        shown = {name: getattr(parts, name) for name in ("input", "output", "expected", "record")}
        say_json(
            {"id": target.external_id, "target_id": target.id}
            | {name: value for name, value in shown.items() if value is not ABSENT}
            | {"spans": [span._asdict() for span in outline], "comments": remarks}
        )
        return
    for turn in conversation.turns_of(parts):
        say(f"[{turn.role}{', under review' if turn.under_review else ''}]")
        for block in turn.blocks:
            title = "" if block.kind == "text" else f"({block.kind} {block.name}".strip() + ") "
            say(f"{title}{exact_json.as_text(block.value)}\n")
    for span in outline:
        figures = (span.id, span.status, f"{_rounded(span.latency_ms) or 0} ms", _cost(span.cost))
        say(f"{'  ' * min(span.depth, 40)}{span.name}  {'  '.join(filter(None, figures))}")
    for remark in remarks:
        say(f"Comment by {remark.author.name}: {remark.body}")


@app.command()
def comment(
    trace: TraceId,
    text: Annotated[str, Argument(metavar="TEXT", help="What to say.")],
    application: filters.Application = None,
    database: DatabaseOption = None,
) -> None:
    """Leave a comment for whoever reviews the trace."""
    with writing(database) as tx:
        comments.add(tx, browsing.find(tx, trace, application), reviewers.me(tx).id, text)
    say("Added the comment.")


def _rounded(milliseconds: float | None) -> int | None:
    return None if milliseconds is None else round(milliseconds)


def _cost(cost: float | None) -> str | None:
    return f"{cost:.6f}" if cost else None
