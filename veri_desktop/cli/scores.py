"""`scores`: every score, and each score config's figures."""

from datetime import datetime, timedelta
from typing import Annotated

from typer import Option

from veri_desktop.cli import filters
from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    LimitOption,
    group,
    reading,
    with_shared_options,
)
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import score_summaries

app = group("scores", "List scores and sum them up.")


SourceOption = Annotated[Source | None, Option(help="Only scores from this source.")]


@app.command("list")
@with_shared_options
def list_scores(
    scored: filters.Scored,
    period: filters.Period,
    source: SourceOption = None,
    request_id: Annotated[str | None, Option(metavar="ID", help="Only this trace's.")] = None,
    application: filters.Application = None,
    limit: LimitOption = 50,
    after: Annotated[str | None, Option(help="The last score id of the page before.")] = None,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List scores with their source, author and target, the newest first."""
    wanted = scored.score_filter(
        request_id=request_id, deployment_id=application, **period.bounds()
    )
    with reading(database) as tx:
        rows = score_summaries.page(tx, wanted, source=source, after=after, limit=limit + 1)
    listed = [
        {
            "target": row.external_id,
            "target_type": row.kind,
            "config": row.score.config.pin,
            "value": row.score.answer,
            "source": row.score.source,
            "author": row.score.author_name,
            "created_at": row.score.created_at,
            "reasoning": row.score.reasoning,
            "error": row.score.error,
            "id": row.score.id,
        }
        for row in rows[:limit]
    ]
    if as_json:
        say_json(listed)
        return
    header = ("target", "config", "value", "source", "author", "created_at")
    say_table(header, ([row[name] for name in header] for row in listed), "No scores match.")
    if len(rows) > limit:
        say(f"There are more: add --after {listed[-1]['id']}.")


@app.command()
@with_shared_options
def summary(
    period: filters.Period,
    config: filters.Config = None,
    source: SourceOption = None,
    application: filters.Application = None,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Give each score config's distribution and average. The JSON has them day by day."""
    wanted = ScoreFilter.checked(evaluator=config, deployment_id=application, **period.bounds())
    offset = datetime.now().astimezone().utcoffset() or timedelta()
    with reading(database) as tx:
        found = score_summaries.summaries(tx, wanted, source=source, utc_offset=offset)
    if as_json:
        names = ("source", "scores", "average", "pass_rate", "distribution")
        say_json(
            [
                {"config": one.config.pin}
                | {name: getattr(one, name) for name in names}
                | {"days": [day._asdict() | {"day": str(day.day)} for day in one.days]}
                for one in found
            ]
        )
        return
    rows = [
        (
            *(one.config.pin, one.source, one.scores),
            None if one.average is None else f"{one.average:.3g}",
            None if one.pass_rate is None else f"{one.pass_rate:.0%}",
            ", ".join(f"{name}: {count}" for name, count in one.distribution.items() if count),
        )
        for one in found
    ]
    header = ("config", "source", "scores", "average", "passed", "distribution")
    say_table(header, rows, "No scores match.")
