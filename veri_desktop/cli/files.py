"""`import`, `export` and `pack`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    QueueArgument,
    group,
    opened,
    progress_line,
)
from veri_desktop.cli.output import say, say_json, say_outcome, say_table
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues

if TYPE_CHECKING:
    from veri_desktop.formats.importing import ImportOptions

app = group()

Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write it.")]


def _field(meaning: str) -> Any:
    return Option(metavar="FIELD", help=f"The field with {meaning}. Default: found by its name.")


@app.command("import")
def import_(
    file: Annotated[
        Path, Argument(metavar="FILE", help="JSON Lines, JSON, CSV, TSV, xlsx or a .veripack.")
    ],
    queue: Annotated[str | None, Option(help="Also add the records to this queue.")] = None,
    id_field: Annotated[str | None, _field("each record's id")] = None,
    input_field: Annotated[str | None, _field("the input")] = None,
    output_field: Annotated[str | None, _field("the output to review")] = None,
    expected_field: Annotated[str | None, _field("the right answer")] = None,
    thread_field: Annotated[str | None, _field("the thread's id")] = None,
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
    encoding: Annotated[
        str | None, Option(help="Such as cp1252 or utf-16. Default: utf-8.")
    ] = None,
    skip_bad_lines: Annotated[
        bool, Option("--skip-bad-lines", help="Import the other lines.")
    ] = False,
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
    from veri_desktop.formats import importing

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
        _preview(file, options, as_json)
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
    say_outcome(result, as_json)


def _preview(file: Path, options: ImportOptions, as_json: bool) -> None:
    from veri_desktop.formats.previewing import preview

    found = preview(file, options)
    parts = ("id", "input", "output", "expected", "thread")
    used = {part: getattr(found, f"{part}_field") for part in parts}
    rows = [(target.external_id, target.preview) for target in found.targets]
    if as_json:
        about = {"format": found.format, "fields": found.fields, "used": used}
        records = [{"id": name, "preview": text} for name, text in rows]
        say_json(about | {"records": records, "problems": found.problems})
        return
    say(f"Format: {found.format}\nFields: {', '.join(found.fields)}")
    for part, field in used.items():
        say(f"{part.capitalize()} field: {field or '(none)'}")
    say_table(("id", "input"), rows, "No record could be read.")
    for problem in found.problems:
        say(problem)


def _open_pack(file: Path, as_json: bool, database: str | None) -> None:
    from veri_desktop.formats import packs

    with opened(database) as workspace, progress_line() as report:
        result = packs.open_pack(workspace, file, report)
    say_outcome(result, as_json)


def _pairs(option: str, entries: list[str] | None) -> tuple[tuple[str, str], ...]:
    pairs = tuple(entry.partition("=")[::2] for entry in entries or ())
    if not all(config.strip() and field.strip() for config, field in pairs):
        raise Invalid(f"{option} takes a score config and a field, such as tone=annotator1.")
    return pairs


@app.command()
def export(queue: QueueArgument, output: Output, database: DatabaseOption = None) -> None:
    """Write every item with its reviews to a .jsonl, .csv or .xlsx file."""
    from veri_desktop.formats.export import export_queue

    with opened(database) as workspace, progress_line() as report:
        with workspace.read() as tx:
            queue_id = queues.find(tx, queue).id
        count = export_queue(workspace, queue_id, output, report)
    say(f"Exported {counted(count, 'item')} to {output}.")


@app.command()
def pack(
    queue: QueueArgument,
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
