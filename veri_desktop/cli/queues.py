"""`queues`: making, listing and removing queues."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from veri_desktop.cli import queue_defining, queue_filling
from veri_desktop.cli.common import (
    MAX_INTEGER,
    ArchivedOption,
    DatabaseOption,
    JsonOption,
    LimitOption,
    QueueArgument,
    RestoreOption,
    YesOption,
    given_in,
    group,
    opened,
    reading,
    text_of,
    with_shared_options,
    writing,
)
from veri_desktop.cli.output import say, say_json, say_table
from veri_desktop.cli.queue_defining import Dataset, Instructions, ReviewsPerItem
from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import Counts, ItemStatus, Queue, QueueSettings
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wording import counted
from veri_desktop.store import connections, items, queues, score_configs

app = group("queues", "Make, fill and list review queues.")

Configs = Annotated[
    list[str] | None,
    Option(
        "--score-config",
        "--evaluator",
        metavar="CONFIG",
        help="NAME or NAME@VERSION. Repeat for each.",
    ),
]


@dataclass(frozen=True)
class Settings:
    description: Annotated[str | None, Option(help="What the queue is for.")] = None
    instructions: Instructions = None
    instructions_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the instructions from a file.")
    ] = None
    reservation_minutes: Annotated[
        int | None, Option(help="How long an item is held, from 1 to 1440. At first 15.")
    ] = None
    reviews_per_item: ReviewsPerItem = None
    blind: Annotated[
        bool | None, Option("--blind/--not-blind", help="Hide others' verdicts. At first on.")
    ] = None
    dataset: Dataset = None

    def given(self) -> dict[str, Any]:
        given = given_in(self)
        if path := given.pop("instructions_file", None):
            if "instructions" in given:
                raise Invalid("Give --instructions or --instructions-file, not both.")
            given["instructions"] = text_of(path)
        return given


@app.command()
@with_shared_options
def create(
    name: Annotated[str, Argument(metavar="NAME", help="What to call it.")],
    options: Settings,
    configs: Configs = None,
    target_type: Annotated[TargetKind, Option(help="What its items are.")] = "trace",
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Create a queue."""
    settings = QueueSettings.checked(name=name, target_type=target_type, **options.given())
    with writing(database) as tx:
        queue = queues.create(tx, settings, [score_configs.find(tx, pin) for pin in configs or ()])
    if as_json:
        say_json(_described(queue, Counts(0, 0, 0, 0)))
    else:
        say(f"Created the queue “{queue.name}”, with {_pins(queue)}.")


@app.command()
@with_shared_options
def edit(
    reference: QueueArgument,
    options: Settings,
    name: Annotated[str | None, Option(help="A new name.")] = None,
    configs: Configs = None,
    database: DatabaseOption = None,
) -> None:
    """Change a queue. Score configs, if given, replace those it has."""
    changes = options.given() | ({} if name is None else {"name": name})
    with writing(database) as tx:
        queue = queues.find(tx, reference)
        pins = [score_configs.find(tx, pin, queue.connection_id) for pin in configs or ()]
        queue = queues.update(tx, queue.id, queue.settings.changed(**changes), pins or None)
    say(f"Saved the queue “{queue.name}”, with {_pins(queue)}.")


app.command()(queue_filling.add)
app.command()(queue_defining.define)


@app.command("list")
def list_queues(
    include_archived: ArchivedOption = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List queues with their counts."""
    with reading(database) as tx:
        found = queues.summaries(tx, include_archived=include_archived)
        servers = {server.id: server.name for server in connections.listing(tx)}
    if as_json:
        owners = ({"connection": servers.get(s.queue.connection_id, "local")} for s in found)
        say_json([_described(s.queue, s.counts) | next(owners) for s in found])
    else:
        _table([(summary.queue, summary.counts) for summary in found], servers)


@app.command()
def show(
    reference: QueueArgument, as_json: JsonOption = False, database: DatabaseOption = None
) -> None:
    """Show a queue's settings and counts, and how its items were chosen."""
    from veri_desktop.store import filling

    with reading(database) as tx:
        queue = queues.find(tx, reference)
        counts, additions = queues.shown_counts(tx, queue), filling.additions_of(tx, queue.id)
    if as_json:
        say_json(_described(queue, counts) | {"additions": [a._asdict() for a in additions]})
        return
    _table([(queue, counts)], {})
    for setting, value in queue.settings.model_dump(exclude={"name"}).items():
        if value not in (None, ""):
            say(f"{setting.replace('_', ' ').capitalize()}: {value}")
    for first, size, how, _ in additions:
        say(f"Items {first} to {first + size - 1} were chosen by {exact_json.dumps(how)}")


@app.command("items")
def list_items(
    reference: QueueArgument,
    status: Annotated[ItemStatus | None, Option(help="Only items with this status.")] = None,
    after: Annotated[int, Option(min=0, max=MAX_INTEGER, help="Start past this position.")] = 0,
    limit: LimitOption = 50,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """List a queue's items, in order."""
    with reading(database) as tx:
        queue = queues.find(tx, reference)
        page = items.page(tx, queue.id, status=status, after=after, limit=limit + 1)
    if as_json:
        say_json(page[:limit])
        return
    rows = [(item.position, item.external_id, item.status, item.preview) for item in page[:limit]]
    say_table(("position", "id", "status", "preview"), rows, "There are no such items.")
    if len(page) > limit:
        say(f"There are more: add --after {page[limit - 1].position}.")


@app.command()
def archive(
    reference: QueueArgument,
    restore: RestoreOption = False,
    database: DatabaseOption = None,
) -> None:
    """Stop a queue taking new items or reservations."""
    with writing(database) as tx:
        queue = queues.find(tx, reference)
        queues.set_archived(tx, queue.id, not restore)
    say(f"{'Restored' if restore else 'Archived'} “{queue.name}”.")


@app.command()
def delete(
    reference: QueueArgument,
    yes: YesOption = False,
    database: DatabaseOption = None,
) -> None:
    """Delete a queue with its items and drafts. Its traces and scores stay."""
    from veri_desktop.store import bulk

    with opened(database) as workspace:
        with workspace.read() as tx:
            queue = queues.find(tx, reference)
            size, drafts = queues.counts(tx, queue.id).total, queues.draft_count(tx, queue.id)
        what = f"“{queue.name}” with its {counted(size, 'item')} and {counted(drafts, 'draft')}"
        if not yes:
            typer.confirm(f"Delete {what}? Its traces and scores stay.", abort=True)
        with workspace.write() as tx:
            queues.delete(tx, queue.id)
        bulk.sweep(workspace)
    say(f"Deleted {what}.")


def _pins(queue: Queue) -> str:
    return ", ".join(pin.pin for pin in queue.pins)


def _described(queue: Queue, counts: Counts) -> dict[str, Any]:
    return {
        "id": queue.id,
        **queue.settings.model_dump(),
        "score_configs": [{"name": pin.name, "version": pin.version} for pin in queue.pins],
        "counts": counts,
        "created_at": queue.created_at,
        "archived_at": queue.archived_at,
    }


def _table(found: list[tuple[Queue, Counts]], servers: dict[str, str]) -> None:
    def name(queue: Queue) -> str:
        server = servers.get(queue.connection_id)
        return f"{server}/{queue.name}" if server else queue.name

    header = ("name", "pending", "reserved", "completed", "skipped", "score configs", "archived")
    rows = [
        (name(q), c.pending, c.reserved, c.completed, c.skipped, _pins(q), q.archived_at)
        for q, c in found
    ]
    say_table(header, rows, "There are no queues yet.")
