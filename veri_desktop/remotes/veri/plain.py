"""A server that has Veri's documented routes and nothing more."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from veri_desktop.domain.errors import Forbidden, Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import (
    Ability,
    Account,
    Delivered,
    Entry,
    Refused,
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    Result,
    Taken,
)
from veri_desktop.domain.times import as_nanoseconds, as_time
from veri_desktop.remotes.http import Http, Rejected, SignedOut, Unreachable
from veri_desktop.remotes.protocol import Remote
from veri_desktop.remotes.veri import shapes
from veri_desktop.remotes.veri.finishing import Finisher
from veri_desktop.remotes.veri.shapes import QUEUES, pages, path

_REQUESTS_PER_MINUTE = 110  # The limit is 120 a key, which other tools may be using too.
_DETAILS_LAST_SECONDS = 600
_EVALUATORS = "/v1/evaluators"


class PlainVeri(Remote):
    batch_size = 1

    def __init__(self, http: Http, credentials: dict[str, str]) -> None:
        self.http = http
        http.client.headers["authorization"] = f"Bearer {credentials['key']}"
        self._me: set[str] = set()
        self._finisher = Finisher(http, self._me)
        self._versions: dict[tuple[str, int], RemoteConfig] = {}  # They never change.
        self._details: dict[str, tuple[float, Json]] = {}

    def _who(self) -> tuple[Account, Json]:
        try:
            me = self.http.get("/v1/me")
        except Rejected as error:
            if error.status == 403:
                raise SignedOut(f"{self.http.host} did not accept the key.") from None
            raise Unreachable(f"{self.http.host} has no Veri API. Check the address.") from None
        self._me |= {str(me[name]) for name in ("user_id", "email") if me.get(name)}
        workspace = (me.get("workspace") or {}).get("id")
        name = me.get("name") or me.get("email") or me["user_id"]
        return Account(f"{workspace} {me['user_id']}", str(name), frozenset()), me

    def _plain_account(self, account: Account, me: Json) -> Account:
        self.http.per_minute, self.batch_size = _REQUESTS_PER_MINUTE, 1
        try:
            self.http.get(QUEUES)
        except Rejected as error:
            if error.status != 400:
                raise
            raise Unreachable(
                f"Evals are switched off for this workspace. Its owner can turn them on. “{error}”",
                "evals_off",
            ) from None
        abilities: set[Ability] = {"holds", "skip"}
        if me.get("role", "admin") == "admin":
            abilities |= {"manage_queues", "manage_configs"}
        return replace(account, abilities=frozenset(abilities))

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        self._finisher.give_back()
        before = {queue.id: queue for queue in known}
        found = []
        for listed in pages(self.http, QUEUES, include_archived="true"):
            if listed.get("archived_at") and listed["id"] not in before:
                continue
            if not listed.keys() >= {"instructions", "reservation_minutes"}:
                listed = self._details_of(listed["id"]) | listed
            found.append(self._queue(listed))
        return found

    def _details_of(self, queue_id: str) -> Json:
        """A request for each queue at every sync would use up the rate limit."""
        read_at, shape = self._details.get(queue_id, (0, None))
        if shape is None or time.monotonic() - read_at > _DETAILS_LAST_SECONDS:
            shape = self.http.get(path(QUEUES, queue_id))
            self._details[queue_id] = (time.monotonic(), shape)
        return shape

    def _queue(self, shape: Json) -> RemoteQueue:
        settings, counts = shapes.settings_of(shape), shapes.counts_of(shape)
        try:
            pins = tuple(self._pin(p["evaluator_id"], p["version"]) for p in shape["evaluators"])
        except (Invalid, Rejected) as error:
            why = f"One of its questions cannot be read. {error}"
            return RemoteQueue(
                shape["id"], settings.model_copy(update={"description": why}), (), counts, True
            )
        archived, made = bool(shape.get("archived_at")), as_nanoseconds(shape.get("created_at"))
        return RemoteQueue(shape["id"], settings, pins, counts, archived, created_at=as_time(made))

    def _pin(self, evaluator_id: str, version: int) -> RemoteConfig:
        if (evaluator_id, version) not in self._versions:
            shape = self.http.get(path(_EVALUATORS, evaluator_id), version=version)
            self._versions[evaluator_id, version] = shapes.config_of(shape)
        return self._versions[evaluator_id, version]

    def configs(self) -> list[RemoteConfig]:
        found = []
        for listed in pages(self.http, _EVALUATORS):
            with suppress(Invalid):  # One that we cannot ask is of no use in a queue.
                found.append(self._pin(listed["id"], listed["latest_version"]))
        return found

    def datasets(self) -> list[str]:
        with suppress(Rejected):
            listed = pages(self.http, "/v1/datasets")
            return [each["name"] for each in listed if each.get("format") in (None, "eval")]
        return []

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        self._finisher.give_back()
        given = self.http.post(path(QUEUES, queue.id, "items", "next"))
        if not given:
            return Taken([], more=False)
        item_id, context = given["item"]["id"], given.get("context")
        ids = shapes.target_ids(given["item"], context)
        target = shapes.target_of(item_id, ids, context, queue.settings.target_type)
        held_for = timedelta(minutes=queue.settings.reservation_minutes)
        deleted = context in (None, {"deleted": True})
        return Taken([RemoteItem(item_id, target, ids, held_for, deleted)], more=True)

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        return [self._push(entry, remember) for entry in entries]

    def _push(self, entry: Entry, remember: Callable[[], None]) -> Result:
        if entry.kind == "release":
            # Once the hold has ended, the item may be someone else's.
            if entry.held and not entry.tried:
                with suppress(Rejected):
                    route = path(QUEUES, entry.queue.id, "items", entry.item.id, "release")
                    self.http.send("POST", route)
            return Delivered()
        if entry.kind == "row":
            return self._finisher.row(entry, remember)
        # Only if the server has lost our additions since this was recorded.
        undoes = entry.review is None or entry.review.outcome == "retracted"
        if undoes or (entry.amends and not (entry.tried or entry.memo)):
            return Refused("other", "It no longer takes comments, or changes to a review.")
        return self._finisher.review(entry, remember)

    def save_queue(self, queue: RemoteQueue) -> RemoteQueue:
        changeable = ("name", "description", "instructions", "reservation_minutes")
        body = {name: getattr(queue.settings, name) for name in changeable}
        if not queue.id:
            body["target_type"] = queue.settings.target_type
            body["evaluators"] = [f"{pin.name}@{pin.version}" for pin in queue.pins]
            made = self.http.post(QUEUES, {name: value for name, value in body.items() if value})
            return self._queue(self.http.get(path(QUEUES, made["id"])))
        route = path(QUEUES, queue.id)
        self.http.send(*(("DELETE", route) if queue.archived else ("PATCH", route, body)))
        saved = self._queue(self.http.get(route))
        if saved.archived and not queue.archived:
            raise Forbidden("This server cannot restore an archived queue.")
        return saved

    def save_config(self, config: RemoteConfig) -> RemoteConfig:
        body, route = shapes.evaluator_of(config.spec), path(_EVALUATORS, config.id)
        if not config.id:
            made = self.http.post(_EVALUATORS, body | {"name": config.name})
            route = path(_EVALUATORS, made["id"])
        elif config.archived:
            self.http.send("DELETE", route)
        elif (now := shapes.config_of(self.http.get(route))).archived:
            raise Forbidden("This server cannot restore an archived score config.")
        elif now.spec != config.spec:
            self.http.send("POST", f"{route}/versions", body)
        self._versions.clear()
        return shapes.config_of(self.http.get(route))
