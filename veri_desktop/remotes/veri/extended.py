"""Our team server's additions: batches, long holds, and work that is safe to send twice."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id
from veri_desktop.domain.remote import (
    Ability,
    Account,
    Cause,
    Delivered,
    Entry,
    ItemRef,
    Refused,
    RemoteConfig,
    RemoteQueue,
    RemoteReview,
    RemoteScore,
    Result,
    Standing,
    Taken,
)
from veri_desktop.domain.reviews import Review
from veri_desktop.domain.sync_wording import LONGEST_TRIP_MINUTES
from veri_desktop.domain.targets import Content
from veri_desktop.remotes.http import Rejected, SignedOut, Unreachable
from veri_desktop.remotes.veri.plain import PlainVeri
from veri_desktop.remotes.veri.wired import call, config_of, item_of, queue_of, score_of

_CAUSES: dict[str, Cause] = {
    "not_found": "gone",
    "content_deleted": "dataset",
    "dataset_format": "dataset",
    "forbidden": "forbidden",
    "already_reviewed": "finished",
}


class Veri(PlainVeri):
    _extended = False

    def hello(self) -> Account:
        account, me = self._who()
        said = self._capabilities(is_ours=me.get("plan") == "self-hosted")
        self._extended = said is not None
        if said is None:
            return self._plain_account(account, me)
        if said.user.role == "app":
            raise SignedOut("This key is an app’s, which cannot review. Use a person’s key.")
        self.http.per_minute, self.batch_size = None, 500
        abilities: set[Ability] = {"holds", "long_holds", "skip", "verdicts", "all_settings"}
        abilities |= {name for name in ("amend", "comments") if name in said.features}
        if said.user.role != "admin" or "manage" not in said.features:
            return replace(account, abilities=frozenset(abilities))
        abilities |= {"manage_queues", "manage_configs", "assign", "publish"}
        abilities |= {name for name in ("results", "users", "fill") if name in said.features}
        users = call(self.http, wire.UserList, "GET", "users").users
        people = tuple(user.name for user in users if user.role != "app" and not user.revoked_at)
        return replace(account, abilities=frozenset(abilities), people=people)

    def _capabilities(self, *, is_ours: bool) -> wire.Capabilities | None:
        """Another server may turn away a route that it lacks in any manner."""
        try:
            said = wire.Capabilities.model_validate(self.http.get(wire.CAPABILITIES_PATH))
        except Rejected, ValueError:
            return None
        except (SignedOut, Unreachable) as error:
            if is_ours or error.code not in ("signed_out", "web_page"):
                raise
            return None
        usable = said.protocol == wire.PROTOCOL and {"checkout", "submit"} <= set(said.features)
        return said if usable else None

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        if not self._extended:
            return super().queues(known)
        listed = call(self.http, wire.QueueList, "GET", "queues", include_archived="true")
        return [queue_of(view) for view in listed.queues]

    def configs(self) -> list[RemoteConfig]:
        if not self._extended:
            return super().configs()
        every = call(self.http, wire.ConfigList, "GET", "configs").configs
        return [config_of(config) for config in every if config.version == config.latest_version]

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        if not self._extended:
            return super().take(queue, count, minutes, request_id)
        asked = wire.Checkout(id=request_id, count=count, minutes=_allowed(minutes))
        given = call(self.http, wire.Items, "POST", "queues", queue.id, "checkout", body=asked)
        items = [
            item_of(view, view.verdicts, held_for=view.held_until and view.held_until - given.now)
            for view in given.items
        ]
        return Taken(items, more=given.cut_short or len(items) == count)

    def renew(
        self, queue: RemoteQueue, items: Sequence[ItemRef], minutes: int | None
    ) -> dict[str, Standing]:
        standings: dict[str, Standing] = {}
        for start in range(0, len(items) if self._extended else 0, wire.MAX_BATCH):
            ids = [item.id for item in items[start : start + wire.MAX_BATCH]]
            asked = wire.Renewal(item_ids=ids, minutes=_allowed(minutes))
            holds = call(self.http, wire.Holds, "POST", "queues", queue.id, "renew", body=asked)
            standings |= {key: until - holds.now for key, until in holds.held.items()}
            standings |= {k: "reserved" if s == "pending" else s for k, s in holds.lost.items()}
            # One whose hold was ended, as by a review since undone, has to be checked out again.
            if free := [key for key in holds.lost if standings[key] == "reserved"]:
                again = wire.Checkout(id=new_id(), item_ids=free, minutes=asked.minutes)
                given = call(
                    self.http, wire.Items, "POST", "queues", queue.id, "checkout", body=again
                )
                standings |= {v.id: v.held_until - given.now for v in given.items if v.held_until}
        return standings

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        if not self._extended:
            return super().push(entries, remember)
        body = wire.Submission(entries=[self._entry(entry) for entry in entries])
        results = call(self.http, wire.Results, "POST", "submit", body=body).results
        return [_result(entry, result) for entry, result in zip(entries, results, strict=True)]

    def _entry(self, entry: Entry) -> wire.Entry:
        queue_id, item_id = entry.queue.id, entry.item.id
        if entry.review:
            answers = {self._version_id(config): answer for config, answer in entry.answers}
            return wire.ReviewEntry.of(entry.review, queue_id, item_id=item_id, answers=answers)
        where: dict[str, Any] = {"queue_id": queue_id, "item_id": item_id}
        if entry.kind == "comment":
            return wire.CommentEntry(id=entry.id, body=entry.text, **where)
        if entry.dataset and entry.row:
            return wire.RowEntry(id=entry.id, dataset=entry.dataset, row=entry.row, **where)
        return wire.ReleaseEntry(**where)

    def _version_id(self, config: RemoteConfig) -> str:
        if "version_id" in config.ref:
            return str(config.ref["version_id"])
        # It was read before the server had our additions.
        every = call(self.http, wire.ConfigList, "GET", "configs").configs
        same = (c for c in every if (c.id, c.version) == (config.id, config.version))
        return next((c.version_id for c in same), config.id)

    def my_reviews(self, queue: RemoteQueue) -> list[RemoteReview]:
        found: list[Review] = []
        more = self._extended
        while more:
            after = queue.memo.get("cursor", 0)
            page = call(
                self.http, wire.ReviewPage, "GET", "queues", queue.id, "reviews", after=after
            )
            found += page.reviews
            queue.memo["cursor"], more = page.cursor, page.has_more
        configs = {pin.ref.get("version_id", ""): pin for pin in queue.pins}
        if any(review.answers.keys() - configs.keys() for review in found):
            every = call(self.http, wire.ConfigList, "GET", "configs").configs
            configs |= {config.version_id: config_of(config) for config in every}
        return [RemoteReview(r, configs) for r in found if r.answers.keys() <= configs.keys()]

    def verdicts(
        self, queue: RemoteQueue, item: ItemRef
    ) -> tuple[list[RemoteScore], Content | None]:
        if not self._extended:
            return [], None
        said = call(
            self.http, wire.Verdicts, "POST", "queues", queue.id, "items", item.id, "verdicts"
        )
        return list(map(score_of, said.scores)), said.content.unpacked() if said.content else None

    def save_queue(self, queue: RemoteQueue) -> RemoteQueue:
        if not self._extended:
            return super().save_queue(queue)
        change = wire.QueueChange(
            settings=queue.settings,
            pins=[f"{pin.id}@{pin.version}" for pin in queue.pins],
            reviewers=list(queue.reviewers),
            archived=queue.archived,
        )
        where = ("PUT", "queues", queue.id) if queue.id else ("POST", "queues")
        return queue_of(call(self.http, wire.QueueView, *where, body=change))

    def save_config(self, config: RemoteConfig) -> RemoteConfig:
        if not self._extended:
            return super().save_config(config)
        if config.id:
            change = wire.ConfigChange(spec=config.spec, archived=config.archived)
            saved = call(self.http, wire.ConfigList, "PATCH", "configs", config.id, body=change)
        else:
            new = wire.NewConfig(name=config.name, spec=config.spec)
            saved = call(self.http, wire.ConfigList, "POST", "configs", body=new)
        return config_of(max(saved.configs, key=lambda each: each.version))


def _allowed(minutes: int | None) -> int | None:
    return minutes and min(minutes, LONGEST_TRIP_MINUTES)


def _result(entry: Entry, result: wire.Result) -> Result:
    if result.refused is None:
        return Delivered()
    cause = _CAUSES.get(result.refused.code, "other")
    if result.refused.code == "invalid" and entry.kind != "comment":
        cause = "rubric" if entry.review else "dataset"
    return Refused(cause, result.refused.message)
