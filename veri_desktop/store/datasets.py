"""Datasets: appending, superseding and tombstoning rows, and snapshots."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, func, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.datasets import Dataset, DatasetFormat, Row, Snapshot, check_row, format_of
from veri_desktop.domain.errors import Conflict, Invalid, NotFound
from veri_desktop.domain.exact_json import Json
from veri_desktop.store import names
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.tables import LOCAL, dataset_rows, datasets, snapshots

_LIVE = dataset_rows.c.body.is_not(None) & dataset_rows.c.hidden_by.is_(None)


def _from_row(row: AnyRow) -> Dataset:
    return Dataset(row.id, row.name, row.format, row.head_row, row.created_at)


def create(
    tx: Transaction, name: str, format: DatasetFormat | None, connection_id: str = LOCAL
) -> Dataset:
    return find(tx, names.create(tx, datasets, name, connection_id, format=format, head_row=0))


def find(tx: Transaction, reference: str, connection_id: str | None = None) -> Dataset:
    return _from_row(names.find(tx, datasets, reference, connection_id))


def listing(tx: Transaction, connection_id: str | None = None) -> list[Dataset]:
    query = select(datasets).order_by(datasets.c.name_key)
    if connection_id:
        query = query.where(datasets.c.connection_id == connection_id)
    return [_from_row(row) for row in tx.all(query)]


def for_eval_rows(tx: Transaction, reference: str, connection_id: str = LOCAL) -> Dataset:
    """The dataset that takes corrections, which is made if it does not exist."""
    try:
        dataset = find(tx, reference, connection_id)
    except NotFound:
        with suppress(Conflict):  # Someone else has made it this moment.
            return create(tx, reference, "eval", connection_id)
        dataset = find(tx, reference, connection_id)
    if dataset.format is None:
        dataset = _with_format(tx, dataset, "eval")
    if dataset.format != "eval":
        message = f"“{dataset.name}” holds {dataset.format} rows, and corrections are eval rows."
        raise Invalid(message, "dataset_format")
    return dataset


def _with_format(tx: Transaction, dataset: Dataset, format: DatasetFormat) -> Dataset:
    """It keeps a format that someone else has given it meanwhile."""
    unset = (datasets.c.id == dataset.id) & datasets.c.format.is_(None)
    tx.run(datasets.update().where(unset).values(format=format))
    return find(tx, dataset.id)


def append(
    tx: Transaction, dataset_id: str, rows: Sequence[Json], review_id: str | None = None
) -> range:
    """Returns the new rows' ids."""
    entries = [{"body": exact_json.dumps(row), "review_id": review_id} for row in rows]
    return _extend(tx, dataset_id, entries)


def append_once(tx: Transaction, dataset_id: str, row: Json, client_id: str) -> None:
    """Appending under the same `client_id` again changes nothing."""
    _advance(tx, dataset_id, 0)
    if not tx.first(select(dataset_rows.c.row_id).where(dataset_rows.c.client_id == client_id)):
        _extend(tx, dataset_id, [{"body": exact_json.dumps(row), "client_id": client_id}])


def check_rows(tx: Transaction, dataset: Dataset, new_rows: Sequence[Json]) -> DatasetFormat:
    """Refuses rows from outside that lack the dataset's format. The first row sets a format."""
    format = dataset.format or _with_format(tx, dataset, format_of(new_rows[0])).format
    assert format
    for number, row in enumerate(new_rows, 1):
        check_row(format, row, number)
    return format


def supersede(
    tx: Transaction, dataset_id: str, row_id: int, row: Json, review_id: str | None = None
) -> int:
    (new_row_id,) = append(tx, dataset_id, [row], review_id)
    _hide(tx, dataset_id, row_id, new_row_id)
    return new_row_id


def tombstone(tx: Transaction, dataset_id: str, row_id: int, reason: str) -> int:
    (entry_id,) = _extend(tx, dataset_id, [{"reason": reason}])
    _hide(tx, dataset_id, row_id, entry_id)
    return entry_id


def set_review_row(tx: Transaction, review_id: str, wanted: tuple[Dataset, Json] | None) -> None:
    """Makes `wanted` the review's one live row, or leaves it with none."""
    live = tx.first(select(dataset_rows).where(dataset_rows.c.review_id == review_id, _LIVE))
    if live and wanted and live.dataset_id == wanted[0].id:
        if live.body != exact_json.dumps(wanted[1]):
            supersede(tx, live.dataset_id, live.row_id, wanted[1], review_id)
        return
    if live:
        tombstone(tx, live.dataset_id, live.row_id, "Its review was undone or amended.")
    if wanted:
        append(tx, wanted[0].id, [wanted[1]], review_id)


def _extend(tx: Transaction, dataset_id: str, entries: list[dict[str, Any]]) -> range:
    head = _advance(tx, dataset_id, len(entries))
    row_ids = range(head - len(entries) + 1, head + 1)
    same = {"dataset_id": dataset_id, "created_at": tx.now}
    numbered = zip(row_ids, entries, strict=True)
    tx.insert(dataset_rows, *({"row_id": row_id, **same, **entry} for row_id, entry in numbered))
    return row_ids


def _advance(tx: Transaction, dataset_id: str, count: int) -> int:
    """Moves the head, which also makes other writers to the dataset wait their turn."""
    move = datasets.update().values(head_row=datasets.c.head_row + count)
    return int(tx.scalar(move.where(datasets.c.id == dataset_id).returning(datasets.c.head_row)))


def _hide(tx: Transaction, dataset_id: str, row_id: int, hidden_by: int) -> None:
    row = (dataset_rows.c.dataset_id == dataset_id) & (dataset_rows.c.row_id == row_id)
    hide = dataset_rows.update().where(row, _LIVE).values(hidden_by=hidden_by)
    if row_id >= hidden_by or not tx.run(hide).rowcount:
        raise NotFound(f"The dataset has no row {row_id}, or it was replaced or removed.")


def rows(
    tx: Transaction, dataset_id: str, *, head: int | None = None, after: int = 0, limit: int = 1000
) -> list[Row]:
    """The live rows, now or as they stood at a snapshot's `head`."""
    query = select(dataset_rows.c.row_id, dataset_rows.c.body).where(
        dataset_rows.c.dataset_id == dataset_id, dataset_rows.c.row_id > after, _visible(head)
    )
    return [Row(*row) for row in tx.all(query.order_by(dataset_rows.c.row_id).limit(limit))]


def size(tx: Transaction, dataset_id: str, head: int | None = None) -> int:
    """How many `rows` there are."""
    query = select(func.count()).where(dataset_rows.c.dataset_id == dataset_id, _visible(head))
    return int(tx.scalar(query))


def _visible(head: int | None) -> ColumnElement[bool]:
    if head is None:
        return _LIVE
    hidden_by = func.coalesce(dataset_rows.c.hidden_by, head + 1)
    return dataset_rows.c.body.is_not(None) & (dataset_rows.c.row_id <= head) & (hidden_by > head)


def take_snapshot(
    tx: Transaction, dataset_id: str, name: str | None = None, note: str | None = None
) -> Snapshot:
    head = _advance(tx, dataset_id, 0)
    seq = tx.scalar(select(func.count()).where(snapshots.c.dataset_id == dataset_id)) + 1
    snapshot = Snapshot(new_id(), dataset_id, seq, name or f"snap-{seq}", head, note, tx.now)
    tx.insert(snapshots, {column.name: getattr(snapshot, column.name) for column in snapshots.c})
    return snapshot


def snapshots_of(tx: Transaction, dataset_id: str) -> list[Snapshot]:
    query = select(snapshots).where(snapshots.c.dataset_id == dataset_id).order_by(snapshots.c.seq)
    return [Snapshot(*row) for row in tx.all(query)]
