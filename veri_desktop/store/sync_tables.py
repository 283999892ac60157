"""The tables for working with servers. A change here needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, UniqueConstraint

from veri_desktop.store.tables import Moment, UserText, link, metadata, required

# A connection without a row here has been removed, and what it left behind is sent nowhere.
servers = Table(
    "servers",
    metadata,
    link("id", "connections", primary_key=True),
    required("kind", Text),
    required("url", UserText),
    required("key_place", Text),
    required("account", Text),  # JSON
    required("state", Text),
    required("problem", UserText),
    Column("synced_at", Moment),
    Column("quiet_until", Moment),  # The server asked to be left alone.
)

remote_configs = Table(
    "remote_configs",
    metadata,
    link("version_id", "config_versions", primary_key=True),
    link("connection_id", "servers", "CASCADE"),
    required("remote_id", UserText),
    required("name", UserText),
    Column("version", Integer),
    required("ref", Text),  # JSON
    Index(None, "connection_id", "remote_id"),
)

remote_queues = Table(
    "remote_queues",
    metadata,
    link("queue_id", "queues", "CASCADE", primary_key=True),
    link("connection_id", "servers", "CASCADE"),
    required("remote_id", UserText),
    required("view", Text),  # JSON: its settings, reviewers and definition on the server.
    # JSON: the server's counts, then how many completions and skips from here they include.
    Column("counts", Text),
    required("memo", Text),  # JSON
    Column("request", Text),  # JSON: a request for items whose reply has not been stored.
    UniqueConstraint("connection_id", "remote_id"),
)

remote_items = Table(
    "remote_items",
    metadata,
    link("item_id", "items", "CASCADE", primary_key=True),
    required("queue_id", UserText),
    required("remote_id", UserText),
    required("ref", Text),  # JSON
    required("offline", Boolean),  # Otherwise it was taken ahead, and goes back on leaving.
    Column("minutes", Integer),  # How long a hold to ask for.
    Column("held_until", Moment),  # By this computer's clock.
    required("checked_at", Moment),
    required("wants_verdicts", Boolean),
    UniqueConstraint("queue_id", "remote_id"),
    Index(None, "wants_verdicts"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("sequence", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    link("connection_id", "servers", "CASCADE"),
    required("kind", Text),
    required("id", UserText),  # Of the review, comment or row.
    Column("revision", Integer),
    required("queue_id", UserText),
    required("item_id", UserText),  # An item that was given back is no longer here.
    required("remote_id", UserText),
    required("ref", Text),  # JSON
    Column("held_until", Moment),  # For a release.
    Column("dataset", UserText),
    Column("body", UserText),  # A comment, or a row's JSON.
    required("state", Text),  # waiting, unconfirmed or refused
    required("tried", Boolean),  # It may have reached the server.
    required("failures", Integer),
    required("created_at", Moment),
    required("noted_at", Moment),  # A clock that reads earlier than this has been set back.
    required("due_at", Moment),
    Column("cause", Text),
    Column("detail", UserText),
    Index(None, "connection_id", "state", "failures", "sequence"),
    Index(None, "remote_id", "sequence"),
    Index(None, "item_id"),
    Index(None, "id"),
    sqlite_autoincrement=True,  # A result must never land on a newer entry with the same number.
)

# What is known of each review, comment or row that a server has been sent.
receipts = Table(
    "receipts",
    metadata,
    Column("id", UserText, primary_key=True),
    Column("revision", Integer),  # The last that was delivered.
    required("memo", Text),  # JSON
)
