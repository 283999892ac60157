"""`agreement`: can this judge be trusted?"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from veri_desktop.cli.common import ConfigArgument, DatabaseOption, JsonOption, group, opened
from veri_desktop.cli.output import say, say_json, say_table, warn
from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import ENOUGH, NOT_RANDOM, Figures, Part
from veri_desktop.domain.verdict import Card, decimal, percent
from veri_desktop.domain.wording import counted
from veri_desktop.store import reviewers

if TYPE_CHECKING:
    from veri_desktop.store.calibration import Calibration

app = group()

BELOW_THE_BAR = 3  # An exit code. 1 is a failure to run, and 2 a wrong option.

JudgeName = Annotated[str | None, Option(help="Which model or field, if several have judged it.")]


@app.command()
def agreement(
    config: ConfigArgument,
    judge: JudgeName = None,
    labels: Annotated[Part, Option(help="Which of people's labels to count.")] = "all",
    random_sample: Annotated[
        bool, Option("--random-sample", help="The labelled items were chosen at random elsewhere.")
    ] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report.")] = None,
    fail_below: Annotated[
        float | None,
        Option(min=0, max=1, metavar="RATE", help="Exit with 3 below this, such as 0.8."),
    ] = None,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Compare a judge with people, and people with each other."""
    from veri_desktop.store import calibration

    with opened(database) as workspace:
        found = calibration.work_out(workspace, config, judge, labels, known_random=random_sample)
        if html:
            from veri_desktop.formats.report import write_report

            with workspace.write() as tx:
                me = reviewers.me(tx)
            write_report(workspace, found, me.id, html)
            warn(f"Wrote the report to {html}.")
    if as_json:
        say_json(_described(found))
    else:
        _say(found)
    if fail_below is not None and (problem := _shortfall(found.figures, fail_below)):
        warn(problem)
        raise typer.Exit(BELOW_THE_BAR)


def _shortfall(figures: Figures, bar: float) -> str | None:
    """A check that cannot be made does not pass."""
    if figures.n < ENOUGH:
        return f"Not passed: it takes {ENOUGH} shared items to tell, and there are {figures.n}."
    if figures.agreement is None:
        return "Not passed: numbers need a pass mark before they can agree or not."
    if figures.agreement >= bar:
        return None
    return f"Not passed: agreement is {figures.agreement:.2%}, below {bar:.2%}."


def _others(found: Calibration) -> list[str]:
    return [v.judge.name for v in found.ratings.judges if v is not found.verdicts]


def _described(found: Calibration) -> dict[str, Any]:
    config, figures = found.ratings.config, found.figures
    return {
        "config": config.name,
        "version": config.version,
        "labels": found.part,
        "verdict": found.verdict.sentence,
        "level": found.verdict.level,
        "judge": {"name": found.judge.name or None, **asdict(figures), "warning": figures.warning},
        "held_out": found.held_out,
        "other_judges": _others(found),
        "pass_rate": found.pass_rate,
        "reviewers": found.people,
    }


def _say(found: Calibration) -> None:
    config, figures, people = found.ratings.config, found.figures, found.people
    say(found.verdict.sentence)
    say(f"\n{config.name}: {found.subject}, {counted(figures.n, 'shared item')}")
    _say_cards(verdict.judge_cards(config.spec, figures))
    if confusion := figures.confusion:
        labels, used = confusion.labels, confusion.used
        say("")
        rows = [[f"people: {labels[i]}", *(confusion.counts[i][j] for j in used)] for i in used]
        say_table(["", *(f"judge: {labels[j]}" for j in used)], rows, "")
    say("\n" + " ".join(verdict.on_pass_rate(found.pass_rate)))
    if found.pass_rate.withheld == NOT_RANDOM:
        say("Review one from `queues add --sample N` or, if they are one, add --random-sample.")
    if left_out := verdict.left_out(figures, people):
        say(left_out)
    if others := _others(found):
        say(f"Other judges of this version, for --judge: {', '.join(others)}.")
    if people.n:
        say(f"\n{verdict.on_people(people).sentence}")
        _say_cards(verdict.people_cards(people))
        say("")
        pairs = [(p.a, p.b, p.n, percent(p.agreement), decimal(p.kappa)) for p in people.pairs]
        say_table(("reviewer", "and", "items", "agreement", "kappa"), pairs, "")


def _say_cards(cards: list[Card]) -> None:
    for card in cards:
        say(f"  {card.title:<32}{card.value:<13}{card.detail}")
