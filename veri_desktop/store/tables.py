"""The schema, for SQLite and PostgreSQL alike. A change here needs a migration."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)

from veri_desktop.domain.wording import printable

LOCAL = "local"  # The connection that everything made in this workspace belongs to.
# Conditions that always hold: `steering` says why an index has one.
EVERY_TARGET = "kind <> ''"
EVERY_SCORE = "source <> ''"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970 in UTC, which both databases order and compare alike."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else (value - _EPOCH) // _MICROSECOND

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + value * _MICROSECOND


class UserText(TypeDecorator[str]):
    """Text from outside, which may hold characters that a database refuses."""

    impl = Text
    cache_ok = True

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], Any]:
        """Rather than `process_bind_param`, whose two further calls for each value slow imports."""
        return lambda value: None if value is None else printable(value)


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def own_id() -> Column[str]:
    return Column("id", UserText, primary_key=True)


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def link(name: str, table: str, on_delete: str | None = None, **options: Any) -> Column[Any]:
    options.setdefault("nullable", False)
    return Column(name, UserText, ForeignKey(f"{table}.id", ondelete=on_delete), **options)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where))


def sparse_index(table: str, column: str) -> Index:
    """Costs nothing for the rows that have no value."""
    return partial_index(f"ix_{table}_{column}", column, where=f"{column} IS NOT NULL")


def add_postgresql_options() -> None:
    """Call before creating tables. Naming PostgreSQL imports its dialect, which slows the start."""
    for table in metadata.tables.values():
        for index in table.indexes:
            if (where := index.dialect_kwargs.get("sqlite_where")) is not None:
                index.dialect_kwargs["postgresql_where"] = where


def named_in_connection() -> list[Any]:
    """Names are unique within a connection, whatever their letter case."""
    return [
        own_id(),
        link("connection_id", "connections"),
        required("name", UserText),
        required("name_key", UserText),
        required("created_at", Moment),
        UniqueConstraint("name_key", "connection_id"),
    ]


settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    required("value", Text),  # JSON
)

connections = Table(
    "connections", metadata, own_id(), Column("name", UserText, nullable=False, unique=True)
)

reviewers = Table("reviewers", metadata, own_id(), required("name", UserText), Index(None, "name"))

score_configs = Table(
    "score_configs",
    metadata,
    *named_in_connection(),
    required("latest_version", Integer),
    Column("archived_at", Moment),
)

config_versions = Table(
    "config_versions",
    metadata,
    own_id(),
    link("config_id", "score_configs"),
    required("version", Integer),
    required("spec", Text),  # JSON
    required("created_at", Moment),
    UniqueConstraint("config_id", "version"),
)

# A row here is a bulk write in progress. Rows that carry its id are hidden until it is deleted.
batches = Table("batches", metadata, own_id(), Column("queue_id", UserText))

targets = Table(
    "targets",
    metadata,
    own_id(),
    link("connection_id", "connections"),
    required("application", UserText),
    required("kind", Text),
    required("external_id", UserText),
    required("digest", Text),
    Column("parent_id", UserText),
    Column("thread_id", UserText),
    required("preview", UserText),
    Column("occurred_at", Moment),
    required("created_at", Moment),
    Column("batch_id", Text),
    Column("name", UserText),
    Column("status", Text),
    Column("latency_ms", Double),
    Column("cost", Double),
    Column("tokens", BigInteger),
    Column("updated_at", Moment),  # When more spans last arrived.
    Column("metadata", UserText),
    *(
        sparse_index("targets", column)
        for column in ("thread_id", "updated_at", "status", "latency_ms", "cost")
    ),
    partial_index("ix_targets_kind", "kind", "application", where=EVERY_TARGET),
    partial_index("ix_targets_from_servers", "id", where=f"connection_id <> '{LOCAL}'"),
    Index("ix_targets_times", "occurred_at", "created_at", "kind", "application"),
    UniqueConstraint("external_id", "digest", "kind", "application", "connection_id"),
    Index(None, "batch_id"),
)

# Apart from `targets`, so that listing targets never reads their text. Deleting a target
# removes this row alone: its items and scores stay.
contents = Table(
    "contents",
    metadata,
    link("target_id", "targets", "CASCADE", primary_key=True),
    required("layout", Text),  # JSON
    required("source", Text),  # JSON
)

queues = Table(
    "queues",
    metadata,
    *named_in_connection(),
    required("description", UserText),
    required("instructions", UserText),
    required("target_type", Text),
    required("reservation_minutes", Integer),
    required("reviews_per_item", Integer),
    required("blind", Boolean),
    Column("dataset", UserText),
    # Kept up to date, so that counting takes the same time at any size. Items with a
    # position past `size` belong to a bulk write and are hidden.
    required("size", Integer),
    required("completed", Integer),
    required("skipped", Integer),
    Column("archived_at", Moment),
    Column("deleted_at", Moment),
)

pins = Table(
    "pins",
    metadata,
    link("queue_id", "queues", "CASCADE", primary_key=True),
    link("version_id", "config_versions", primary_key=True),
    Column("position", Integer),  # Null once unpinned; answers begun on it are still taken.
)

# How a run of a queue's items was chosen.
additions = Table(
    "additions",
    metadata,
    link("queue_id", "queues", "CASCADE", primary_key=True),
    Column("first_position", Integer, primary_key=True),
    required("count", Integer),
    required("selection", Text),  # JSON
    required("backlog", Integer),  # Open items once these were added.
    required("created_at", Moment),
)

items = Table(
    "items",
    metadata,
    own_id(),
    link("queue_id", "queues"),
    required("position", Integer),
    link("target_id", "targets"),
    required("state", Text),  # open, completed or skipped; an open item with a hold is reserved.
    required("finishers", Integer),  # People who have completed or skipped it.
    UniqueConstraint("queue_id", "position"),
    UniqueConstraint("target_id", "queue_id"),
    Index(None, "queue_id", "state", "position"),
)

holds = Table(
    "holds",
    metadata,
    link("item_id", "items", "CASCADE", primary_key=True),
    link("reviewer_id", "reviewers", primary_key=True),
    required("queue_id", UserText),
    required("expires_at", Moment),
    Column("checkout_id", UserText),  # The batch in which a laptop took it away.
    required("item_open", Boolean),  # Kept, so that counting reserved items reads one index.
    Index(None, "queue_id", "reviewer_id"),
    Index(None, "queue_id", "item_open", "item_id", "expires_at"),
)

drafts = Table(
    "drafts",
    metadata,
    link("item_id", "items", "CASCADE", primary_key=True),
    link("reviewer_id", "reviewers", primary_key=True),
    required("body", Text),  # JSON
)

# The item that each reviewer last had on screen.
bookmarks = Table(
    "bookmarks",
    metadata,
    link("queue_id", "queues", "CASCADE", primary_key=True),
    link("reviewer_id", "reviewers", primary_key=True),
    required("position", Integer),
)

reviews = Table(
    "reviews",
    metadata,
    own_id(),
    link("item_id", "items", "SET NULL", nullable=True),  # A review outlives its queue.
    link("target_id", "targets"),
    link("reviewer_id", "reviewers"),
    required("revision", Integer),  # The latest, whose outcome follows.
    required("outcome", Text),
    Index(None, "item_id", "reviewer_id"),
    Index(None, "target_id", "reviewer_id"),
)

revisions = Table(
    "revisions",
    metadata,
    # Orders undo even if the clock is set back. It never leaves this database.
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    link("review_id", "reviews"),
    required("revision", Integer),
    required("outcome", Text),
    required("answers", Text),  # JSON, by config version id
    Column("note", UserText),
    Column("correction", Text),  # JSON
    Column("dataset", UserText),
    required("seconds", Double),
    required("verdict_seen", Boolean),
    required("completed_at", Moment),
    required("queue_id", UserText),
    required("reviewer_id", UserText),
    required("undoable", Boolean),
    UniqueConstraint("review_id", "revision"),
    Index(None, "queue_id", "reviewer_id", "undoable", "sequence"),
    Index(None, "queue_id", "reviewer_id", "sequence"),
)

scores = Table(
    "scores",
    metadata,
    own_id(),
    link("target_id", "targets"),
    link("version_id", "config_versions"),
    required("source", Text),
    required("author", UserText),
    Column("number", Double),
    Column("label", UserText),  # Also a text config's answer.
    Column("passed", Boolean),
    Column("reasoning", UserText),
    Column("error", UserText),
    Column("review_id", UserText),
    Column("revision", Integer),
    required("verdict_seen", Boolean),
    required("superseded", Boolean),  # By a later revision of its review.
    required("created_at", Moment),
    Column("batch_id", Text),
    Index(None, "target_id"),
    Index(None, "version_id", "id"),
    sparse_index("scores", "batch_id"),
    partial_index("ix_scores_by_people", "author", "id", where="source = 'human'"),
    partial_index("ix_scores_not_blind", "target_id", where="verdict_seen"),
    # Holds all that summaries and calibration read.
    partial_index(
        "ix_scores_answers",
        *("version_id", "superseded", "source", "number", "created_at", "target_id", "author"),
        where=EVERY_SCORE,
    ),
    partial_index(
        "uq_scores_without_review",
        *("target_id", "version_id", "source", "author"),
        where="review_id IS NULL",
        unique=True,
    ),
)

# Who has been shown someone else's verdict on a target.
verdict_views = Table(
    "verdict_views",
    metadata,
    link("target_id", "targets", primary_key=True),
    link("reviewer_id", "reviewers", primary_key=True),
)

comments = Table(
    "comments",
    metadata,
    own_id(),
    link("target_id", "targets"),
    link("author_id", "reviewers"),
    required("body", UserText),
    required("created_at", Moment),
    Index(None, "target_id"),
)

datasets = Table(
    "datasets",
    metadata,
    *named_in_connection(),
    Column("format", Text),
    required("head_row", Integer),
)

# A tombstone is an entry with no body. Hiding a row notes which later entry hid it, so a
# snapshot taken before that entry still holds the row.
dataset_rows = Table(
    "dataset_rows",
    metadata,
    link("dataset_id", "datasets", primary_key=True),
    Column("row_id", Integer, primary_key=True),
    Column("body", Text),  # JSON
    Column("hidden_by", Integer),
    Column("reason", UserText),
    Column("review_id", UserText),
    Column("client_id", UserText, unique=True),  # Lets a row outside any review be sent twice.
    required("created_at", Moment),
    Index(None, "review_id"),
    partial_index(
        "ix_dataset_rows_with_body", "dataset_id", "hidden_by", "row_id", where="body IS NOT NULL"
    ),
)

snapshots = Table(
    "snapshots",
    metadata,
    own_id(),
    link("dataset_id", "datasets"),
    required("seq", Integer),
    required("name", UserText),
    required("head_row", Integer),
    Column("note", UserText),
    required("created_at", Moment),
    UniqueConstraint("dataset_id", "seq"),
)
