"""Comments, which stay with a target across queues."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, Invalid
from veri_desktop.domain.reviews import Comment, Reviewer
from veri_desktop.store import outbox
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import comments, reviewers

EVERY = (
    select(comments, reviewers.c.name)
    .join_from(comments, reviewers)
    .order_by(comments.c.created_at, comments.c.id)
)
_ON_TARGETS = Prepared(EVERY.where(comments.c.target_id.in_(bindparam("ids", expanding=True))))


def add(
    tx: Transaction, target_id: str, author_id: str, body: str, comment_id: str | None = None
) -> str:
    """Adding the same `comment_id` again changes nothing."""
    if not body.strip():
        raise Invalid("A comment cannot be empty.")
    comment_id = comment_id or new_id()
    row = {"id": comment_id, "target_id": target_id, "author_id": author_id, "body": body}
    if tx.insert_new(comments, row | {"created_at": tx.now}):
        outbox.add_comment(tx, target_id, comment_id, body)
    else:
        origin = select(comments.c.target_id, comments.c.author_id)
        if tx.first(origin.where(comments.c.id == comment_id)) != (target_id, author_id):
            raise Conflict("That comment id belongs to another item or person.", "id_taken")
    return comment_id


def on_target(tx: Transaction, target_id: str) -> list[Comment]:
    return on_targets(tx, [target_id]).get(target_id, [])


def on_targets(tx: Transaction, target_ids: Sequence[str]) -> dict[str, list[Comment]]:
    return by_target(tx.all(_ON_TARGETS, ids=target_ids))


def by_target(rows: Sequence[AnyRow]) -> dict[str, list[Comment]]:
    """Reads rows of `EVERY`."""
    found: dict[str, list[Comment]] = {}
    for row in rows:
        author = Reviewer(row.author_id, row.name)
        comment = Comment(row.id, row.target_id, author, row.body, row.created_at)
        found.setdefault(row.target_id, []).append(comment)
    return found
