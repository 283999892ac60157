"""Between dataset rows and the targets that they were made from."""

from sqlalchemy import select

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import Named
from veri_desktop.domain.datasets import eval_row
from veri_desktop.domain.errors import Conflict, NotFound
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label, first
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.store import datasets, outbox, targets
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import dataset_rows, reviews


def add_target(tx: Transaction, dataset_name: str, target_id: str, expected: Json = ABSENT) -> int:
    """Makes a test case of a trace or span, outside any review, and gives the row's id."""
    row = _test_case(tx, target_id, expected)
    return datasets.append(tx, datasets.for_eval_rows(tx, dataset_name).id, [row])[0]


def send_target(
    tx: Transaction, dataset_name: str, target_id: str, expected: Json = ABSENT
) -> None:
    """As `add_target`, into a dataset on the server that the target came from."""
    row = exact_json.dumps(_test_case(tx, target_id, expected))
    outbox.add_row(tx, target_id, Named.checked(name=dataset_name).name, row)


def _test_case(tx: Transaction, target_id: str, expected: Json) -> Json:
    target = targets.get(tx, target_id)
    if target.content is None:
        raise Conflict("This item's content was deleted, so it cannot go into a dataset.")
    metadata = {"request_id": target.external_id, "target_id": target.id}
    return eval_row(target.kind, target.content.read(blind=True), expected, metadata)


def original_of(tx: Transaction, row: Json) -> Parts | None:
    """What the model was asked and said, if the row came from a target that is still here."""
    about = first(row, "metadata")
    target_id = as_label(first(about, "target_id"))
    if target_id is None and (review_id := as_label(first(about, "review_id"))):
        target_id = tx.scalar(select(reviews.c.target_id).where(reviews.c.id == review_id))
    try:
        return targets.get(tx, target_id).read(blind=True) if target_id else None
    except NotFound:
        return None


def replace_row(tx: Transaction, dataset_id: str, row_id: int, row: Json) -> int:
    """Supersedes a row by hand. It stays part of its review, so an undo still removes it."""
    old = (dataset_rows.c.dataset_id == dataset_id) & (dataset_rows.c.row_id == row_id)
    review_id = tx.scalar(select(dataset_rows.c.review_id).where(old))
    datasets.check_rows(tx, datasets.find(tx, dataset_id), [row])
    return datasets.supersede(tx, dataset_id, row_id, row, review_id)


def live_counts(tx: Transaction) -> dict[str, int]:
    """How many rows each dataset now has, by its id."""
    return {dataset.id: datasets.size(tx, dataset.id) for dataset in datasets.listing(tx)}
