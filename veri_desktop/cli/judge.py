"""`judge`: writing and running a judge, and reading where it goes wrong."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from veri_desktop.cli import filters
from veri_desktop.cli.agreement import Config, JudgeName
from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    group,
    opened,
    progress_line,
    reading,
    text_of,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table, warn
from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import (
    Cause,
    Judge,
    check_comparable,
    meant_by,
    prompt_of,
    spoken,
)
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.wording import counted
from veri_desktop.judge.endpoint import MOST_AT_ONCE, Endpoint
from veri_desktop.store import browsing, queues, reviewers, score_configs
from veri_desktop.store.database import Database

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.store.cases import Readable

app = group("judge", "Write and run a judge, and read where it goes wrong.")

Item = Annotated[str, Argument(metavar="ID", help="A trace's id, or any target's id here.")]
Limit = Annotated[int, Option(min=1, max=5000, help="How many to list.")]
ToQueue = Annotated[str | None, Option(help="Add them all to this queue, which may be new.")]
ToDataset = Annotated[str | None, Option(help="Add them all to this dataset, which may be new.")]


@app.command("prompt")
def write_prompt(
    name: Config,
    text: Annotated[str | None, Option("--prompt", help="With {{input}}, {{output}}…")] = None,
    file: Annotated[Path | None, Option("--prompt-file", help="Read it from a file.")] = None,
    binding: Annotated[
        list[str] | None, Option(metavar="NAME=JSONPATH", help="Repeatable.")
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Show a score config's judge prompt, or save a new one as its next version."""
    from veri_desktop.judge import prompt

    if file and text is not None:
        raise Invalid("Give --prompt or --prompt-file, not both.")
    text = text_of(file) if file else text
    with writing(database) as tx:
        config = score_configs.find(tx, name)
        check_comparable(config)
        if text is None and not binding:
            prompt.check(config.spec)
            say(prompt_of(config.spec))
            return
        bindings = config.spec.bindings | prompt.bindings_from(binding or ())
        spec = prompt.with_prompt(
            config.spec, prompt_of(config.spec) if text is None else text, bindings
        )
        saved = score_configs.revise(tx, config.id, spec)
    say(f"{'Saved' if saved.version > config.latest_version else 'No change to'} {saved.pin}.")


@app.command()
def run(
    pin: Config,
    endpoint: Annotated[
        str, Option(envvar="VERI_JUDGE_ENDPOINT", help="Such as http://localhost:11434/v1.")
    ],
    model: Annotated[str, Option(envvar="VERI_JUDGE_MODEL", help="The model to ask there.")],
    queue: Annotated[str | None, Option(help="Judge this queue's items.")] = None,
    everything: Annotated[bool, Option("--all", help="Judge every target.")] = False,
    config: filters.Config = None,
    passed: filters.Passed = None,
    label: filters.Label = None,
    min_score: float | None = None,
    max_score: float | None = None,
    application: filters.Application = None,
    experiment: filters.Experiment = None,
    search: filters.Search = "",
    since: filters.Time = None,
    until: filters.Time = None,
    status: filters.Status = None,
    name: filters.TraceName = None,
    metadata: filters.Metadata = None,
    min_latency_ms: float | None = None,
    max_latency_ms: float | None = None,
    min_cost: float | None = None,
    max_cost: float | None = None,
    limit: Annotated[int | None, Option(min=1, help="Send at most this many.")] = None,
    retry_errors: Annotated[bool, Option("--retry-errors", help="Also resend errors.")] = False,
    concurrency: Annotated[int, Option(min=1, max=MOST_AT_ONCE, help="Requests at once.")] = 4,
    timeout: Annotated[float, Option(min=0.01, help="Seconds to wait for a reply.")] = 120,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be sent.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before sending.")] = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Judge a queue, a filter's matches, or by default the items that people have labelled.

    The key is read from VERI_JUDGE_API_KEY. Items judged earlier are not sent again.
    """
    wanted = filters.trace_filter(dict(locals()) | {"kinds": ("trace",)})
    from veri_desktop.judge import run as runner
    from veri_desktop.store.judging import Choice

    filtered = everything or wanted != TraceFilter()
    if filtered and queue:
        raise Invalid("Give --queue or a filter, not both.")
    where = Endpoint.checked(endpoint, model)
    with opened(database) as workspace:
        with workspace.read() as tx:
            judged = score_configs.find(tx, pin)
            queue_id = queues.find(tx, queue).id if queue else None
        if judged.spec.scope == "thread" and not experiment:
            wanted = wanted.changed(kinds=("thread",))
        choice = Choice(queue_id, wanted if filtered else None, retry_errors, limit)
        with progress_line() as report:
            plan = runner.plan(workspace, judged, where, choice, report)
        warn(plan.disclosure)
        if dry_run:
            say(plan.example)
            return
        if plan.target_ids and not yes:
            if not sys.stdin.isatty():
                raise Invalid("Nothing was sent. To send it without being asked, add --yes.")
            typer.confirm("Send it?", abort=True, err=True)
        with progress_line() as report:
            outcome = runner.run(workspace, plan, concurrency, timeout, report)
    if as_json:
        say_json(outcome)
    else:
        say(outcome.summary)
    if outcome.unreached or (outcome.errors and not outcome.verdicts):
        raise typer.Exit(1)


@app.command()
def versions(config: Config, as_json: JsonOption = False, database: DatabaseOption = None) -> None:
    """Compare every judge of a score config against the same labels."""
    from veri_desktop.store import calibration

    with reading(database) as tx:
        found = calibration.versions(tx, score_configs.find(tx, config))[1]
    described = [
        {
            "version": v.judge.config.version,
            "judge": v.judge.name,
            "all": v.every if as_json else verdict.brief(v.every),
            "tuning": v.tuning if as_json else verdict.brief(v.tuning),
            "held_out": v.held_out if as_json else verdict.brief(v.held_out),
            "compared_with": v.before.title if v.before else None,
            "fixed": len(v.fixed) if v.before else None,
            "broken": len(v.broken) if v.before else None,
        }
        for v in found
    ]
    if as_json:
        say_json(described)
    else:
        header = ("version", "judge", "all", "tuning", "held out", "against", "fixed", "broken")
        say_table(header, [list(entry.values()) for entry in described], "No judge has scored it.")


@app.command()
def disagreements(
    config: Config,
    judge: JudgeName = None,
    changed: Annotated[
        Literal["fixed", "broken"] | None, Option(help="Instead, what this version changed.")
    ] = None,
    cause: Annotated[Cause | None, Option(help="Only those marked so.")] = None,
    held_out: Annotated[bool, Option("--with-held-out", help="Held-out items too.")] = False,
    to_queue: ToQueue = None,
    to_dataset: ToDataset = None,
    limit: Limit = 50,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List the items on which a judge and people differ, or send them on."""
    from veri_desktop.store import calibration, cases

    with opened(database) as workspace:
        me = _me(workspace)
        with workspace.read() as tx:
            ratings, verdicts = calibration.judged(tx, config, judge)
            places, who = ratings.disagreements(verdicts), verdicts.judge
            if changed:
                ratings, every = calibration.versions(tx, ratings.config)
                places = next((getattr(v, changed) for v in every if v.judge == who), places)
            if cause:
                marked = cases.causes_of(tx, who)
                places = places[[marked.get(key) == cause for key in ratings.ids(places)]]
            hold_out = not held_out and cases.holds_out(tx, ratings.config)
            found = cases.readable(tx, ratings, places, me, hold_out=hold_out)
        if not _sent(workspace, ratings, who, found, to_queue, to_dataset):
            _list(workspace, ratings, [who], found, limit, as_json)


@app.command()
def mark(
    config: Config,
    item: Item,
    cause: Literal["judge-wrong", "reviewer-wrong", "rubric-unclear", "none"],
    judge: JudgeName = None,
    database: DatabaseOption = None,
) -> None:
    """Record why a judge and people differ on an item."""
    from veri_desktop.store import calibration, cases

    with opened(database) as workspace:
        with workspace.read() as tx:
            ratings, verdicts = calibration.judged(tx, config, judge)
            target_id = browsing.find(tx, item)
        if target_id not in ratings.ids(ratings.disagreements(verdicts)):
            raise Invalid("The judge and people do not differ on this item.")
        with workspace.write() as tx:
            cases.mark(
                tx,
                verdicts.judge,
                target_id,
                None if cause == "none" else cause,
                reviewers.me(tx).id,
            )
    say(f"Marked {item}: {cause}.")


@app.command()
def disputes(
    config: Config,
    to_queue: ToQueue = None,
    to_dataset: ToDataset = None,
    limit: Limit = 50,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List the items on which reviewers differ, ties first, or send them on."""
    from veri_desktop.store import calibration, cases

    with opened(database) as workspace:
        me = _me(workspace)
        with workspace.read() as tx:
            ratings, _ = calibration.judged(tx, config)
            found = cases.readable(tx, ratings, ratings.disputes(), me, hold_out=False)
        if not _sent(workspace, ratings, None, found, to_queue, to_dataset):
            _list(workspace, ratings, [], found, limit, as_json)


@app.command()
def settle(
    config: Config,
    item: Item,
    answer: Annotated[str | None, Argument(help="The answer that stands.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take the settlement back.")] = False,
    database: DatabaseOption = None,
) -> None:
    """Decide an item on which reviewers differ."""
    from veri_desktop.store import calibration, cases

    if undo == (answer is not None):
        raise Invalid("Give the answer that stands, or --undo.")
    with opened(database) as workspace:
        with workspace.read() as tx:
            ratings, _ = calibration.judged(tx, config)
            target_id = browsing.find(tx, item)
        parsed = None if answer is None else meant_by(ratings.spec, answer)
        with workspace.write() as tx:
            cases.settle(
                tx, ratings, target_id, answer if parsed is None else parsed, reviewers.me(tx).id
            )
    say(
        f"{item} is no longer settled."
        if undo
        else f"Settled {item}: {spoken(ratings.spec, parsed)}."
    )


def _me(workspace: Database) -> str:
    with workspace.write() as tx:
        return reviewers.me(tx).id


def _sent(
    workspace: Database,
    ratings: "Ratings",
    judge: Judge | None,
    found: "Readable",
    queue: str | None,
    dataset: str | None,
) -> bool:
    from veri_desktop.store import case_sending

    if found.kept_back:
        warn(found.kept_back)
    with progress_line() as report:
        if queue:
            added = case_sending.to_queue(
                workspace, queue, ratings.config, found.target_ids, report
            )
            say(f"Added {counted(added, 'item')} to “{queue}”.")
        if dataset:
            added = case_sending.to_dataset(
                workspace, dataset, ratings.config, judge, found.target_ids, report
            )
            say(f"Added {counted(added, 'row')} to “{dataset}”.")
    return bool(queue or dataset)


def _list(
    workspace: Database,
    ratings: "Ratings",
    judges: list[Judge],
    found: "Readable",
    limit: int,
    as_json: bool,
) -> None:
    from veri_desktop.store import cases

    with workspace.write() as tx:
        shown = cases.show(tx, ratings, judges, found.target_ids[:limit], reviewers.me(tx).id)
    if len(found.target_ids) > limit:
        warn(f"The first {limit:,} of {len(found.target_ids):,}. For more, raise --limit.")
    if as_json:
        say_json(shown)
        return
    spec = ratings.spec
    rows = [
        (
            case.external_id,
            spoken(spec, case.reference),
            spoken(spec, case.judges[0].answer),
            case.cause,
            case.judges[0].why,
        )
        if judges
        else (
            case.external_id,
            "tied" if case.reference is None else spoken(spec, case.reference),
            "settled" if case.settled else "",
            ", ".join(f"{said.name}: {spoken(spec, said.answer)}" for said in case.people),
        )
        for case in shown
    ]
    header = (
        ("id", "people", "judge", "cause", "reasoning")
        if judges
        else ("id", "stands", "", "answers")
    )
    say_table(header, rows, "There are none to show.")
