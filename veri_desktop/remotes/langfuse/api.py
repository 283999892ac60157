"""Langfuse's public API: its two ways of paging, its rate limits, and its queues' items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import ItemRef
from veri_desktop.remotes.http import Http, Rejected, Unreachable
from veri_desktop.remotes.tracing import Version, quoted

PREFIX = "/api/public"
PAGE = 100

_MOST_WAITS = 3
_LONGEST_WAIT_SECONDS = 65  # Limits are by the minute, except the day's on deleting scores.


def items_route(queue_id: str, item_id: str = "") -> str:
    return f"/annotation-queues/{quoted(queue_id)}/items/{quoted(item_id)}".rstrip("/")


def user_name(row: Json) -> str:
    """A project's keys cannot look up its members."""
    return f"Langfuse user {row.get('authorUserId') or ''}".strip()


class Api:
    def __init__(self, http: Http) -> None:
        self.http = http
        self.version: Version = ()
        self.project_id = ""

    def call(self, method: str, route: str, body: Json = None, **params: Any) -> Json:
        """For what is safe to repeat. It waits out a limit, which a big checkout can reach."""
        for _ in range(_MOST_WAITS):
            try:
                return self.http.json(method, PREFIX + route, body, params)
            except Unreachable as outage:
                if not 0 < outage.retry_after <= _LONGEST_WAIT_SECONDS:
                    raise
                self.http.pause(outage.retry_after)
        return self.http.json(method, PREFIX + route, body, params)

    def get(self, route: str, **params: Any) -> Json:
        return self.call("GET", route, **params)

    def find(self, route: str, method: str = "GET", body: Json = None, **params: Any) -> Json:
        """None for a 404."""
        try:
            return self.call(method, route, body, **params)
        except Rejected as error:
            if error.status != 404:
                raise
            return None

    def numbered(self, route: str, start: int = 1, /, **params: Any) -> Iterator[Json]:
        number = last = start
        while number <= last:
            page = self.get(route, page=number, limit=PAGE, **params)
            yield from page["data"]
            number, last = number + 1, page["meta"]["totalPages"]

    def cursored(self, route: str, **params: Any) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.get(route, cursor=cursor, limit=PAGE, **params)
            yield from page["data"]
            if not (cursor := page["meta"].get("cursor")):  # An empty page need not be the last.
                return

    def statuses(self, queue_id: str, items: Sequence[ItemRef]) -> dict[str, str | None]:
        """None for an item that has been removed.

        New items come in at the front, so an item's `depth` from the back says which page to read.
        """
        listed: dict[str, str] = {}
        if len(items) > 1:
            first = self.find(items_route(queue_id), page=1, limit=PAGE)
            if first is None:
                return dict.fromkeys(item.id for item in items)
            total, rows = first["meta"]["totalItems"], first["data"]
            on_page = Counter((total - item.ref["depth"]) // PAGE + 1 for item in items)
            for number in (n for n, count in on_page.items() if n > 1 and count > 1):
                rows += self.get(items_route(queue_id), page=number, limit=PAGE)["data"]
            listed = {row["id"]: row["status"] for row in rows}
        # Pages shift, so being on none of them proves nothing.
        return {item.id: listed.get(item.id) or self._status(queue_id, item.id) for item in items}

    def _status(self, queue_id: str, item_id: str) -> str | None:
        item = self.find(items_route(queue_id, item_id))
        return str(item["status"]) if item else None
