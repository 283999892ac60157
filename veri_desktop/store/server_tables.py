"""The tables that only the team server needs. A change here needs a migration."""

from sqlalchemy import Column, Index, Integer, Table, Text

from veri_desktop.store.tables import (
    Moment,
    UserText,
    link,
    metadata,
    own_id,
    partial_index,
    required,
)

users = Table(
    "users",
    metadata,
    link("id", "reviewers", primary_key=True),
    required("name", UserText),
    Column("name_key", UserText, nullable=False, unique=True),
    required("role", Text),
    Column("key_hash", Text, unique=True),  # Null once revoked.
    required("created_at", Moment),
    Column("revoked_at", Moment),
)

# A queue with no row here is open to every reviewer.
assignments = Table(
    "assignments",
    metadata,
    link("queue_id", "queues", "CASCADE", primary_key=True),
    link("user_id", "users", primary_key=True),
)

webhooks = Table(
    "webhooks",
    metadata,
    own_id(),
    required("url", UserText),
    required("secret", Text),
    required("events", Text),  # Separated by spaces.
    required("created_at", Moment),
)

deliveries = Table(
    "deliveries",
    metadata,
    own_id(),
    link("webhook_id", "webhooks", "CASCADE"),
    required("event", Text),
    required("review_id", UserText),
    Column("body", Text),  # JSON, until it is delivered.
    Column("due_at", Moment),  # Null once delivered or given up.
    required("failures", Integer),
    required("created_at", Moment),
    Index(None, "webhook_id", "id"),
    partial_index("ix_deliveries_due", "webhook_id", "due_at", where="due_at IS NOT NULL"),
)

delivery_attempts = Table(
    "delivery_attempts",
    metadata,
    own_id(),
    link("delivery_id", "deliveries", "CASCADE"),
    required("at", Moment),
    Column("status_code", Integer),
    Column("error", UserText),
    Index(None, "delivery_id"),
)
