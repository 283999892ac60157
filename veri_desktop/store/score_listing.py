"""The scores that fit a filter, newest first, without a walk or a sort of them all."""

import heapq
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from typing import Any

from sqlalchemy import Select

from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.selection import ScoreFilter
from veri_desktop.store import narrowing, score_filters
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.tables import LOCAL, scores, targets


def newest(
    tx: Transaction,
    columns: Select[*tuple[Any, ...]],
    wanted: ScoreFilter,
    versions: Sequence[ScoreConfig] | None,
    connection_id: str = LOCAL,
    source: Source | None = None,
) -> Generator[AnyRow]:
    """Rows of `columns`, which must include `scores.c.id`, fetched as they are asked for.

    `versions` are from `score_filters.versions`. A limit on `columns` applies to each of them.
    """
    query = columns.join(targets, targets.c.id == scores.c.target_id).order_by(scores.c.id.desc())
    if source:
        query = query.where(scores.c.source == source)
    few = narrowing.few_scores(tx, wanted, versions, source)
    # The index has one version's scores in order, and several versions' would all be sorted.
    groups = [[version] for version in versions] if versions and not few else [versions]
    with ExitStack() as stack:
        runs = []
        for group in groups:
            where = score_filters.conditions(wanted, group, connection_id, per_target=bool(few))
            part = query.where(*where, *few).execution_options(stream_results=True)
            runs.append(stack.enter_context(tx.run(part)))
        yield from heapq.merge(*runs, key=lambda row: row.id, reverse=True)
