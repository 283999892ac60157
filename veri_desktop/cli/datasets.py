"""`datasets`: browsing, changing, snapshotting and exporting rows."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from veri_desktop.cli import filters
from veri_desktop.cli.common import (
    MAX_INTEGER,
    DatabaseOption,
    JsonOption,
    LimitOption,
    group,
    opened,
    progress_line,
    reading,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.domain import exact_json
from veri_desktop.domain.datasets import DatasetFormat
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.targets import ABSENT
from veri_desktop.formats.dataset_export import export_dataset, head_of
from veri_desktop.store import browsing, dataset_sources, datasets, traces
from veri_desktop.store.tables import LOCAL

app = group("datasets", "Browse, change, snapshot and export datasets.")

Name = Annotated[str, Argument(metavar="DATASET", help="What the dataset is called.")]
RowId = Annotated[
    int, Argument(metavar="ROW", min=1, max=MAX_INTEGER, help="Its number in `datasets rows`.")
]
Snapshot = Annotated[str | None, Option(help="The rows as they were at this snapshot.")]


@app.command()
def create(
    name: Name,
    format: Annotated[DatasetFormat, Option(help="The shape of its rows.")] = "eval",
    database: DatabaseOption = None,
) -> None:
    """Create an empty dataset."""
    with writing(database) as tx:
        dataset = datasets.create(tx, name, format)
    say(f"Created the dataset “{dataset.name}”.")


@app.command("list")
def list_datasets(as_json: JsonOption = False, database: DatabaseOption = None) -> None:
    """List datasets with their snapshots."""
    with reading(database) as tx:
        counts = dataset_sources.live_counts(tx)
        found = [
            (d, counts.get(d.id, 0), datasets.snapshots_of(tx, d.id))
            for d in datasets.listing(tx, LOCAL)
        ]
    if as_json:
        say_json(
            [
                {"id": d.id, "name": d.name, "format": d.format, "rows": n, "snapshots": taken}
                for d, n, taken in found
            ]
        )
        return
    rows = [(d.name, d.format, n, ", ".join(s.name for s in taken)) for d, n, taken in found]
    say_table(("name", "format", "rows", "snapshots"), rows, "There are no datasets yet.")


@app.command()
def rows(
    name: Name,
    snapshot: Snapshot = None,
    after: Annotated[int, Option(min=0, max=MAX_INTEGER, help="Start past this row.")] = 0,
    limit: LimitOption = 50,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List a dataset's rows."""
    with reading(database) as tx:
        dataset = datasets.find(tx, name, LOCAL)
        head = head_of(tx, dataset.id, snapshot)
        page = datasets.rows(tx, dataset.id, head=head, after=after, limit=limit + 1)
    if as_json:
        say_json([{"row_id": r.row_id, "row": exact_json.Raw(r.body)} for r in page[:limit]])
        return
    say_table(("row", "content"), [(r.row_id, r.body) for r in page[:limit]], "There are no rows.")
    if len(page) > limit:
        say(f"There are more: add --after {page[limit - 1].row_id}.")


@app.command()
def add(
    name: Name,
    request_id: Annotated[str | None, Option(help="Make a test case of this trace.")] = None,
    span_id: Annotated[str | None, Option(help="Or of this one of its spans.")] = None,
    expected: Annotated[
        str | None, Option(help="The right answer. Default: the model's own.")
    ] = None,
    row: Annotated[str | None, Option(metavar="JSON", help="Or append this row.")] = None,
    application: filters.Application = None,
    database: DatabaseOption = None,
) -> None:
    """Append a trace, a span or a row of your own."""
    with writing(database) as tx:
        if request_id and row is None:
            target_id = browsing.find(tx, request_id, application)
            target_id = traces.target_for_span(tx, target_id, span_id) if span_id else target_id
            answer = ABSENT if expected is None else expected
            row_id = dataset_sources.add_target(tx, name, target_id, answer)
        elif row is not None and not (request_id or span_id or expected):
            dataset, value = datasets.find(tx, name, LOCAL), _parsed(row)
            datasets.check_rows(tx, dataset, [value])
            (row_id,) = datasets.append(tx, dataset.id, [value])
        else:
            raise Invalid("Give either --request-id or --row.")
    say(f"Added row {row_id}.")


@app.command()
def supersede(
    name: Name,
    row_id: RowId,
    row: Annotated[str, Option(metavar="JSON", help="The row to take its place.")],
    database: DatabaseOption = None,
) -> None:
    """Replace a row. Earlier snapshots keep the old one."""
    with writing(database) as tx:
        new_id = dataset_sources.replace_row(
            tx, datasets.find(tx, name, LOCAL).id, row_id, _parsed(row)
        )
    say(f"Row {new_id} replaces row {row_id}.")


@app.command()
def remove(
    name: Name,
    row_id: RowId,
    reason: Annotated[str, Option(help="Kept with the removal.")] = "Removed by hand",
    database: DatabaseOption = None,
) -> None:
    """Remove a row. Earlier snapshots keep it."""
    with writing(database) as tx:
        datasets.tombstone(tx, datasets.find(tx, name, LOCAL).id, row_id, reason)
    say(f"Removed row {row_id}.")


@app.command()
def snapshot(
    dataset: Name,
    name: Annotated[str | None, Option(help="What to call the snapshot.")] = None,
    note: Annotated[str | None, Option(help="Why it was taken.")] = None,
    database: DatabaseOption = None,
) -> None:
    """Fix the rows as they are now, under a name."""
    with writing(database) as tx:
        taken = datasets.take_snapshot(tx, datasets.find(tx, dataset, LOCAL).id, name, note)
    say(f"Took the snapshot “{taken.name}”.")


@app.command()
def export(
    name: Name,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .jsonl file.")],
    format: Annotated[
        Literal["eval", "chat", "preference"] | None,
        Option(help="The shape to write. Default: as they are."),
    ] = None,
    snapshot: Snapshot = None,
    database: DatabaseOption = None,
) -> None:
    """Write eval rows, chat fine-tuning rows, or pairs of a correction and the original."""
    with opened(database) as workspace, progress_line() as report:
        result = export_dataset(workspace, name, output, format, snapshot, report)
    say(result.summary)


def _parsed(row: str) -> exact_json.Json:
    try:
        return exact_json.loads(row)
    except Invalid as error:
        raise Invalid(f"--row cannot be read. {error}") from None
