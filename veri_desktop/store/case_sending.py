"""Sends a calibration's items to a queue or a dataset. All of it is bulk work."""

import random
from collections.abc import Sequence

from sqlalchemy import select

from veri_desktop.domain import exact_json
from veri_desktop.domain.calibration import Judge
from veri_desktop.domain.datasets import eval_row
from veri_desktop.domain.errors import Cancelled, Invalid, NotFound
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import ABSENT, TargetKind
from veri_desktop.store import bulk, cases, datasets, filling, items, queues, ratings
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.reviews import STANDING
from veri_desktop.store.steering import BY_KIND
from veri_desktop.store.tables import reviews, revisions, targets

_ROWS_PER_COMMIT = 20


def to_queue(
    database: Database,
    name: str,
    config: ScoreConfig,
    target_ids: Sequence[str],
    report: Report = silently,
) -> int:
    """Makes the queue, asking this question, if there is none. Says how many items it gained."""
    with database.read() as tx:
        kinds = items.kinds_of(tx, target_ids)
    with database.write() as tx:
        try:
            queue = queues.find(tx, name)
        except NotFound:
            kind = min(kinds - {"span"}, default="trace")
            queue = queues.create(tx, QueueSettings.checked(name=name, target_type=kind), [config])
        for kind in kinds:
            queues.check_takes(queue, kind)
    how = {"by": "calibration", "by_score": True, "score_config": config.pin}
    return bulk.enqueue(database, queue.id, target_ids, how, report)


def sample_to_queue(
    database: Database, config: ScoreConfig, size: int, report: Report = silently
) -> str:
    """Makes a queue of a fresh random sample of everything, and gives its id."""
    kind: TargetKind = "thread" if config.spec.scope == "thread" else "trace"
    with database.write() as tx:
        if not tx.first(select(targets.c.id).where(BY_KIND, targets.c.kind == kind).limit(1)):
            raise Invalid(f"There are no {kind}s to draw from. Open a file first.")
        name = queues.unused_name(tx, f"{config.name[:80]}-sample")
        queue = queues.create(tx, QueueSettings.checked(name=name, target_type=kind), [config])
    sample = Sample(size=size, seed=random.randrange(2**31))
    try:
        plan = filling.plan(database, queue.id, TraceFilter(kinds=(kind,)), sample, report=report)
        filling.fill(database, queue.id, plan, report)
    except Cancelled:
        with database.write() as tx:
            queues.delete(tx, queue.id)
        raise
    return queue.id


def to_dataset(
    database: Database,
    name: str,
    config: ScoreConfig,
    judge: Judge | None,
    target_ids: Sequence[str],
    report: Report = silently,
) -> int:
    """Says how many rows it gained. Sending an item again adds nothing."""
    with database.read() as tx:
        rated = ratings.load(tx, config)
    with database.write() as tx:
        dataset = datasets.for_eval_rows(tx, name)
    for start in range(0, len(target_ids), _ROWS_PER_COMMIT):
        try:
            report(Progress(start / len(target_ids), "Adding rows"))
        except Cancelled:
            raise Cancelled("Stopped. The rows added so far are kept.") from None
        some = target_ids[start : start + _ROWS_PER_COMMIT]
        with database.write() as tx:
            for case in cases.read(tx, rated, [judge] if judge else [], some):
                target = target_store.get(tx, case.target_id)
                if target.content is None:
                    continue
                parts, expected = target.content.read(blind=True), _correction(tx, target.id)
                # An output is the expected answer only if people passed it.
                if expected is ABSENT and (
                    case.reference is None or not config.spec.passes(case.reference)
                ):
                    expected = None if parts.expected is ABSENT else parts.expected
                metadata = {
                    "request_id": target.external_id,
                    "target_id": target.id,
                    "output": None if parts.output is ABSENT else parts.output,
                    "score_config": config.pin,
                    "people": case.reference,
                    "judge": case.judges[0].answer if judge else None,
                    "cause": case.cause,
                }
                row = eval_row(target.kind, parts, expected, metadata)
                datasets.append_once(tx, dataset.id, row, f"{dataset.id} {config.id} {target.id}")
    with database.read() as tx:
        return datasets.find(tx, dataset.id).head_row - dataset.head_row


def _correction(tx: Transaction, target_id: str) -> Json:
    query = STANDING.where(reviews.c.target_id == target_id, revisions.c.correction.is_not(None))
    row = tx.first(query.order_by(revisions.c.sequence.desc()))
    return exact_json.loads(row.correction) if row else ABSENT
