"""`judge`: writing and running a judge."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from veri_desktop.cli import filters, judge_cases
from veri_desktop.cli.common import (
    ConfigArgument,
    DatabaseOption,
    JsonOption,
    YesOption,
    group,
    opened,
    progress_line,
    reading,
    text_of,
    with_shared_options,
)
from veri_desktop.cli.output import say, say_json, say_outcome, say_table, warn
from veri_desktop.domain import verdict
from veri_desktop.domain.calibration import (
    check_comparable,
    prompt_of,
)
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.judge.endpoint import MOST_AT_ONCE, Endpoint
from veri_desktop.store import queues, score_configs

app = group("judge", "Write and run a judge, and read where it goes wrong.")


@app.command("prompt")
def write_prompt(
    name: ConfigArgument,
    text: Annotated[
        str | None,
        Option("--prompt", help="The new prompt, with {{input}} and {{output}} where they go."),
    ] = None,
    file: Annotated[Path | None, Option("--prompt-file", help="Read it from a file.")] = None,
    binding: Annotated[
        list[str] | None,
        Option(metavar="NAME=JSONPATH", help="Where in a record {{NAME}} comes from. Repeatable."),
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Show a score config's judge prompt, or save a new one as its next version."""
    from veri_desktop.judge import prompt

    if file and text is not None:
        raise Invalid("Give --prompt or --prompt-file, not both.")
    text = text_of(file) if file else text
    with opened(database) as workspace:
        with workspace.read() as tx:
            config = score_configs.find(tx, name)
            server = score_configs.server_of(tx, config.id)
        check_comparable(config)
        if text is None and not binding:
            prompt.check(config.spec)
            say(prompt_of(config.spec))
            return
        bindings = config.spec.bindings | prompt.bindings_from(binding or ())
        spec = prompt.with_prompt(
            config.spec, prompt_of(config.spec) if text is None else text, bindings
        )
        if server:
            from veri_desktop.cli.keys import keys_for
            from veri_desktop.sync.managing import save_judge

            saved = save_judge(workspace, config.id, spec, keys_for(workspace, server))
        else:
            with workspace.write() as tx:
                saved = score_configs.revise(tx, config.id, spec)
    say(f"{'Saved' if saved.version > config.latest_version else 'No change to'} {saved.pin}.")


@app.command()
@with_shared_options
def run(
    pin: ConfigArgument,
    endpoint: Annotated[
        str,
        Option(
            envvar="VERI_JUDGE_ENDPOINT",
            help="An OpenAI-style address, such as http://localhost:11434/v1.",
        ),
    ],
    model: Annotated[str, Option(envvar="VERI_JUDGE_MODEL", help="The model to ask there.")],
    chosen: filters.Traces,
    queue: Annotated[str | None, Option(help="Judge this queue's items.")] = None,
    everything: Annotated[bool, Option("--all", help="Judge every target.")] = False,
    limit: Annotated[int | None, Option(min=1, help="Send at most this many.")] = None,
    retry_errors: Annotated[bool, Option("--retry-errors", help="Also resend errors.")] = False,
    concurrency: Annotated[int, Option(min=1, max=MOST_AT_ONCE, help="Requests at once.")] = 4,
    timeout: Annotated[float, Option(min=0.01, help="Seconds to wait for a reply.")] = 120,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be sent.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Judge a queue, a filter's matches, or by default the items that people have labelled.

    The key is read from VERI_JUDGE_API_KEY. Items judged earlier are not sent again.
    """
    wanted = chosen.trace_filter("trace")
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
        if judged.spec.scope == "thread" and not chosen.experiment:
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
    say_outcome(outcome, as_json)
    if outcome.unreached or (outcome.errors and not outcome.verdicts):
        raise typer.Exit(1)


@app.command()
def versions(
    config: ConfigArgument, as_json: JsonOption = False, database: DatabaseOption = None
) -> None:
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


for command in (
    judge_cases.disagreements,
    judge_cases.mark,
    judge_cases.disputes,
    judge_cases.settle,
):
    app.command()(command)
