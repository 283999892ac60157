"""`queues add`."""

from typing import Annotated, Any

from typer import Argument, Option

from veri_desktop.cli import filters
from veri_desktop.cli.common import DatabaseOption, JsonOption, opened, progress_line
from veri_desktop.cli.output import say, say_json
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.selection import TargetRef
from veri_desktop.domain.wording import counted
from veri_desktop.store import queues
from veri_desktop.store.database import Database


def add(
    reference: Annotated[str, Argument(metavar="QUEUE")],
    request_id: Annotated[list[str] | None, Option(help="A trace's id. Repeatable.")] = None,
    span: Annotated[list[str] | None, Option(metavar="REQUEST_ID:SPAN_ID")] = None,
    thread: Annotated[list[str] | None, Option(metavar="[DEPLOYMENT:]THREAD")] = None,
    experiment_item: Annotated[list[str] | None, Option(metavar="EXPERIMENT:ITEM")] = None,
    target_id: Annotated[list[str] | None, Option(help="A target's own id here.")] = None,
    everything: Annotated[bool, Option("--all", help="Every target, with no filter.")] = False,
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
    limit: Annotated[int | None, Option(min=1, help="Only the latest matches.")] = None,
    sample: Annotated[int | None, Option(min=1, help="A random sample of this size.")] = None,
    seed: Annotated[int, Option(help="The same seed draws the same sample.")] = 0,
    stratify_by: Annotated[
        str | None, Option(help="status, name, application, day, score:CONFIG or a metadata field.")
    ] = None,
    equal: Annotated[bool, Option("--equal", help="As many from each stratum.")] = False,
    count: Annotated[bool, Option("--count", "--dry-run", help="Only count.")] = False,
    as_json: JsonOption = False,
    database: DatabaseOption = None,
) -> None:
    """Add named targets, every match of a filter, or a sample of the matches."""
    options = dict(locals())
    # A span's score is a reason to review it, but a trace's filter should not bring its spans.
    wanted = filters.trace_filter(options | {"kinds": ("trace", "span") if config else ("trace",)})
    if (stratify_by and not sample) or (equal and not stratify_by):
        raise Invalid("--equal needs --stratify-by, and --stratify-by needs --sample.")
    if sample and limit:
        raise Invalid("Give --sample or --limit, not both.")
    named = any((request_id, span, thread, experiment_item, target_id))
    narrowed = wanted.changed(application=None) != TraceFilter() or sample or limit or everything
    if named and (narrowed or count):
        raise Invalid("Name targets, or choose and count them with a filter, but not both.")
    if not (named or narrowed or count or application is not None):
        raise Invalid("Say what to add: --request-id, a filter, --sample N, or --all.")
    drawn = Sample(size=sample, seed=seed, stratify_by=stratify_by, equal=equal) if sample else None
    with opened(database) as workspace:
        with workspace.read() as tx:
            queue = queues.find(tx, reference)
        if experiment and not queue.takes("experiment_item"):
            raise Invalid(f"“{queue.name}” is not a queue for experiment items.")
        if named:
            outcome = _add_named(workspace, queue, options)
        else:
            outcome = _add_matches(workspace, queue, wanted, drawn, limit, only_count=count)
    if as_json:
        say_json(outcome)
        return
    new = counted(outcome["chosen"] - outcome["already_present"], "item")
    say(
        f"{'Would add' if count else 'Added'} {new} to “{queue.name}”: {outcome['matching']:,} "
        f"matched, {outcome['chosen']:,} chosen, {outcome['already_present']:,} already there."
    )


def _add_matches(
    workspace: Database,
    queue: Queue,
    wanted: TraceFilter,
    sample: Sample | None,
    limit: int | None,
    *,
    only_count: bool,
) -> dict[str, int]:
    from veri_desktop.store import filling, search

    with progress_line() as report:
        if wanted.search:
            search.update_index(workspace, report)
        plan = filling.plan(workspace, queue.id, wanted, sample, limit, report)
        added = 0 if only_count else filling.fill(workspace, queue.id, plan, report)
    chosen = len(plan.target_ids)
    present = plan.already_present if only_count else chosen - added
    return {"matching": plan.matching, "chosen": chosen, "already_present": present, "added": added}


def _add_named(workspace: Database, queue: Queue, options: dict[str, Any]) -> dict[str, int]:
    from veri_desktop.store import filling

    application = options["application"]
    fields = [{"request_id": name} for name in options["request_id"] or ()]
    fields += [{"target_id": name} for name in options["target_id"] or ()]
    for entry in options["thread"] or ():
        owner, colon, name = entry.partition(":")
        split = colon and application is None
        fields.append(
            {"deployment_id": owner, "thread_id": name} if split else {"thread_id": entry}
        )
    for entry in options["experiment_item"] or ():
        owner, _, name = entry.partition(":")
        fields.append({"experiment_id": owner, "item_id": name})
    for entry in options["span"] or ():
        owner, _, name = entry.rpartition(":")
        fields.append({"request_id": owner, "span_id": name})
    named = [TargetRef.checked(**{"deployment_id": application} | given) for given in fields]
    with workspace.write() as tx:
        added = filling.add_named(tx, queue, named)
    chosen = len(set(named))
    return {"matching": chosen, "chosen": chosen, "already_present": chosen - added, "added": added}
