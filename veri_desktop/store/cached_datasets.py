"""Local copies of a server's datasets."""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, select

from veri_desktop.domain.datasets import Dataset
from veri_desktop.domain.exact_json import Json
from veri_desktop.store import datasets, names
from veri_desktop.store import tables as t
from veri_desktop.store.database import Transaction


def copied_from(connection_id: str, dataset: str = "") -> ColumnElement[bool]:
    """The dataset rows that are copies of a server's, or of those in one of its datasets."""
    start = _origin(connection_id, dataset)
    return t.dataset_rows.c.client_id.between(start, start + "\U0010ffff")


def _origin(connection_id: str, dataset: str) -> str:
    return f"{connection_id}/{dataset and dataset.casefold() + '/'}"


class DatasetCopy:
    """A local dataset that follows one on a server. Rows added or removed here stay so."""

    def __init__(self, tx: Transaction, connection_id: str, name: str) -> None:
        self._origin = _origin(connection_id, name)
        rows = t.dataset_rows.c
        query = select(rows.dataset_id, rows.client_id, rows.row_id, rows.hidden_by)
        earlier = tx.all(query.where(copied_from(connection_id, name)))
        self._known = {row.client_id for row in earlier}
        self._unseen = {row.client_id: row.row_id for row in earlier if not row.hidden_by}
        self._name = name
        self.dataset: Dataset | None = datasets.find(tx, earlier[0].dataset_id) if earlier else None

    def missing(self, rows: Mapping[int, Json]) -> list[tuple[str, Json]]:
        """Takes the server's live rows by their ids there, and gives those for `add`."""
        named = {f"{self._origin}{row_id}": row for row_id, row in rows.items()}
        for key in named:
            self._unseen.pop(key, None)
        return [(key, row) for key, row in named.items() if key not in self._known]

    def add(self, tx: Transaction, rows: Sequence[tuple[str, Json]]) -> None:
        if self.dataset is None:
            name = names.unused(tx, t.datasets, self._name, t.LOCAL)
            self.dataset = datasets.create(tx, name, "eval")
        for key, row in rows:
            datasets.append_once(tx, self.dataset.id, row, key)

    def finish(self, tx: Transaction) -> None:
        """Removes the rows that the server no longer has."""
        for row_id in self._unseen.values():
            assert self.dataset
            datasets.tombstone(tx, self.dataset.id, row_id, "It was removed on the server.")
