"""Scores, and who has seen whose."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.reviews import NewScore, Score
from veri_desktop.domain.score_configs import Answer, ConfigSpec
from veri_desktop.domain.wording import plain_number, printable
from veri_desktop.store import score_configs
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import reviewers, scores, verdict_views
from veri_desktop.store.targets import published

CURRENT = (
    select(scores, reviewers.c.name.label("reviewer_name"))
    .outerjoin(reviewers, reviewers.c.id == scores.c.author)
    .where(~scores.c.superseded, published(scores))
)
_SEEN = Prepared(
    select(verdict_views).where(verdict_views.c.target_id.in_(bindparam("ids", expanding=True)))
)


def to_row(tx: Transaction, target_id: str, score: NewScore, **columns: Any) -> dict[str, Any]:
    spec, answer = score.config.spec, score.answer
    value: dict[str, Any] = {"number": None, "label": None, "passed": None}
    if score.error is None:
        score.config.check(answer)
        assert answer is not None
        value["number"], value["passed"] = spec.number_of(answer), spec.passes(answer)
        value["label"] = None if spec.type == "numeric" else str(answer)
    return {
        "id": new_id(),
        "target_id": target_id,
        "version_id": score.config.version_id,
        "source": score.source,
        "author": score.author,
        "reasoning": score.reasoning,
        "error": score.error,
        "verdict_seen": score.verdict_seen,
        "superseded": False,
        "created_at": tx.now,
        **value,
        **columns,
    }


def answer_of(spec: ConfigSpec, number: float | None, label: str | None) -> Answer | None:
    if label and "\\" in label:  # It may have been stored with a character spelled out.
        return next((one.name for one in spec.labels if printable(one.name) == label), label)
    if number is None or spec.type == "categorical":
        return label
    return bool(number) if spec.type == "boolean" else plain_number(number)


def from_rows(tx: Transaction, rows: Sequence[AnyRow]) -> list[Score]:
    """Reads rows of `CURRENT`."""
    configs = score_configs.by_version_id(tx, {row.version_id for row in rows})
    return [
        Score(
            row.id,
            row.target_id,
            configs[row.version_id],
            answer_of(configs[row.version_id].spec, row.number, row.label),
            row.source,
            row.author,
            row.reviewer_name or row.author,
            row.reasoning,
            row.error,
            row.created_at,
            row.verdict_seen,
        )
        for row in rows
    ]


def add(tx: Transaction, target_id: str, score: NewScore) -> str:
    """Stores a score that is not part of a review. Each author gives one per version and target."""
    row = to_row(tx, target_id, score)
    row["verdict_seen"] |= score.source == "human" and verdict_seen(tx, target_id, score.author)
    in_a_review = score.source == "human" and any(
        (other.config.version_id, other.source, other.author)
        == (score.config.version_id, "human", score.author)
        for other in on_target(tx, target_id)
    )
    if in_a_review or not tx.insert_new(scores, row):
        message = f"This target already has a “{score.config.pin}” score from that author."
        raise Conflict(message, "score_exists")
    return str(row["id"])


def get(tx: Transaction, score_id: str) -> Score:
    return from_rows(tx, tx.all(CURRENT.where(scores.c.id == score_id)))[0]


def on_target(tx: Transaction, target_id: str) -> list[Score]:
    return on_targets(tx, [target_id]).get(target_id, [])


def on_targets(tx: Transaction, target_ids: Sequence[str]) -> dict[str, list[Score]]:
    query = CURRENT.where(scores.c.target_id.in_(target_ids)).order_by(scores.c.id)
    return by_target(tx, tx.all(query))


def by_target(tx: Transaction, rows: Sequence[AnyRow]) -> dict[str, list[Score]]:
    """Reads rows of `CURRENT`."""
    found: dict[str, list[Score]] = {}
    for score in from_rows(tx, rows):
        found.setdefault(score.target_id, []).append(score)
    return found


def mark_verdict_seen(tx: Transaction, target_id: str, reviewer_id: str) -> None:
    """From now on, this person's revisions on the target are not blind."""
    tx.insert_new(verdict_views, {"target_id": target_id, "reviewer_id": reviewer_id})


def verdict_seen(tx: Transaction, target_id: str, reviewer_id: str) -> bool:
    return (target_id, reviewer_id) in verdicts_seen(tx, [target_id])


def verdicts_seen(tx: Transaction, target_ids: Sequence[str]) -> set[tuple[str, str]]:
    """Pairs of a target's id and a reviewer's."""
    return {(row.target_id, row.reviewer_id) for row in tx.all(_SEEN, ids=target_ids)}
