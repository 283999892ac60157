"""The `Remote` for Langfuse."""

from collections.abc import Callable, Sequence

import httpx

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.remote import (
    Account,
    Entry,
    ItemRef,
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    Result,
    Standing,
    Taken,
)
from veri_desktop.domain.targets import TargetKind
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Http, Rejected, SignedOut, Unreachable
from veri_desktop.remotes.langfuse import comments, dataset_items, scores
from veri_desktop.remotes.langfuse.api import PAGE, Api, items_route
from veri_desktop.remotes.langfuse.content import Contents
from veri_desktop.remotes.langfuse.media import Media
from veri_desktop.remotes.langfuse.reviewing import Reviewer
from veri_desktop.remotes.protocol import Remote

_KINDS: dict[str, TargetKind] = {"TRACE": "trace", "OBSERVATION": "span", "SESSION": "thread"}
_MOST_LISTINGS = 3


class Langfuse(Remote):
    batch_size = 100

    def __init__(self, http: Http, credentials: dict[str, str]) -> None:
        self.http = http
        http.client.auth = httpx.BasicAuth(credentials["public_key"], credentials["secret_key"])
        self._api = Api(http)
        self._contents = Contents(self._api)
        self._project = ""

    def hello(self) -> Account:
        try:
            self._api.version = tracing.version_of(self._api.get("/health")["version"])
        except Rejected:
            raise Unreachable(f"{self.http.host} is not a Langfuse. Check the address.") from None
        try:
            project = self._api.get("/projects")["data"][0]
        except Rejected, IndexError:
            raise SignedOut(
                "These keys are not a project’s. Make a pair in its settings."
            ) from None
        self._api.project_id, self._project = project["id"], project["name"]
        return Account(project["id"], project["name"], frozenset({"amend", "comments"}))

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        configs = scores.configs(self._api)
        return [self._queue(shape, configs) for shape in self._api.numbered("/annotation-queues")]

    def _queue(self, shape: Json, configs: dict[str, RemoteConfig]) -> RemoteQueue:
        named = [configs.get(config_id) for config_id in shape["scoreConfigIds"]]
        pins = tuple(config for config in named if config and not config.archived)
        about = shape.get("description") or ""
        if None in named:
            about = f"{about} One of its questions cannot be asked here.".strip()
        route = items_route(shape["id"])
        newest = self._api.get(route, limit=1)
        pending = self._api.get(route, limit=1, status="PENDING")["meta"]["totalItems"]
        counts = Counts(pending, 0, max(newest["meta"]["totalItems"] - pending, 0), 0)
        kind = _KINDS[newest["data"][0]["objectType"]] if newest["data"] else "trace"
        settings = QueueSettings.model_construct(
            name=shape["name"], description=about, target_type=kind
        )
        return RemoteQueue(shape["id"], settings, pins, counts, archived=not pins)

    def datasets(self) -> list[str]:
        return [each["name"] for each in self._api.numbered("/v2/datasets")]

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        rows = self._open(queue, count)
        records = {
            kind: self._contents.read(
                kind, [r["objectId"] for r in rows if r["objectType"] == kind]
            )
            for kind in _KINDS
        }
        trace_ids = [
            found[0]["id"] for k in ("TRACE", "OBSERVATION") for found in records[k].values()
        ]
        said: dict[tuple[str, str], list[Json]] = {}
        for by, ids in (("traceId", trace_ids), ("sessionId", list(records["SESSION"]))):
            for score in sorted(scores.read(self._api, by, ids), key=lambda s: s["timestamp"]):
                said.setdefault((score["subject"]["kind"], score["subject"]["id"]), []).append(
                    score
                )
        configs, media = scores.configs(self._api) if said else {}, Media(self._api)
        remarks = {kind: comments.read(self._api, kind, list(records[kind])) for kind in _KINDS}
        items = []
        for row in rows:
            kind, key = row["objectType"], row["objectId"]
            ref, found = {"type": kind, "id": key, "depth": row["depth"]}, records[kind].get(key)
            if not found:
                target = tracing.placeholder(_KINDS[kind], key, "Deleted from the server")
                items.append(RemoteItem(row["id"], target, ref, deleted=True))
                continue
            spans = found[0].get("observations") or []
            ref["environment"] = (spans or found)[0].get("environment")
            ref["trace"] = None if kind == "SESSION" else found[0]["id"]
            # On v4, judges score a trace by way of its root observation.
            roots = [span["id"] for span in spans if kind == "TRACE" and _is_root(span)]
            subjects = [*(("observation", root) for root in roots), (kind.lower(), key)]
            theirs = [scores.score_of(s, configs) for each in subjects for s in said.get(each, ())]
            target = tracing.target_of(_KINDS[kind], key, media.restored(found), self._project)
            items.append(
                RemoteItem(
                    row["id"], target, ref, comments=remarks[kind][key], scores=tuple(theirs)
                )
            )
        return Taken(items, more=len(items) == count)

    def _open(self, queue: RemoteQueue, count: int) -> list[Json]:
        """Unfiltered, since among the pending ones every completion would shift the pages."""
        found: dict[str, Json] = {}
        totals: set[int] = set()

        def read(number: Json) -> tuple[list[Json], Json]:
            number = number or 1
            page = self._api.get(items_route(queue.id), page=number, limit=PAGE)
            totals.add(total := page["meta"]["totalItems"])
            for place, row in enumerate(page["data"], (number - 1) * PAGE):
                row["depth"] = total - place
            return page["data"], number + 1 if number < page["meta"]["totalPages"] else None

        for _ in range(_MOST_LISTINGS):
            totals.clear()
            for page in tracing.search(queue.memo, read):
                pending = (row for row in page if row["status"] == "PENDING")
                found |= {row["id"]: row for row in pending if row["id"] not in queue.here}
                if len(found) >= count:
                    return list(found.values())[:count]
            if len(totals) == 1:  # Otherwise items came or went, and others slipped between pages.
                break
        return list(found.values())

    def renew(
        self, queue: RemoteQueue, items: Sequence[ItemRef], minutes: int | None
    ) -> dict[str, Standing]:
        statuses = self._api.statuses(queue.id, items)
        return {k: "completed" if s else "gone" for k, s in statuses.items() if s != "PENDING"}

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        reviews = [entry for entry in entries if entry.review]
        results = iter(Reviewer(self._api, self._contents, remember).push(reviews))
        send = {"comment": comments.send, "row": dataset_items.send}
        return [
            next(results) if e.review else send[e.kind](self._api, e, remember) for e in entries
        ]


def _is_root(observation: Json) -> bool:
    return bool(observation.get("isRootObservation") or not observation.get("parentObservationId"))
