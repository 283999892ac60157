"""`attention`: the work that a server would not take."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from veri_desktop.cli.common import JsonOption, YesOption, group, opened, reading, writing
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain.wording import counted
from veri_desktop.store import attention
from veri_desktop.sync import unsent_work

app = group("attention", "See, retry, export or discard work that a server refused.")


@app.command("list")
def list_refused(as_json: JsonOption = False) -> None:
    """List what needs attention. To change a review, use the window."""
    with reading(None) as tx:
        found = list(attention.everything(tx, None))
    if as_json:
        say_json(list(map(unsent_work.described, found)))
        return
    rows = [(u.number, u.noun, u.queue, u.external_id, u.problem, u.detail) for u in found]
    header = ("number", "what", "queue", "id", "problem", "detail")
    say_table(header, rows, "Nothing needs attention.")


@app.command()
def retry(
    numbers: Annotated[
        list[int] | None, Argument(metavar="[NUMBER]...", help="From `attention list`.")
    ] = None,
) -> None:
    """Put these, or all of them, back in line for the next sync."""
    with writing(None) as tx:
        count = attention.retry(tx, [attention.get(tx, n).number for n in numbers or ()] or None)
    say(f"The next sync tries {counted(count, 'change')} again.")


@app.command()
def export(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .jsonl file.")],
) -> None:
    """Write all of it to a file, with each item's input and output."""
    with opened(None) as database:
        say(f"Exported {counted(unsent_work.export(database, output), 'change')} to {output}.")


@app.command()
def discard(
    numbers: Annotated[list[int], Argument(metavar="NUMBER...", help="From `attention list`.")],
    yes: YesOption = False,
) -> None:
    """Give up on these. A review goes back to what the server has."""
    what = counted(len(set(numbers)), "change")
    if not yes:
        typer.confirm(f"Discard {what}? This cannot be undone.", abort=True)
    with writing(None) as tx:
        for number in set(numbers):
            attention.discard(tx, number)
    say(f"Discarded {what}.")
