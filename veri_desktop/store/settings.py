"""Preferences, kept in the workspace as JSON values."""

import json
from typing import Any

from sqlalchemy import select

from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import settings


def load(tx: Transaction) -> dict[str, Any]:
    return {row.key: json.loads(row.value) for row in tx.all(select(settings))}


def save(tx: Transaction, key: str, value: Any) -> None:
    tx.upsert(settings, key=key, value=json.dumps(value))
