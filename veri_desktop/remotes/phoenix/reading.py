"""Finds the items of a queue that is defined here: what its filter matches and nobody has done."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Any

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import first
from veri_desktop.domain.remote import QueueField, RemoteConfig, RemoteItem, RemoteQueue
from veri_desktop.domain.targets import TargetKind
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Http, Rejected
from veri_desktop.remotes.phoenix import shapes
from veri_desktop.remotes.phoenix.shapes import in_project, pages

KINDS: dict[TargetKind, str] = {"trace": "trace", "span": "span", "thread": "session"}

_SPAN_FILTERS = ("span_kind", "status_code", "name", "parent_id", "start_time", "end_time")
_SPAN_EXAMPLE = "span_kind:LLM metadata.tier:gold"


def queue_fields(projects: dict[str, str]) -> tuple[QueueField, ...]:
    hint = "Optional: error_count > 0, or for spans span_kind:LLM"
    return QueueField("project", "Project", choices=projects), QueueField("filter", "Filter", hint)


def _span_filter(text: str) -> dict[str, Any]:
    params: dict[str, list[str]] = {}
    try:
        terms = [term.partition(":") for term in shlex.split(text)]
    except ValueError:
        raise Invalid("Filter: a quotation mark is not closed.") from None
    for key, _, value in terms:
        if not (key and value):
            raise Invalid(f"Filter: for spans, write it like {_SPAN_EXAMPLE}")
        name = key.lower() if key.lower() in _SPAN_FILTERS else "attribute"
        params.setdefault(name, []).append(f"{key}:{value}" if name == "attribute" else value)
    return params


class Source:
    def __init__(self, http: Http, queue: RemoteQueue, me: str | None) -> None:
        self._http, self._queue, self._me = http, queue, me
        self._project, self._kind = queue.definition["project"], KINDS[queue.settings.target_type]
        self._route = in_project(self._project, f"{self._kind}s")
        text = queue.definition.get("filter", "").strip()
        self._filter = _span_filter(text) if self._kind == "span" else {"filter": text or None}

    def check(self) -> None:
        try:
            self._http.get(self._route, limit=1, **self._filter)
        except Rejected as error:
            raise Invalid(f"{'Project' if error.status == 404 else 'Filter'}: {error}") from None
        if self._filter.get("filter"):
            try:
                self._http.get(self._route, limit=1, filter="(")
            except Rejected:
                return
            # A parameter that the server does not know is ignored, so everything would match.
            raise Invalid(f"Filter: this Phoenix is too old to filter {self._kind}s.")

    def is_done(self, annotations: Iterable[Json]) -> bool:
        """Whether this person, or enough others, have answered every question."""
        answered: dict[str, set[str]] = {}
        for each in annotations:
            if each["annotator_kind"] == "HUMAN":
                person = each.get("user_id") or str(first(each.get("metadata"), "reviewer"))
                answered.setdefault(person, set()).add(each["name"])
        asked = {pin.name for pin in self._queue.pins}
        people = [person for person, names in answered.items() if asked <= names]
        return self._me in people or len(people) >= self._queue.settings.reviews_per_item

    def done_elsewhere(self, ids: Iterable[str]) -> list[str]:
        """What was sent from here is on an open item only while its review is being fixed."""

        def is_ours(each: Json) -> bool:
            return bool(first(each.get("metadata"), "queue_id") == self._queue.id)

        found = shapes.annotations(self._http, self._project, self._kind, ids)
        return [key for key, said in found.items() if self.is_done(filterfalse(is_ours, said))]

    def take(self, count: int, configs: Iterable[RemoteConfig], name: str) -> list[RemoteItem]:
        rows, said = self._open(count)
        traces_of = self._traces(rows)
        if self._kind == "trace":  # Judges mostly score a trace's root span.
            roots = {_root(found[0]): key for key, found in traces_of.items()}
            on_roots = shapes.annotations(self._http, self._project, "span", roots)
            for span_id, found in on_roots.items():
                said[roots[span_id]] = found + said.get(roots[span_id], [])
        by_name, items = {config.name: config for config in configs}, []
        for key, records in traces_of.items():
            notes = [each for each in said.get(key, ()) if shapes.is_comment(each)]
            scores = [shapes.score_of(a, by_name) for a in said.get(key, ()) if a not in notes]
            ref = {"project": self._project, "kind": self._kind}
            if self._kind != "session":
                ref["span"] = _root(records[0])
            target = tracing.target_of(self._queue.settings.target_type, key, records, name)
            around: dict[str, Any] = {
                "comments": tuple(map(shapes.comment_of, notes)),
                "scores": tuple(filter(None, scores)),
            }
            items.append(RemoteItem(key, target, ref, **around))
        return items

    def _open(self, count: int) -> tuple[dict[str, Json], dict[str, list[Json]]]:
        """Rows of the server's list, and their annotations, by id."""
        memo, size = self._queue.memo, min(max(count, 100), 1000)
        if memo.get("of") != [self._route, self._filter]:  # The queue has been edited.
            memo |= {"of": [self._route, self._filter], "cursor": None}

        def read(cursor: Json) -> tuple[list[Json], Json]:
            asked = {"limit": size, "cursor": cursor, "order": "desc", **self._filter}
            page = self._http.get(self._route, **asked)
            return page["data"], page["next_cursor"]

        rows: dict[str, Json] = {}
        said: dict[str, list[Json]] = {}
        for page in tracing.search(memo, read):
            by_id = {row.get("context", row)[f"{self._kind}_id"]: row for row in page}
            fresh = [key for key in by_id if key not in self._queue.here and key not in rows]
            found = shapes.annotations(self._http, self._project, self._kind, fresh)
            for key in fresh:
                if len(rows) < count and not self.is_done(found.get(key, ())):
                    rows[key], said[key] = by_id[key], found.get(key, [])
            if len(rows) == count:
                break
        return rows, said

    def _traces(self, rows: dict[str, Json]) -> dict[str, list[Json]]:
        """Each item's records. One that was deleted a moment ago is left out."""
        if self._kind == "span":
            return {key: [{"spans": [span]}] for key, span in rows.items()}
        wanted = {
            key: [t["trace_id"] for t in row.get("traces", [row])] for key, row in rows.items()
        }
        spans = self._spans([trace_id for ids in wanted.values() for trace_id in ids])
        found = {
            key: [{"trace_id": each, "spans": spans[each]} for each in ids if spans[each]]
            for key, ids in wanted.items()
        }
        return {key: records for key, records in found.items() if records}

    def _spans(self, trace_ids: Sequence[str]) -> dict[str, list[Json]]:
        """All of them, not only roots: a trace's root may never have arrived."""
        found: dict[str, list[Json]] = {trace_id: [] for trace_id in trace_ids}
        for some in tracing.batches(trace_ids):
            for span in pages(self._http, in_project(self._project, "spans"), trace_id=some):
                found[span["context"]["trace_id"]].insert(0, span)  # Any other is a wrong reply.
        return found


def _root(record: Json) -> str:
    ids = {span["context"]["span_id"] for span in record["spans"]}
    root = min(record["spans"], key=lambda span: (span.get("parent_id") in ids, span["start_time"]))
    return str(root["context"]["span_id"])
