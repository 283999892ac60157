"""Datasets, their rows and their snapshots."""

from typing import Annotated, Any, Self

from fastapi import Query, Response
from pydantic import Field, model_validator

from veri_desktop.domain.base import Name
from veri_desktop.domain.datasets import Dataset, DatasetFormat, Snapshot
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.exact_json import Json, Raw
from veri_desktop.domain.selection import Ordinal
from veri_desktop.domain.wire import Message
from veri_desktop.domain.wording import shortened
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import ADMINS, PEOPLE, Limit, page, reply, router, stamp
from veri_desktop.store import datasets
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

admins = router(ADMINS, "/v1/datasets")
people = router(PEOPLE, "/v1/datasets")


class NewDataset(Message):
    name: Name
    format: DatasetFormat | None = None


class NewRows(Message):
    rows: list[Any] | None = Field(default=None, min_length=1, max_length=100_000)
    row: Any = None
    supersedes: Ordinal | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.rows is None) == (self.row is None) or (self.rows and self.supersedes):
            raise ValueError("Give rows, or one row and the row that it supersedes.")
        return self


class Tombstone(Message):
    row_id: Ordinal
    reason: str


class NewSnapshot(Message):
    note: str | None = None


def _shape(tx: Transaction, dataset: Dataset) -> Json:
    taken = datasets.snapshots_of(tx, dataset.id)
    return {
        "id": dataset.id,
        "name": dataset.name,
        "format": dataset.format,
        "head_row": dataset.head_row,
        "snapshot_count": len(taken),
        "latest_snapshot_id": _snapshot_shape(taken[-1])["id"] if taken else None,
        "unsnapshotted_rows": dataset.head_row - (taken[-1].head_row if taken else 0),
        "created_at": stamp(dataset.created_at),
    }


def _snapshot_shape(snapshot: Snapshot) -> dict[str, Json]:
    return {
        "id": f"{snapshot.dataset_id}@snap-{snapshot.seq}",
        "dataset_id": snapshot.dataset_id,
        "seq": snapshot.seq,
        "name": snapshot.name,
        "head_row": snapshot.head_row,
        "note": snapshot.note,
        "created_at": stamp(snapshot.created_at),
    }


def _appended(first: int, last: int, format: DatasetFormat | None) -> Response:
    span = {"first_row": first, "last_row": last, "count": last - first + 1}
    return reply({**span, "head_row": last, "format": format})


@admins.post("")
def create_dataset(call: Caller, body: NewDataset) -> Response:
    with call.site.write() as tx:
        return reply(_shape(tx, datasets.create(tx, body.name, body.format)))


@people.get("")
def list_datasets(call: Caller, limit: Limit = 50, after: str | None = None) -> Response:
    """Reviewers see the names, so that they can choose where a correction goes."""
    with call.site.read() as tx:
        found = sorted(datasets.listing(tx, LOCAL), key=lambda dataset: dataset.id, reverse=True)
        rest = [dataset for dataset in found if not after or dataset.id < after]
        return page([_shape(tx, dataset) for dataset in rest[: limit + 1]], limit)


@people.get("/{dataset}")
def get_dataset(call: Caller, dataset: str) -> Response:
    with call.site.read() as tx:
        return reply(_shape(tx, datasets.find(tx, dataset, LOCAL)))


@admins.post("/{dataset}/rows")
def append_rows(call: Caller, dataset: str, body: NewRows) -> Response:
    rows = body.rows or [body.row]
    with call.site.write() as tx:
        found = datasets.find(tx, dataset, LOCAL)
        format = datasets.check_rows(tx, found, rows)
        if body.supersedes:
            row_id = datasets.supersede(tx, found.id, body.supersedes, body.row)
            return _appended(row_id, row_id, format)
        row_ids = datasets.append(tx, found.id, rows)
        return _appended(row_ids[0], row_ids[-1], format)


@admins.post("/{dataset}/tombstones")
def tombstone_row(call: Caller, dataset: str, body: Tombstone) -> Response:
    with call.site.write() as tx:
        found = datasets.find(tx, dataset, LOCAL)
        entry = datasets.tombstone(tx, found.id, body.row_id, body.reason)
        return _appended(entry, entry, found.format)


def _head_at(tx: Transaction, dataset: Dataset, snapshot: str) -> int:
    for taken in datasets.snapshots_of(tx, dataset.id):
        if snapshot.rpartition("@")[2] in (taken.name, f"snap-{taken.seq}", str(taken.seq)):
            return taken.head_row
    raise NotFound(f"“{dataset.name}” has no snapshot “{shortened(snapshot, 120)}”.")


@admins.get("/{dataset}/rows")
def list_rows(
    call: Caller,
    dataset: str,
    limit: Limit = 50,
    since: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    snapshot: str = "head",
) -> Response:
    with call.site.read() as tx:
        found = datasets.find(tx, dataset, LOCAL)
        head = None if snapshot == "head" else _head_at(tx, found, snapshot)
        rows = datasets.rows(tx, found.id, head=head, after=since, limit=limit + 1)
    shown = [{"row_id": row.row_id, "row": Raw(row.body)} for row in rows[:limit]]
    return reply({"rows": shown, "next_cursor": shown[-1]["row_id"] if rows[limit:] else None})


@admins.post("/{dataset}/snapshots")
def take_snapshot(call: Caller, dataset: str, body: NewSnapshot | None = None) -> Response:
    with call.site.write() as tx:
        found = datasets.find(tx, dataset, LOCAL)
        snapshot = datasets.take_snapshot(tx, found.id, note=body.note if body else None)
        return reply(_snapshot_shape(snapshot))


@admins.get("/{dataset}/snapshots")
def list_snapshots(call: Caller, dataset: str) -> Response:
    with call.site.read() as tx:
        taken = datasets.snapshots_of(tx, datasets.find(tx, dataset, LOCAL).id)
    return page([_snapshot_shape(snapshot) for snapshot in taken], len(taken))
