"""Reads traces, observations and sessions, by the routes that this server has."""

import json
from collections.abc import Iterable, Iterator, Sequence

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_object
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Failing, Rejected, Unreachable
from veri_desktop.remotes.langfuse.api import Api
from veri_desktop.remotes.langfuse.scores import V3_FROM

_COLUMNS = {"TRACE": "traceId", "OBSERVATION": "id", "SESSION": "sessionId"}
_WHOLE = "core,basic,io,metadata,model,usage,trace_context"
_EVER = "1970-01-01T00:00:00Z"  # Without a start, an operator's default window hides old traces.
_CUT_AT = 200  # Metadata values, unless they are asked for by name.
_HEAVY_PAGE = 2_500_000  # The cloud's replies stop at 5 MB.


def _any_of(column: str, ids: Sequence[str]) -> str:
    condition = {"type": "stringOptions", "column": column, "operator": "any of", "value": ids}
    return json.dumps([condition], separators=(",", ":"))


def _grouped(rows: Iterable[Json], column: str) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {}
    for row in rows:
        found.setdefault(row[column], []).append(row)
    return found


class Contents:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._legacy: bool | None = None
        self._limit = 1000
        self._long_keys: set[str] = set()

    def read(self, kind: str, ids: Sequence[str], *, whole: bool = True) -> dict[str, list[Json]]:
        """Each one's traces, as records. Those that have been deleted are left out.

        Unless `whole`, the records may lack their content.
        """
        if not ids:
            return {}
        if self._legacy is None:
            self._legacy = self._probe()
        try:
            found = (
                self._read_v3(kind, ids, whole) if self._legacy else self._read(kind, ids, whole)
            )
            # A missing route is not a deleted trace, and the server may have been upgraded.
            if not (self._legacy and set(ids) - found.keys()) or self._probe():
                return found
        except Rejected as error:
            if error.status != 404:
                raise
        self._legacy = None
        raise Unreachable(f"The routes of {self._api.http.host} have changed. Try again.")

    def _probe(self) -> bool:
        if self._api.find("/v2/observations", limit=1, fields="core") is not None:
            return False
        if self._api.find("/traces", limit=1, fields="core") is not None:
            return True
        raise Unreachable(f"{self._api.http.host} has no route that reads traces.")

    def _read(self, kind: str, ids: Sequence[str], whole: bool) -> dict[str, list[Json]]:
        """Every observation, not only roots: a trace can have several of those, or none."""
        column, rows = _COLUMNS[kind], list[Json]()
        for some in tracing.batches(ids, around=9):
            found = self._observations(column, some, _WHOLE if whole else "core,basic")
            metadata = (pair for row in found for pair in as_object(row.get("metadata")).items())
            if cut := {k for k, v in metadata if len(str(v)) >= _CUT_AT} - self._long_keys:
                self._long_keys |= cut
                found = self._observations(column, some, _WHOLE)
            rows += found
        rows.sort(key=lambda row: row["startTime"])
        return {
            key: [{"id": k, "observations": v} for k, v in _grouped(found, "traceId").items()]
            for key, found in _grouped(rows, column).items()
        }

    def _observations(self, column: str, ids: Sequence[str], fields: str) -> list[Json]:
        asked = {"filter": _any_of(column, ids), "fields": fields}
        if self._long_keys and fields == _WHOLE:
            asked["expandMetadata"] = ",".join(next(tracing.batches(sorted(self._long_keys), 40)))
        rows, cursor = list[Json](), None
        while True:
            try:
                page = self._api.get("/v2/observations", limit=self._limit, cursor=cursor, **asked)
            except (Rejected, Failing) as error:
                too_much = isinstance(error, Failing) or error.status in (413, 414, 422)
                if not too_much or self._limit == len(ids) == 1:
                    self._limit = 1000
                    raise
                self._limit, half = max(self._limit // 2, 1), len(ids) // 2
                parts = filter(None, (ids[:half], ids[half:]))
                return [row for part in parts for row in self._observations(column, part, fields)]
            rows += page["data"]
            size = sum(len(str(row.get(k))) for row in page["data"] for k in ("input", "output"))
            if size > _HEAVY_PAGE:
                self._limit = max(len(page["data"]) // 2, 1)
            elif size < _HEAVY_PAGE // 4 and len(page["data"]) == self._limit:
                self._limit = min(self._limit * 2, 1000)
            if not (cursor := page["meta"].get("cursor")):  # An empty page need not be the last.
                return rows

    def _read_v3(self, kind: str, ids: Sequence[str], whole: bool) -> dict[str, list[Json]]:
        """In batches where lists are known to filter by id, and what those miss one by one."""
        if kind == "OBSERVATION":
            listed = self._listed("/observations", "id", ids)
            found = {row["id"]: [{"id": row["traceId"], "observations": [row]}] for row in listed}
        else:
            column, fields = (
                "id" if kind == "TRACE" else "sessionId",
                "core,io" if whole else "core",
            )
            heads = list(self._listed("/traces", column, ids, fromTimestamp=_EVER, fields=fields))
            below = self._listed("/observations", "traceId", [h["id"] for h in heads if whole])
            spans = _grouped(below, "traceId")
            found = _grouped((h | {"observations": spans.get(h["id"], [])} for h in heads), column)
        for key in dict.fromkeys(key for key in ids if key not in found):
            one = self._api.find(f"/{kind.lower()}s/{tracing.quoted(key)}")
            if one and kind == "OBSERVATION":
                found[key] = [{"id": one["traceId"], "observations": [one]}]
            elif one and (records := one["traces"] if kind == "SESSION" else [one]):
                found[key] = records
        return found

    def _listed(self, route: str, column: str, ids: Sequence[str], **more: str) -> Iterator[Json]:
        for some in tracing.batches(ids if self._api.version >= V3_FROM else (), around=9):
            rows = self._api.numbered(route, filter=_any_of(column, some), **more)
            yield from {(row.get("traceId"), row["id"]): row for row in rows}.values()
