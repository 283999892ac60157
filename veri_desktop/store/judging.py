"""What a judge has left to score, and keeping what it says."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, exists, select

from veri_desktop.domain.calibration import check_comparable
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.domain.progress import Report
from veri_desktop.domain.queues import SCOPES_FOR
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.store import browsing, score_configs, search
from veri_desktop.store import scores as score_store
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.items import IN_QUEUE
from veri_desktop.store.score_filters import current
from veri_desktop.store.tables import contents, items, scores, targets
from veri_desktop.store.targets import published

_FAILED = scores.delete().where(
    scores.c.target_id == bindparam("target"),
    scores.c.version_id == bindparam("version"),
    scores.c.author == bindparam("judge"),
    scores.c.source == "judge",
    scores.c.review_id.is_(None),
    scores.c.error.is_not(None),
)


class Choice(NamedTuple):
    """A queue's items, a filter's matches, or else the items that people have labelled."""

    queue_id: str | None = None
    wanted: TraceFilter | None = None
    retry_errors: bool = False
    limit: int | None = None


class Work(NamedTuple):
    target_ids: list[str]
    done: int  # Chosen, but this judge has scored them already.


def work_for(
    database: Database, config: ScoreConfig, judge: str, choice: Choice, report: Report
) -> Work:
    check_comparable(config)
    if choice.wanted and choice.wanted.search:
        search.update_index(database, report)
    kinds = [kind for kind, scopes in SCOPES_FOR.items() if config.spec.scope in scopes]
    query = select(targets.c.id).where(
        targets.c.kind.in_(kinds), exists().where(contents.c.target_id == targets.c.id)
    )
    judged = select(scores.c.target_id).where(*current([config], "judge"), scores.c.author == judge)
    with database.read() as tx:
        if choice.wanted:
            chosen = [
                row.id for row in browsing.matches(database, tx, choice.wanted, query, None, report)
            ]
        elif choice.queue_id:
            query = query.join_from(items, targets).where(IN_QUEUE).order_by(items.c.position)
            chosen = list(tx.run(query, queue=choice.queue_id).scalars())
        else:
            labelled = select(scores.c.target_id).where(
                *current(score_configs.on_scale(tx, config), "human"), published(scores)
            )
            chosen = list(
                tx.run(query.where(targets.c.id.in_(labelled)).order_by(targets.c.id)).scalars()
            )
        done = set(
            tx.run(
                judged.where(scores.c.error.is_(None)) if choice.retry_errors else judged
            ).scalars()
        )
    left = [target_id for target_id in chosen if target_id not in done]
    return Work(left[: choice.limit], len(chosen) - len(left))


def record(tx: Transaction, verdicts: Sequence[tuple[str, NewScore]]) -> None:
    """Takes target ids with their scores. An error can be replaced, and a verdict cannot."""
    for target_id, score in verdicts:
        tx.run(_FAILED, target=target_id, version=score.config.version_id, judge=score.author)
        tx.insert_new(scores, score_store.to_row(tx, target_id, score))
