"""Filling a queue on this computer, as a job. It imports no Qt, so its process starts quickly."""

from typing import NamedTuple

from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.progress import Report
from veri_desktop.store import filling
from veri_desktop.store.database import Database


class Tally(NamedTuple):
    matching: int
    added: int  # Or would be.
    already_present: int


def fill_queue(
    database: Database,
    queue_id: str,
    wanted: TraceFilter,
    sample: Sample | None,
    only_count: bool,
    report: Report,
) -> Tally:
    """Only counts go back, as a million ids would hold up the window."""
    plan = filling.plan(database, queue_id, wanted, sample, report=report)
    added = len(plan.target_ids) - plan.already_present
    if not only_count:
        added = filling.fill(database, queue_id, plan, report)
    return Tally(plan.matching or 0, added, plan.already_present)
