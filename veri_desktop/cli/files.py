"""`import`, `export` and `pack`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from veri_desktop.cli.common import DatabaseOption, JsonOption, group, opened, progress_line
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues

app = group()

Field = Annotated[str | None, Option(metavar="FIELD", help="Dotted if nested. Default: found.")]
QueueName = Annotated[str, Argument(metavar="QUEUE")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE")]


@app.command("import")
def import_(
    file: Annotated[Path, Argument(metavar="FILE")],
    queue: Annotated[str | None, Option(help="Also add the records to this queue.")] = None,
    id_field: Field = None,
    input_field: Field = None,
    output_field: Field = None,
    expected_field: Field = None,
    thread_field: Field = None,
    human_score: Annotated[
        list[str] | None, Option(metavar="CONFIG=FIELD", help="One reviewer's labels. Repeatable.")
    ] = None,
    judge_score: Annotated[
        list[str] | None, Option(metavar="CONFIG=FIELD", help="One judge's labels. Repeatable.")
    ] = None,
    application: Annotated[
        str | None,
        Option("--application", "--deployment", "--experiment", help="What the records belong to."),
    ] = None,
    target_type: Annotated[TargetKind, Option(help="Without --queue, what to make.")] = "trace",
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook.")] = None,
    encoding: Annotated[str | None, Option(help="Default: utf-8.")] = None,
    skip_bad_lines: Annotated[bool, Option("--skip-bad-lines", help="Import the rest.")] = False,
    preview: Annotated[bool, Option("--preview", help="Only show what is recognised.")] = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Import chats, traces or a table, all or nothing; or open a review pack."""
    if file.suffix.lower() == ".veripack":
        if queue or preview:
            raise Invalid("A pack brings its own queue, so --queue and --preview do not apply.")
        _open_pack(file, as_json, database)
        return
    from veri_desktop.formats import importing, previewing

    options = importing.ImportOptions(
        *(id_field, input_field, output_field, expected_field, thread_field),
        skip_bad_lines=skip_bad_lines,
        application=application,
        human_scores=_pairs("--human-score", human_score),
        judge_scores=_pairs("--judge-score", judge_score),
        target_type=target_type,
        sheet=sheet,
        encoding=encoding,
    )
    if preview:
        found = previewing.preview(file, options)
        say(f"Format: {found.format}\nFields: {', '.join(found.fields)}")
        for part in ("id", "input", "output", "expected", "thread"):
            say(f"{part.capitalize()} field: {getattr(found, f'{part}_field') or '(none)'}")
        rows = [(target.external_id, target.preview) for target in found.targets]
        say_table(("id", "input"), rows, "No record could be read.")
        for problem in found.problems:
            say(problem)
        return
    with opened(database) as workspace, progress_line() as report:
        with workspace.read() as tx:
            queue_id = None if queue is None else queues.find(tx, queue).id
        try:
            result = importing.import_file(workspace, file, queue_id, options, report)
        except Invalid as error:
            if error.code == "bad_lines" and not skip_bad_lines:
                raise Invalid(f"{error}\nTo import the rest, add --skip-bad-lines.") from None
            raise
    if as_json:
        say_json(result)
    else:
        say(result.summary)


def _open_pack(file: Path, as_json: bool, database: str | None) -> None:
    from veri_desktop.formats import packs

    with opened(database) as workspace, progress_line() as report:
        result = packs.open_pack(workspace, file, report)
    if as_json:
        say_json(result)
    else:
        say(result.summary)


def _pairs(option: str, entries: list[str] | None) -> tuple[tuple[str, str], ...]:
    pairs = tuple(entry.partition("=")[::2] for entry in entries or ())
    if not all(config.strip() and field.strip() for config, field in pairs):
        raise Invalid(f"{option} takes a score config and a field, such as tone=annotator1.")
    return pairs


@app.command()
def export(queue: QueueName, output: Output, database: DatabaseOption = None) -> None:
    """Write every item with its reviews to a .jsonl, .csv or .xlsx file."""
    from veri_desktop.formats.export import export_queue

    with opened(database) as workspace, progress_line() as report:
        with workspace.read() as tx:
            queue_id = queues.find(tx, queue).id
        count = export_queue(workspace, queue_id, output, report)
    say(f"Exported {counted(count, 'item')} to {output}.")


@app.command()
def pack(
    queue: QueueName,
    output: Output,
    blind: Annotated[
        bool | None,
        Option("--blind/--not-blind", help="Leave verdicts out. Default: as the queue."),
    ] = None,
    unfinished: Annotated[bool, Option("--unfinished", help="Only items still open.")] = False,
    database: DatabaseOption = None,
) -> None:
    """Write a queue to a .veripack for an expert; or, if it came from one, its answers."""
    from veri_desktop.formats import packs

    with opened(database) as workspace, progress_line() as report:
        with workspace.read() as tx:
            queue_id = queues.find(tx, queue).id
        result = packs.write_pack(workspace, queue_id, output, blind, unfinished, report)
    say(result.summary)
