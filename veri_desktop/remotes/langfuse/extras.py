"""Sends comments and dataset items."""

import time
from collections.abc import Callable
from itertools import count

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import Delivered, Entry, Refused, Result, Unconfirmed
from veri_desktop.domain.targets import digest_of
from veri_desktop.remotes.http import Rejected
from veri_desktop.remotes.langfuse.api import PREFIX, Api

COMMENT_PATIENCE_SECONDS = 60  # For a slow first request to land.

_COMMENT_LENGTH = 2300  # The limit is 5,000 UTF-16 units, and a signature follows.
_MOST_CONFLICTS = 3


def comment(api: Api, entry: Entry, remember: Callable[[], None]) -> Result:
    """A comment has no id of ours, so it carries a mark to look for. A long one goes in parts."""
    memo, text, ref = entry.memo, entry.text.strip(), entry.item.ref
    where = {"objectType": ref["type"], "objectId": ref["id"]}
    length = _COMMENT_LENGTH * (2 if max(text, default="") <= "\uffff" else 1)
    while part := text[(done := memo.setdefault("parts", 0)) * length :][:length]:
        mark = f"[{digest_of(f'{entry.id} {done}')[:12]}]"
        if "tried_at" in memo:
            if any(mark in each["content"] for each in api.numbered("/comments", **where)):
                entry.memo = memo = {"parts": done + 1}
                continue
            if abs(time.time() - memo["tried_at"]) < COMMENT_PATIENCE_SECONDS:
                return Unconfirmed(10)
        memo["tried_at"], writes = time.time(), api.http.writes
        remember()
        body = {"projectId": api.project_id, "content": f"{part}\n\n— {entry.author} {mark}"}
        try:
            api.http.post(f"{PREFIX}/comments", body | where)
        except Rejected as error:
            del memo["tried_at"]
            if error.status != 404:
                raise
            return Refused("gone", str(error))
        finally:
            if api.http.writes == writes:  # It never left, or was turned away at the door.
                memo.pop("tried_at", None)
        entry.memo = memo = {"parts": done + 1}
    return Delivered()


def dataset_item(api: Api, entry: Entry, remember: Callable[[], None]) -> Result:
    """Makes the server's item match the entry's row, which may mean removing it."""
    stands = not entry.review or entry.review.outcome == "completed"
    dataset, before = entry.dataset if entry.row and stands else None, entry.memo.get("dataset")
    try:
        if before and before != dataset:
            api.find(f"/dataset-items/{_id(entry, before)}", "DELETE")
            del entry.memo["dataset"]
        if dataset and entry.row:
            entry.memo["dataset"] = dataset
            remember()
            row, ref = exact_json.loads(entry.row), entry.item.ref
            body = {
                "id": _id(entry, dataset),
                "datasetName": dataset,
                "input": row.get("input", row.get("turns")),
                "expectedOutput": row.get("expected"),
                "metadata": row.get("metadata"),
                "sourceTraceId": ref.get("trace"),
                "sourceObservationId": ref["id"] if ref["type"] == "OBSERVATION" else None,
            }
            _upsert(api, body)
    except Rejected as error:
        arrived = "The review itself arrived. " if entry.review else ""
        return Refused("dataset", f"{arrived}{error}", partly=bool(entry.review))
    return Delivered()


def _id(entry: Entry, dataset: str) -> str:
    """Ids are unique across a project's datasets."""
    return digest_of(f"{dataset} {entry.id}")


def _upsert(api: Api, body: Json) -> None:
    for attempt in count(1):
        try:
            api.call("POST", "/dataset-items", body)
            return
        except Rejected as error:
            if error.status == 404 and attempt == 1:
                api.call("POST", "/v2/datasets", {"name": body["datasetName"]})
            elif error.status == 409 and attempt < _MOST_CONFLICTS:  # Perhaps a concurrent write.
                api.http.pause(0.2)
            else:
                raise
