"""Run by Alembic, inside the transaction that `migrations.config` was given."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import TypeDecorator

from veri_desktop.store.tables import add_postgresql_options, metadata


def plain_types(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """Migrations name SQLAlchemy's own types, so they keep working when ours change."""
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


add_postgresql_options()
context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    render_item=plain_types,
)
context.run_migrations()
