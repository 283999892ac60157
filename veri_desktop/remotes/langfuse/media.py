"""Puts back the pictures that Langfuse took out of a trace, so that they are there offline."""

import base64
import re
from contextlib import closing
from urllib.parse import urlsplit

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.remotes.http import Http, Rejected, SignedOut, Unreachable
from veri_desktop.remotes.langfuse.api import Api

# A field called “data” holds bare base64, and any other a data URL.
_TOKEN = re.compile(
    r'(?P<field>"data\\*": ?\\*")?'
    r"@@@langfuseMedia:type=(?P<type>image/[\w.+-]+)\|id=(?P<id>[\w-]+)\|source=\w+@@@"
)
_LARGEST_BYTES = 10_000_000
_ROOM_PER_ITEM = 20_000_000


class Media:
    """A token stays as it is where its file is not a picture, is too large, or cannot be had."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._fetched: dict[str, str | None] = {}
        self._silent_hosts: set[str] = set()

    def restored(self, records: list[Json]) -> list[Json]:
        room = _ROOM_PER_ITEM

        def picture(token: re.Match[str]) -> str:
            nonlocal room
            if token["id"] not in self._fetched:
                self._fetched[token["id"]] = self._fetch(token["id"])
            data = self._fetched[token["id"]]
            if data is None or (room := room - len(data)) < 0:
                return token[0]
            return (token["field"] or f"data:{token['type']};base64,") + data

        text = exact_json.dumps(records)
        if "@@@langfuseMedia" not in text:
            return records
        return list(exact_json.DECODER.decode(_TOKEN.sub(picture, text)))

    def _fetch(self, media_id: str) -> str | None:
        about = self._api.find(f"/media/{media_id}")
        if about is None or about["contentLength"] > _LARGEST_BYTES:
            return None
        link = urlsplit(about["url"])
        if link.scheme not in ("http", "https") or link.netloc in self._silent_hosts:
            return None
        try:
            # The link is signed, lasts an hour, and leads to storage that must not see our key.
            with closing(Http(f"{link.scheme}://{link.netloc}", self._api.http.pause)) as storage:
                return base64.b64encode(storage.send("GET", about["url"]).content).decode()
        except Unreachable:
            self._silent_hosts.add(link.netloc)  # Often a name that only the server can resolve.
        except Rejected, SignedOut:
            pass
        return None
