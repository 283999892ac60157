"""The team server's users, their keys, and the queues that are open to each."""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import bindparam, exists, select

from veri_desktop.domain.errors import Conflict, Invalid, NotFound
from veri_desktop.domain.users import Role, User
from veri_desktop.domain.wording import shortened
from veri_desktop.store import items, reviewers
from veri_desktop.store.database import Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.server_tables import assignments, users
from veri_desktop.store.tables import LOCAL, config_versions, holds, pins, queues

_USERS = select(users.c.id, users.c.name, users.c.role, users.c.created_at, users.c.revoked_at)
_BY_KEY = Prepared(_USERS.where(users.c.key_hash == bindparam("hash")))
_ASSIGNED = exists().where(assignments.c.queue_id == queues.c.id)
_OPEN_QUEUES = select(queues.c.id).where(
    queues.c.connection_id == LOCAL,
    queues.c.deleted_at.is_(None),
    ~_ASSIGNED | _ASSIGNED.where(assignments.c.user_id == bindparam("user")),
)
_OPEN_QUEUE = Prepared(_OPEN_QUEUES.where(queues.c.id == bindparam("queue")))


def _hash(key: str) -> str:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()


def add(tx: Transaction, name: str, role: Role = "reviewer") -> tuple[User, str]:
    """Returns the key too, which is stored nowhere. A revoked user comes back as themselves."""
    name_key = name.strip().casefold()
    earlier = tx.first(_USERS.where(users.c.name_key == name_key))
    if earlier and not earlier.revoked_at:
        raise Conflict(
            f"There is already a user called “{earlier.name}”. To replace their key, revoke it "
            "and add them again.",
            "name_taken",
        )
    user_id = earlier.id if earlier else _reviewer_without_key(tx, name)
    key = f"vk_{secrets.token_hex(32)}"
    row = {"name": name.strip(), "name_key": name_key, "role": role, "key_hash": _hash(key)}
    tx.upsert(users, id=user_id, created_at=tx.now, revoked_at=None, **row)
    return find(tx, user_id), key


def _reviewer_without_key(tx: Transaction, name: str) -> str:
    """Someone who has reviewed here under this name stays one person."""
    reviewer = reviewers.named(tx, name)
    renamed_user = tx.first(_USERS.where(users.c.id == reviewer.id))
    return reviewers.create(tx, name).id if renamed_user else reviewer.id


def find(tx: Transaction, reference: str) -> User:
    named = (users.c.id == reference) | (users.c.name_key == reference.strip().casefold())
    row = tx.first(_USERS.where(named))
    if row is None:
        raise NotFound(f"There is no user called “{shortened(reference, 120)}”.")
    return User(*row)


def with_key(tx: Transaction, key: str) -> User | None:
    row = tx.first(_BY_KEY, hash=_hash(key))
    return User(*row) if row else None


def listing(tx: Transaction) -> list[User]:
    return [User(*row) for row in tx.all(_USERS.order_by(users.c.name_key))]


def revoke(tx: Transaction, reference: str) -> User:
    """Their reviews stay, and the items they held go back."""
    user = find(tx, reference)
    change = users.update().values(key_hash=None, revoked_at=user.revoked_at or tx.now)
    tx.run(change.where(users.c.id == user.id))
    tx.run(holds.delete().where(holds.c.reviewer_id == user.id))
    return find(tx, user.id)


def assign(tx: Transaction, queue_id: str, references: Sequence[str]) -> None:
    """Opens the queue to these users alone, or with none to everyone."""
    chosen = {user.id: user for user in (find(tx, reference) for reference in references)}
    if app := next((user for user in chosen.values() if user.role == "app"), None):
        raise Invalid(f"“{app.name}” is an app, which cannot review.")
    items.lock(tx, queue_id)
    tx.run(assignments.delete().where(assignments.c.queue_id == queue_id))
    tx.insert(assignments, *({"queue_id": queue_id, "user_id": user_id} for user_id in chosen))
    if chosen:
        shut_out = select(users.c.id).where(users.c.role == "reviewer", users.c.id.not_in(chosen))
        tx.run(
            holds.delete().where(holds.c.queue_id == queue_id, holds.c.reviewer_id.in_(shut_out))
        )


def assigned(tx: Transaction, queue_id: str) -> list[User]:
    query = _USERS.join_from(users, assignments).where(assignments.c.queue_id == queue_id)
    return [User(*row) for row in tx.all(query.order_by(users.c.name_key))]


def may_open(tx: Transaction, user: User, queue_id: str) -> bool:
    return user.role == "admin" or tx.first(_OPEN_QUEUE, user=user.id, queue=queue_id) is not None


def configs_in_reach(tx: Transaction, user_id: str) -> set[str]:
    """The ids of the score configs that a queue open to this reviewer pins, or once pinned."""
    query = select(config_versions.c.config_id).join_from(pins, config_versions)
    return set(tx.run(query.where(pins.c.queue_id.in_(_OPEN_QUEUES)), user=user_id).scalars())
