"""Turns named targets, or a filter on scores, into target ids."""

from collections.abc import Sequence
from contextlib import closing
from typing import get_args

from sqlalchemy import exists, select

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.selection import DEFAULT_APPLICATION, ScoreFilter, TargetRef
from veri_desktop.domain.targets import Facts, NewTarget, TargetKind, digest_of
from veri_desktop.domain.threads import thread_target
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.store import queues, score_filters, score_listing, traces
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import AnyRow, Transaction, in_lots
from veri_desktop.store.score_filters import applications_called
from veri_desktop.store.tables import LOCAL, contents, scores, targets
from veri_desktop.store.targets import published

_CANDIDATES = select(targets).where(published(targets)).order_by(targets.c.id)


def resolve(
    tx: Transaction, references: Sequence[TargetRef], connection_id: str = LOCAL
) -> list[str | None]:
    """The id of each target, in order, or None where there is no such target.

    It needs a transaction that writes: a span, or a thread of traces, is made a target on demand.
    """
    found: list[str | None] = []
    for chunk in in_lots(references):
        stored = [
            ref.changed(span_id=None) if ref.request_id and ref.span_id else ref for ref in chunk
        ]
        for ref, target_id in zip(chunk, _look_up(tx, stored, connection_id), strict=True):
            if target_id and ref.request_id and ref.span_id:
                span = traces.new_span_target(tx, target_id, ref.span_id)
                added = target_store.add(tx, [span] if span else [], connection_id=connection_id)
                target_id = next(iter(added.ids), None)
            elif ref.thread_id and not ref.target_revision:
                target_id = _thread_of_traces(tx, ref, target_id, connection_id) or target_id
            found.append(target_id)
    return found


def _look_up(tx: Transaction, references: list[TargetRef], connection_id: str) -> list[str | None]:
    candidates: dict[tuple[bool, str], list[AnyRow]] = {}
    for by_own_id, column in ((True, targets.c.id), (False, targets.c.external_id)):
        if wanted := [ref.name for ref in references if bool(ref.target_id) == by_own_id]:
            for row in tx.all(_CANDIDATES.where(column.in_(wanted))):
                if row.connection_id == connection_id:
                    candidates.setdefault((by_own_id, getattr(row, column.name)), []).append(row)
    return [
        _choose(ref, candidates.get((bool(ref.target_id), printable(ref.name)), []))
        for ref in references
    ]


def _thread_of_traces(
    tx: Transaction, ref: TargetRef, stored_id: str | None, connection_id: str
) -> str | None:
    """The thread as its traces stand now, unless the stored one is newer than all of them."""
    query = _CANDIDATES.where(
        targets.c.thread_id == ref.name,
        targets.c.kind == "trace",
        targets.c.connection_id == connection_id,
        targets.c.application.in_(applications_called(ref.application or DEFAULT_APPLICATION)),
    )
    rows = tx.all(query)
    made_at = target_store.get(tx, stored_id).created_at if stored_id else None
    if made_at and all((row.updated_at or row.created_at) <= made_at for row in rows):
        return None
    members = [
        NewTarget(
            row.external_id,
            digest_of(content.source),
            content,
            application=row.application,
            occurred_at=row.occurred_at,
            facts=Facts(*(getattr(row, fact) for fact in Facts._fields))._replace(
                metadata=row.metadata or ""
            ),
        )
        for row in rows
        if (content := target_store.get(tx, row.id).content)
    ]
    if not members:
        return None
    thread = thread_target(ref.name, members)
    return target_store.add(tx, [thread], connection_id=connection_id).ids[0]


def _choose(ref: TargetRef, namesakes: list[AnyRow]) -> str | None:
    rows = [
        row
        for row in namesakes
        if ref.kind in (None, row.kind)
        and ref.target_revision in (None, row.digest)
        and (not ref.application or row.application in applications_called(ref.application))
    ]
    # A thread that has grown is several targets, and its id means the latest.
    revisions_of_a_thread = ref.kind == "thread" and len({row.application for row in rows}) == 1
    if len(rows) > 1 and not revisions_of_a_thread:
        choices = shortened(", ".join(row.id for row in rows), 200)
        raise Invalid(
            f"{len(rows)} different targets have the id “{shortened(ref.name, 120)}”. "
            f"Name the deployment, or one of these target ids: {choices}.",
            "ambiguous_target",
        )
    return str(rows[-1].id) if rows else None


def explicit(tx: Transaction, queue: Queue, references: Sequence[TargetRef]) -> list[str | None]:
    """As `resolve`, but refuses a kind of target that the queue does not take."""
    for ref in references:
        if ref.kind:
            queues.check_takes(queue, ref.kind)
    return resolve(tx, references, queue.connection_id)


def from_scores(
    tx: Transaction, queue: Queue, wanted: ScoreFilter, limit: int | None = None
) -> list[str]:
    """The targets with a matching score that the queue takes, most recently scored first."""
    kinds = [kind for kind in get_args(TargetKind) if queue.takes(kind)]
    columns = (
        select(scores.c.id, scores.c.target_id)
        .where(scores.c.error.is_(None), targets.c.kind.in_(kinds))
        .where(exists().where(contents.c.target_id == targets.c.id))
    )
    versions = score_filters.versions(tx, wanted, queue.connection_id)
    found: dict[str, None] = {}
    with closing(score_listing.newest(tx, columns, wanted, versions, queue.connection_id)) as rows:
        for row in rows:
            if len(found) == limit:
                break
            found[row.target_id] = None
    return list(found)
