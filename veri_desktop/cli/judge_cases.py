"""The `judge` commands that go through the items on which opinions differ."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from veri_desktop.cli.agreement import JudgeName
from veri_desktop.cli.common import (
    ConfigArgument,
    DatabaseOption,
    JsonOption,
    opened,
    progress_line,
)
from veri_desktop.cli.output import say, say_json, say_table, warn
from veri_desktop.domain.calibration import (
    Cause,
    Judge,
    meant_by,
    spoken,
)
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.wording import counted
from veri_desktop.store import browsing, reviewers
from veri_desktop.store.database import Database

if TYPE_CHECKING:
    from veri_desktop.domain.agreement import Ratings
    from veri_desktop.store.cases import Readable

Item = Annotated[str, Argument(metavar="ID", help="A trace's id, or any target's id here.")]
Limit = Annotated[int, Option(min=1, max=5000, help="How many to list.")]
ToQueue = Annotated[str | None, Option(help="Add them all to this queue, which may be new.")]
ToDataset = Annotated[str | None, Option(help="Add them all to this dataset, which may be new.")]


def disagreements(
    config: ConfigArgument,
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


def mark(
    config: ConfigArgument,
    item: Item,
    cause: Annotated[
        Literal["judge-wrong", "reviewer-wrong", "rubric-unclear", "none"],
        Argument(metavar="CAUSE", help="judge-wrong, reviewer-wrong, rubric-unclear, or none."),
    ],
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


def disputes(
    config: ConfigArgument,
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


def settle(
    config: ConfigArgument,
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
    ratings: Ratings,
    judge: Judge | None,
    found: Readable,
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
    ratings: Ratings,
    judges: list[Judge],
    found: Readable,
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
