"""Comments, which stay with a target across queues."""

from sqlalchemy import bindparam, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.reviews import Comment, Reviewer
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import comments, reviewers

_ON_TARGET = (
    select(comments, reviewers.c.name)
    .join_from(comments, reviewers)
    .where(comments.c.target_id == bindparam("target"))
    .order_by(comments.c.created_at, comments.c.id)
)


def add(
    tx: Transaction, target_id: str, author_id: str, body: str, comment_id: str | None = None
) -> str:
    """Adding the same `comment_id` again changes nothing."""
    if not body.strip():
        raise Invalid("A comment cannot be empty.")
    comment_id = comment_id or new_id()
    row = {"id": comment_id, "target_id": target_id, "author_id": author_id, "body": body}
    tx.insert_new(comments, row | {"created_at": tx.now})
    return comment_id


def on_target(tx: Transaction, target_id: str) -> list[Comment]:
    return [
        Comment(row.id, target_id, Reviewer(row.author_id, row.name), row.body, row.created_at)
        for row in tx.all(_ON_TARGET, target=target_id)
    ]
