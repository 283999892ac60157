"""Targets and their content."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Table, bindparam, exists, select

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import NotFound
from veri_desktop.domain.targets import Content, Facts, NewTarget, Path, Target, withhold_in
from veri_desktop.domain.wording import printable
from veri_desktop.store.database import AnyRow, Transaction
from veri_desktop.store.prepared import Prepared
from veri_desktop.store.tables import LOCAL, batches, contents, targets

WITH_CONTENT = select(
    targets.c.id,
    targets.c.kind,
    targets.c.application,
    targets.c.external_id,
    targets.c.occurred_at,
    targets.c.created_at,
    contents.c.source,
    contents.c.layout,
).outerjoin_from(targets, contents)
_BY_ID = Prepared(WITH_CONTENT.where(targets.c.id == bindparam("target")))
_NAMESAKES = select(
    targets.c.external_id, targets.c.digest, targets.c.kind, targets.c.application, targets.c.id
).where(
    targets.c.external_id.in_(bindparam("ids", expanding=True)),
    targets.c.connection_id == bindparam("connection"),
)


_OWN = ("application", "kind", "external_id", "digest", "parent_id", "thread_id", "preview")
_COLUMNS = {name: attrgetter(name) for name in (*_OWN, "occurred_at")} | {
    name: attrgetter(f"facts.{name}") for name in Facts._fields
}


class Added(NamedTuple):
    ids: list[str]  # One for each target given, in order.
    new: int


class Namesake(NamedTuple):
    external_id: str
    digest: str
    kind: str
    application: str
    id: str


def published(table: Table) -> ColumnElement[bool]:
    """Leaves out the rows of a bulk write that has not finished."""
    return ~exists().where(batches.c.id == table.c.batch_id)


def from_row(row: AnyRow) -> Target:
    """Reads a row that starts with the columns of `WITH_CONTENT`."""
    target_id, kind, application, external_id, occurred_at, created_at, source, layout, *_ = row
    content = None if source is None else Content(source, exact_json.DECODER.decode(layout))
    return Target(target_id, kind, application, external_id, occurred_at, created_at, content)


def get(tx: Transaction, target_id: str) -> Target:
    row = tx.first(_BY_ID, target=target_id)
    if row is None:
        raise NotFound("There is no such target.")
    return from_row(row)


def add(
    tx: Transaction,
    new_targets: Sequence[NewTarget],
    *,
    connection_id: str = LOCAL,
    batch_id: str | None = None,
) -> Added:
    """Stores those that are not here yet. Takes up to a few thousand at a time."""
    external_ids = [target.external_id for target in new_targets]
    namesakes = tx.all(_NAMESAKES, ids=external_ids, connection=connection_id)
    known = {tuple(row[:4]): row.id for row in namesakes}
    if known and batch_id is None:
        # These must outlive an import that brought them first and may yet be cancelled.
        hidden = targets.update().where(targets.c.id.in_(known.values()), ~published(targets))
        tx.run(hidden.values(batch_id=None))
    ids, new = [], {}
    for target in new_targets:
        key = (
            printable(target.external_id),
            target.digest,
            target.kind,
            printable(target.application),
        )
        if (target_id := known.get(key)) is None:
            known[key] = target_id = new_id()
            new[target_id] = target
        ids.append(target_id)
    if new:
        _insert(tx, new, connection_id=connection_id, created_at=tx.now, batch_id=batch_id)
    return Added(ids, len(new))


def _insert(tx: Transaction, new: dict[str, NewTarget], **same: Any) -> None:
    columns: dict[str, Sequence[Any]] = {"id": list(new)}
    for name, place in _COLUMNS.items():
        values = list(map(place, new.values()))
        if values.count(None) < len(values):  # Binding a NULL takes longer than any other value.
            columns[name] = values
    rows = zip(*columns.values(), strict=True)
    tx.insert(targets, *(dict(zip(columns, row, strict=True), **same) for row in rows))
    texts = [
        {
            "target_id": target_id,
            "layout": exact_json.encoded(target.content.layout).decode(),
            "source": target.content.source,
        }
        for target_id, target in new.items()
    ]
    tx.insert(contents, *texts)


def withhold(tx: Transaction, verdicts: Mapping[str, list[Path]]) -> None:
    """Marks more fields of these targets' records as holding verdicts."""
    stored = select(contents.c.target_id, contents.c.layout)
    for target_id, text in tx.all(stored.where(contents.c.target_id.in_(verdicts))):
        layout = exact_json.DECODER.decode(text)
        if withhold_in(layout, verdicts[target_id]):
            change = contents.update().values(layout=exact_json.dumps(layout))
            tx.run(change.where(contents.c.target_id == target_id))


def called(tx: Transaction, external_ids: Sequence[str]) -> dict[str, list[Namesake]]:
    """The local targets that have each id, hidden ones too. For whoever holds the bulk lock."""
    found: dict[str, list[Namesake]] = {}
    for row in tx.all(_NAMESAKES, ids=external_ids, connection=LOCAL):
        found.setdefault(row.external_id, []).append(Namesake(*row))
    return found


def has_content(tx: Transaction, target_id: str) -> bool:
    return bool(tx.first(select(contents.c.target_id).where(contents.c.target_id == target_id)))


def delete_content(tx: Transaction, target_id: str) -> None:
    """Erases what the target said. Its items, drafts and scores stay."""
    tx.run(contents.delete().where(contents.c.target_id == target_id))
    tx.run(targets.update().where(targets.c.id == target_id).values(preview=""))
