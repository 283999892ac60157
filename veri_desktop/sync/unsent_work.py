"""Writes unsent work to a file, whole, so that nothing depends on a server taking it."""

from pathlib import Path

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json, Raw
from veri_desktop.domain.progress import Report, silently
from veri_desktop.domain.targets import ABSENT
from veri_desktop.formats.atomic import replacing
from veri_desktop.store import attention, items, targets
from veri_desktop.store.database import Database, Transaction


def export(database: Database, path: Path, report: Report = silently) -> int:
    """All that needs attention."""
    with database.read() as tx:
        return write(database, tx, path, None)


def write(database: Database, tx: Transaction, path: Path, connection_id: str | None) -> int:
    count = 0
    with replacing(path, database) as file:
        for unsent in attention.everything(tx, connection_id):
            file.write(exact_json.dumps(described(unsent) | _content(tx, unsent)).encode() + b"\n")
            count += 1
    return count


def described(unsent: attention.Unsent) -> dict[str, Json]:
    line: dict[str, Json] = {
        "number": unsent.number,
        "kind": unsent.noun.lower(),
        "connection": unsent.connection,
        "queue": unsent.queue,
        "id": unsent.external_id,
        "made_at": unsent.created_at.isoformat(),
        "cause": unsent.cause,
        "problem": f"{unsent.problem} {unsent.detail}".strip(),
    }
    if review := unsent.review:
        correction = None if review.correction is None else Raw(review.correction)
        said = {"scores": unsent.answers, "note": review.note, "correction": correction}
        return line | said | {"dataset": review.dataset}
    if unsent.kind == "row":
        return line | {"dataset": unsent.dataset, "row": Raw(str(unsent.body))}
    return line | {"comment": unsent.body}


def _content(tx: Transaction, unsent: attention.Unsent) -> dict[str, Json]:
    for item in items.among(tx, unsent.queue_id, [unsent.item_id]):
        if content := targets.get(tx, item.target_id).content:
            parts = content.read(blind=True)
            shown = {"input": parts.input, "output": parts.output}
            return {name: part for name, part in shown.items() if part is not ABSENT}
    return {}
