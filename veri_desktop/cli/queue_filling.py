"""`queues add`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from veri_desktop.cli import filters
from veri_desktop.cli.common import (
    DatabaseOption,
    JsonOption,
    QueueArgument,
    opened,
    progress_line,
    with_shared_options,
)
from veri_desktop.cli.output import say, say_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.selection import TargetRef
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues
from veri_desktop.store.database import Database


def _repeated(metavar: str, what: str) -> Any:
    return Option(metavar=metavar, help=f"Add {what}. Repeatable.")


@dataclass(frozen=True)
class Named:
    request_id: Annotated[list[str] | None, _repeated("ID", "this trace")] = None
    span: Annotated[list[str] | None, _repeated("REQUEST_ID:SPAN_ID", "this span")] = None
    thread: Annotated[list[str] | None, _repeated("[APPLICATION:]THREAD", "this thread")] = None
    experiment_item: Annotated[list[str] | None, _repeated("EXPERIMENT:ITEM", "this item")] = None
    target_id: Annotated[list[str] | None, _repeated("ID", "a target by its own id here")] = None


@with_shared_options
def add(
    reference: QueueArgument,
    named: Named,
    chosen: filters.Traces,
    everything: Annotated[bool, Option("--all", help="Every target, with no filter.")] = False,
    limit: Annotated[
        int | None, Option(min=1, help="Only this many, the most recently imported.")
    ] = None,
    sample: Annotated[int | None, Option(min=1, help="A random sample of this size.")] = None,
    seed: Annotated[int, Option(help="The same seed draws the same sample.")] = 0,
    stratify_by: Annotated[
        str | None,
        Option(
            metavar="FIELD",
            help="Sample each status, name, application, day, score:CONFIG or metadata value.",
        ),
    ] = None,
    equal: Annotated[bool, Option("--equal", help="As many from each stratum.")] = False,
    count: Annotated[
        bool, Option("--count", "--dry-run", help="Only count, and add nothing.")
    ] = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Add named targets, every match of a filter, or a sample of the matches."""
    # A span's score is a reason to review it, but a trace's filter should not bring its spans.
    wanted = chosen.trace_filter("trace", "span") if chosen.config else chosen.trace_filter("trace")
    if (stratify_by and not sample) or (equal and not stratify_by):
        raise Invalid("--equal needs --stratify-by, and --stratify-by needs --sample.")
    if sample and limit:
        raise Invalid("Give --sample or --limit, not both.")
    by_name = any(vars(named).values())
    narrowed = wanted.changed(application=None) != TraceFilter() or sample or limit or everything
    if by_name and (narrowed or count):
        raise Invalid("Name targets, or choose and count them with a filter, but not both.")
    if not (by_name or narrowed or count or chosen.application is not None):
        raise Invalid("Say what to add: --request-id, a filter, --sample N, or --all.")
    drawn = Sample(size=sample, seed=seed, stratify_by=stratify_by, equal=equal) if sample else None
    with opened(database) as workspace:
        with workspace.read() as tx:
            queue = queues.find(tx, reference)
        if chosen.experiment and not queue.takes("experiment_item"):
            raise Invalid(f"“{queue.name}” is not a queue for experiment items.")
        if by_name:
            outcome = _add_named(workspace, queue, named, chosen.application)
        else:
            outcome = _add_matches(workspace, queue, wanted, drawn, limit, only_count=count)
    if as_json:
        say_json(outcome)
        return
    new = counted(outcome["chosen"] - outcome["already_present"], "item")
    matched = "" if outcome["matching"] is None else f"{outcome['matching']:,} matched, "
    say(
        f"{'Would add' if count else 'Added'} {new} to “{queue.name}”: {matched}"
        f"{outcome['chosen']:,} chosen, {outcome['already_present']:,} already there."
    )


def _add_matches(
    workspace: Database,
    queue: Queue,
    wanted: TraceFilter,
    sample: Sample | None,
    limit: int | None,
    *,
    only_count: bool,
) -> dict[str, Any]:
    from veri_desktop.store import filling, search

    with progress_line() as report:
        if wanted.search:
            search.update_index(workspace, report)
        plan = filling.plan(
            workspace, queue.id, wanted, sample, limit, report, count_all=only_count
        )
        added = 0 if only_count else filling.fill(workspace, queue.id, plan, report)
    chosen = len(plan.target_ids)
    present = plan.already_present if only_count else chosen - added
    return {"matching": plan.matching, "chosen": chosen, "already_present": present, "added": added}


def _add_named(
    workspace: Database, queue: Queue, named: Named, application: str | None
) -> dict[str, Any]:
    from veri_desktop.store import filling

    fields = [{"request_id": name} for name in named.request_id or ()]
    fields += [{"target_id": name} for name in named.target_id or ()]
    for entry in named.thread or ():
        owner, colon, name = entry.partition(":")
        split = colon and application is None
        fields.append(
            {"deployment_id": owner, "thread_id": name} if split else {"thread_id": entry}
        )
    for entry in named.experiment_item or ():
        owner, _, name = entry.partition(":")
        fields.append({"experiment_id": owner, "item_id": name})
    for entry in named.span or ():
        owner, _, name = entry.rpartition(":")
        fields.append({"request_id": owner, "span_id": name})
    wanted = [TargetRef.checked(**{"deployment_id": application} | given) for given in fields]
    with workspace.write() as tx:
        added = filling.add_named(tx, queue, wanted)
    chosen = len(set(wanted))
    return {"matching": chosen, "chosen": chosen, "already_present": chosen - added, "added": added}
