"""The tables of calibration. A change here needs a migration."""

from sqlalchemy import Column, Table, Text

from veri_desktop.store.tables import Moment, UserText, link, metadata, required

# The answer that stands where reviewers differ.
settlements = Table(
    "settlements",
    metadata,
    link("version_id", "config_versions", primary_key=True),
    link("target_id", "targets", primary_key=True),
    required("answer", Text),  # JSON
    link("reviewer_id", "reviewers"),
    required("created_at", Moment),
)

# Why a judge and people disagree on a target.
causes = Table(
    "causes",
    metadata,
    link("version_id", "config_versions", primary_key=True),
    Column("judge", UserText, primary_key=True),
    link("target_id", "targets", primary_key=True),
    required("cause", Text),
    link("reviewer_id", "reviewers"),
    required("created_at", Moment),
)

# A model's promotion gate on the team server.
gates = Table(
    "gates",
    metadata,
    Column("model", UserText, primary_key=True),
    required("settings", Text),  # JSON
    required("updated_at", Moment),
)
