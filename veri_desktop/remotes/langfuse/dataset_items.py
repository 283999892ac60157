"""Sends dataset items."""

from collections.abc import Callable
from itertools import count

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import Delivered, Entry, Refused, Result
from veri_desktop.domain.targets import digest_of
from veri_desktop.remotes.http import Rejected
from veri_desktop.remotes.langfuse.api import Api

_MOST_CONFLICTS = 3


def send(api: Api, entry: Entry, remember: Callable[[], None]) -> Result:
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
