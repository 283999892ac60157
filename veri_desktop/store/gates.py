"""Promotion gates: the judges that each model pins."""

import json
from datetime import datetime
from typing import Any

from sqlalchemy import select

from veri_desktop.store.calibration_tables import gates
from veri_desktop.store.database import Transaction


def get(tx: Transaction, model: str) -> tuple[dict[str, Any], datetime | None]:
    """Its settings and when they last changed. A model that has never had one has none."""
    row = tx.first(select(gates).where(gates.c.model == model))
    return (json.loads(row.settings), row.updated_at) if row else ({}, None)


def save(tx: Transaction, model: str, settings: dict[str, Any]) -> None:
    tx.upsert(gates, model=model, settings=json.dumps(settings), updated_at=tx.now)
