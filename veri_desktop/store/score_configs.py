"""Score configs and their immutable versions."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache

from sqlalchemy import bindparam, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.calibration import same_scale
from veri_desktop.domain.errors import Forbidden, NotFound
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.score_configs import ConfigSpec, ScoreConfig
from veri_desktop.store import connections, names
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import LOCAL, config_versions, score_configs

VERSIONS = select(
    score_configs.c.id,
    score_configs.c.name,
    config_versions.c.id.label("version_id"),
    config_versions.c.version,
    score_configs.c.latest_version,
    config_versions.c.spec,
    config_versions.c.created_at,
    score_configs.c.archived_at,
).join_from(config_versions, score_configs)
_BY_VERSION_ID = Prepared(
    VERSIONS.where(config_versions.c.id.in_(bindparam("ids", expanding=True)))
)


def from_row(row: AnyRow) -> ScoreConfig:
    """Reads a row that starts with the columns of `VERSIONS`."""
    config_id, name, version_id, version, latest, spec, created_at, archived_at, *_ = row
    return ScoreConfig(
        config_id, name, version_id, version, latest, _spec(spec), created_at, archived_at
    )


@lru_cache(maxsize=512)
def _spec(text: str) -> ConfigSpec:
    return ConfigSpec(**json.loads(text))


def create(tx: Transaction, name: str, spec: ConfigSpec, connection_id: str = LOCAL) -> ScoreConfig:
    config_id = names.create(tx, score_configs, name, connection_id, latest_version=1)
    return _add_version(tx, config_id, 1, spec)


def revise(tx: Transaction, config_id: str, spec: ConfigSpec) -> ScoreConfig:
    """Adds the next version, unless nothing changed. Queues keep the versions they pinned."""
    _check_local(tx, config_id)
    row = score_configs.c.id == config_id
    tx.run(select(score_configs.c.id).where(row).with_for_update(key_share=True))
    latest = find(tx, config_id)
    if spec == latest.spec:
        return latest
    tx.run(score_configs.update().where(row).values(latest_version=latest.version + 1))
    return _add_version(tx, config_id, latest.version + 1, spec)


def server_of(tx: Transaction, config_id: str) -> Connection | None:
    return connections.of(tx, names.find(tx, score_configs, config_id).connection_id)


def _check_local(tx: Transaction, config_id: str) -> None:
    if server := server_of(tx, config_id):
        raise Forbidden(f"This score config belongs to {server.name}, and has to be changed there.")


def _add_version(tx: Transaction, config_id: str, version: int, spec: ConfigSpec) -> ScoreConfig:
    version_id = new_id()
    row = {"id": version_id, "config_id": config_id, "version": version, "created_at": tx.now}
    tx.insert(config_versions, {**row, "spec": json.dumps(spec.model_dump())})
    return by_version_id(tx, [version_id])[version_id]


def find(tx: Transaction, pin: str, connection_id: str | None = None) -> ScoreConfig:
    """`pin` is NAME for the latest version, or NAME@N."""
    pinned = re.fullmatch(r"(.+)@([0-9]{1,9})", pin.strip())
    config = names.find(tx, score_configs, pinned[1] if pinned else pin, connection_id)
    version = int(pinned[2]) if pinned else config.latest_version
    row = tx.first(
        VERSIONS.where(score_configs.c.id == config.id, config_versions.c.version == version)
    )
    if row is None:
        raise NotFound(
            f"“{config.name}” has no version {version}. Its latest is {config.latest_version}."
        )
    return from_row(row)


def by_version_id(tx: Transaction, version_ids: Iterable[str]) -> dict[str, ScoreConfig]:
    ids = list(version_ids)
    rows = tx.all(_BY_VERSION_ID, ids=ids) if ids else ()
    return {row.version_id: from_row(row) for row in rows}


def versions(tx: Transaction, config_id: str) -> list[ScoreConfig]:
    query = VERSIONS.where(score_configs.c.id == config_id).order_by(config_versions.c.version)
    return [from_row(row) for row in tx.all(query)]


def on_scale(tx: Transaction, config: ScoreConfig) -> list[ScoreConfig]:
    """The versions whose answers can be compared with this one's, oldest first."""
    return [other for other in versions(tx, config.id) if same_scale(other.spec, config.spec)]


def every_version(tx: Transaction) -> list[ScoreConfig]:
    return [from_row(row) for row in tx.all(VERSIONS)]


def latest(
    tx: Transaction, *, include_archived: bool = False, connection_id: str | None = None
) -> list[ScoreConfig]:
    query = VERSIONS.where(config_versions.c.version == score_configs.c.latest_version)
    if not include_archived:
        query = query.where(score_configs.c.archived_at.is_(None))
    if connection_id:
        query = query.where(score_configs.c.connection_id == connection_id)
    return [from_row(row) for row in tx.all(query.order_by(score_configs.c.name_key))]


def matching(tx: Transaction, name: str, spec: ConfigSpec) -> ScoreConfig:
    """The config of this name if it asks the same question; otherwise a new one beside it."""
    for config in latest(tx, connection_id=LOCAL):
        same_name = re.fullmatch(rf"{re.escape(name)}(-\d+)?", config.name, re.IGNORECASE)
        if same_name and config.spec == spec:
            return config
    return create(tx, names.unused(tx, score_configs, name, LOCAL), spec)


def set_archived(tx: Transaction, config_id: str, archived: bool) -> None:
    """An archived config cannot be newly pinned. Queues that pin it carry on."""
    _check_local(tx, config_id)
    change = score_configs.update().values(archived_at=tx.now if archived else None)
    tx.run(change.where(score_configs.c.id == config_id))
