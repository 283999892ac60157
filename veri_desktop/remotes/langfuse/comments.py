"""Sends and reads comments."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import Delivered, Entry, Refused, Result, Unconfirmed
from veri_desktop.domain.reviews import Comment, Reviewer
from veri_desktop.remotes.http import Rejected
from veri_desktop.remotes.langfuse.api import PAGE, PREFIX, Api, user_name

PATIENCE_SECONDS = 60  # For a slow first request to land.

_LENGTH = 2300  # The limit is 5,000 UTF-16 units, and a signature follows.
_SIGNED = re.compile(r"(?s)(?P<text>.*)\n\n— (?P<name>.{1,200}) \[(?P<id>\w+)\.(?P<part>\d{1,6})\]")


def send(api: Api, entry: Entry, remember: Callable[[], None]) -> Result:
    """A comment has no id of ours, so it carries a mark to look for. A long one goes in parts."""
    memo, text, ref = entry.memo, entry.text.strip(), entry.item.ref
    where = {"objectType": ref["type"], "objectId": ref["id"]}
    length = _LENGTH * (2 if max(text, default="") <= "\uffff" else 1)
    while part := text[(done := memo.setdefault("parts", 0)) * length :][:length]:
        mark = f"[{entry.id}.{done + 1}]"
        if "tried_at" in memo:
            if any(mark in each["content"] for each in api.numbered("/comments", **where)):
                entry.memo = memo = {"parts": done + 1}
                continue
            if abs(time.time() - memo["tried_at"]) < PATIENCE_SECONDS:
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


def read(api: Api, kind: str, ids: Sequence[str]) -> dict[str, tuple[Comment, ...]]:
    """By the id of the trace, observation or session."""
    rows: dict[str, list[Json]] = {key: [] for key in ids}
    for row in _listed(api, kind, list(rows)):
        rows.get(row["objectId"], []).append(row)
    return {key: _joined(found) for key, found in rows.items()}


def _listed(api: Api, kind: str, ids: Sequence[str]) -> Iterator[Json]:
    """No filter takes several ids, so this reads the whole project's if that is fewer requests."""
    if len(ids) > 1:
        first = api.get("/comments", objectType=kind, page=1, limit=PAGE)
        if (pages := first["meta"]["totalPages"]) <= len(ids):
            yield from first["data"]
            yield from api.numbered("/comments", 2, objectType=kind) if pages > 1 else ()
            return
    for key in ids:
        yield from api.numbered("/comments", objectType=kind, objectId=key)


def _joined(rows: list[Json]) -> tuple[Comment, ...]:
    """One of ours gets back its author, its id and all of its parts."""
    heads: dict[str, tuple[str, datetime]] = {}
    parts: dict[str, dict[int, str]] = {}
    for row in rows:
        said = (row["content"], user_name(row), row["id"], "1")
        text, name, key, part = ours.groups() if (ours := _SIGNED.fullmatch(said[0])) else said
        heads.setdefault(key, (name, datetime.fromisoformat(row["createdAt"])))
        parts.setdefault(key, {})[int(part)] = text
    texts = {key: "".join(found[n] for n in sorted(found)) for key, found in parts.items()}
    return tuple(
        Comment(key, "", Reviewer("", name), texts[key], at) for key, (name, at) in heads.items()
    )
