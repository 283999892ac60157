"""The people who review."""

import getpass

from sqlalchemy import select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.reviews import Reviewer
from veri_desktop.store import settings
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import reviewers


def get(tx: Transaction, reviewer_id: str) -> Reviewer:
    row = tx.first(select(reviewers).where(reviewers.c.id == reviewer_id))
    if row is None:
        raise NotFound("There is no such reviewer.")
    return Reviewer(row.id, row.name)


def create(tx: Transaction, name: str) -> Reviewer:
    reviewer = Reviewer(new_id(), _checked(name))
    tx.insert(reviewers, {"id": reviewer.id, "name": reviewer.name})
    return reviewer


def named(tx: Transaction, name: str) -> Reviewer:
    """The reviewer of that name, who is added if new."""
    query = select(reviewers).where(reviewers.c.name == name.strip()).order_by(reviewers.c.id)
    row = tx.first(query)
    return Reviewer(row.id, row.name) if row else create(tx, name)


def me(tx: Transaction) -> Reviewer:
    """Whoever uses this workspace's window, at first named after their login."""
    if reviewer_id := settings.load(tx).get("reviewer_id"):
        return get(tx, reviewer_id)
    try:
        login = getpass.getuser()
    except OSError, KeyError:
        login = "reviewer"
    reviewer = create(tx, login)
    settings.save(tx, "reviewer_id", reviewer.id)
    return reviewer


def rename(tx: Transaction, reviewer_id: str, name: str) -> Reviewer:
    tx.run(reviewers.update().where(reviewers.c.id == reviewer_id).values(name=_checked(name)))
    return get(tx, reviewer_id)


def _checked(name: str) -> str:
    if not 0 < len(name.strip()) <= 200:
        raise Invalid("A reviewer needs a name of up to 200 characters.")
    return name.strip()
