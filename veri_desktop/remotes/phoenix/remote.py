"""The `Remote` for Phoenix."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.remote import (
    Ability,
    Account,
    Entry,
    ItemRef,
    RemoteConfig,
    RemoteQueue,
    Result,
    Standing,
    Taken,
)
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Http, Rejected, SignedOut, Unreachable
from veri_desktop.remotes.phoenix import shapes
from veri_desktop.remotes.phoenix.reading import KINDS, Source, queue_fields
from veri_desktop.remotes.phoenix.writing import Writer
from veri_desktop.remotes.protocol import Remote

_OLDEST = (15, 0)  # Before this, an example has no id, and some filters are silently ignored.
_AMENDS_FROM = (20, 26)  # The first that is known to delete, and to keep a note, by identifier.


class Phoenix(Remote):
    batch_size = 100

    def __init__(self, http: Http, credentials: dict[str, str]) -> None:
        self.http = http
        if credentials.get("key"):
            http.client.headers["authorization"] = f"Bearer {credentials['key']}"
        self._me: str | None = None  # None where nobody signs in.
        self._projects: dict[str, str] = {}

    def hello(self) -> Account:
        try:
            text = self.http.send("GET", "/arize_phoenix_version").text.strip()
            version = tracing.version_of(text)
        except Rejected, ValueError:
            raise Unreachable(f"{self.http.host} is not a Phoenix. Check the address.") from None
        if version < _OLDEST:
            raise Unreachable(f"This is Phoenix {text}, and 15.0 or later is needed.", "too_old")
        user = self.http.get("/v1/user")["data"]
        if user.get("role") == "VIEWER":
            raise SignedOut("This key is a viewer’s, who cannot annotate. Use a member’s key.")
        self._me = user.get("id")
        self._projects = {p["id"]: p["name"] for p in shapes.pages(self.http, "/v1/projects")}
        abilities: set[Ability] = {"comments", "manage_queues", "all_settings", "any_scope"}
        if version >= _AMENDS_FROM:
            abilities.add("amend")
        who = (self._me or "anonymous", user.get("username") or "anonymous")
        return Account(*who, frozenset(abilities), queue_fields(self._projects))

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        configs = shapes.configs(self.http) if known else {}
        found = []
        for queue in known:
            pins = tuple(configs[pin.id] for pin in queue.pins if pin.id in configs)
            if pins and queue.definition["project"] in self._projects:
                found.append(replace(queue, pins=pins))
        return found

    def configs(self) -> list[RemoteConfig]:
        return list(shapes.configs(self.http).values())

    def datasets(self) -> list[str]:
        return [each["name"] for each in shapes.pages(self.http, "/v1/datasets")]

    def save_queue(self, queue: RemoteQueue) -> RemoteQueue:
        given = {
            field.name: field.chosen(queue.definition) for field in queue_fields(self._projects)
        }
        configs = shapes.configs(self.http)
        if not queue.pins:
            raise Invalid("A queue needs at least one score config.")
        for pin in queue.pins:
            if pin.id not in configs:
                raise Invalid(f"“{pin.name}” is not one of Phoenix’s annotation configs.")
        if queue.settings.target_type not in KINDS:
            raise Invalid("A queue from Phoenix holds traces, spans or threads (its sessions).")
        queue = replace(queue, id=queue.id or new_id(), definition=given)
        Source(self.http, queue, self._me).check()
        return replace(queue, pins=tuple(configs[pin.id] for pin in queue.pins))

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        project = self._projects.get(queue.definition["project"], "")
        items = Source(self.http, queue, self._me).take(count, self.configs(), project)
        return Taken(items, more=len(items) == count)

    def renew(
        self, queue: RemoteQueue, items: Sequence[ItemRef], minutes: int | None
    ) -> dict[str, Standing]:
        done = Source(self.http, queue, self._me).done_elsewhere(item.id for item in items)
        return dict.fromkeys(done, "completed")

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        return Writer(self.http, self._me, remember).push(entries)
