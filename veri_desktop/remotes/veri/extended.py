"""Our team server's additions: batches, long holds, and work that is safe to send twice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Forbidden
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import (
    Ability,
    Account,
    Cause,
    Delivered,
    Entry,
    ItemRef,
    Refused,
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    RemoteReview,
    RemoteScore,
    Result,
    Standing,
    Taken,
)
from veri_desktop.domain.reviews import Review, Score
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.remotes.http import Rejected, SignedOut, Unreachable
from veri_desktop.remotes.veri.plain import PlainVeri
from veri_desktop.remotes.veri.shapes import path, row_pages

R = TypeVar("R", bound=wire.Reply)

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
        if "results" in said.features:
            abilities.add("results")
        users = self._call(wire.UserList, "GET", "users").users
        people = tuple(user.name for user in users if user.role != "app" and not user.revoked_at)
        return replace(account, abilities=frozenset(abilities), people=people)

    def _capabilities(self, *, is_ours: bool) -> wire.Capabilities | None:
        """Another server may turn away a route that it lacks in any manner."""
        try:
            said = wire.Capabilities.model_validate(self.http.get(wire.CAPABILITIES_PATH))
        except (Rejected, ValueError):
            return None
        except (SignedOut, Unreachable) as error:
            if is_ours or error.code not in ("signed_out", "web_page"):
                raise
            return None
        usable = said.protocol == wire.PROTOCOL and {"checkout", "submit"} <= set(said.features)
        return said if usable else None

    def _call(
        self,
        reply: type[R],
        method: str,
        *names: str,
        body: wire.Message | None = None,
        **params: Any,
    ) -> R:
        sent = body and body.model_dump(mode="json")
        return reply.model_validate(
            self.http.send(method, path(wire.PREFIX, *names), sent, params).json()
        )

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        if not self._extended:
            return super().queues(known)
        listed = self._call(wire.QueueList, "GET", "queues", include_archived="true")
        return [_queue(view) for view in listed.queues]

    def configs(self) -> list[RemoteConfig]:
        if not self._extended:
            return super().configs()
        every = self._call(wire.ConfigList, "GET", "configs").configs
        return [_config(config) for config in every if config.version == config.latest_version]

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        if not self._extended:
            return super().take(queue, count, minutes, request_id)
        asked = wire.Checkout(id=request_id, count=count, minutes=_allowed(minutes))
        given = self._call(wire.Items, "POST", "queues", queue.id, "checkout", body=asked)
        items = [
            _item(view, view.verdicts, held_for=view.held_until and view.held_until - given.now)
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
            holds = self._call(wire.Holds, "POST", "queues", queue.id, "renew", body=asked)
            standings |= {key: until - holds.now for key, until in holds.held.items()}
            standings |= {k: "reserved" if s == "pending" else s for k, s in holds.lost.items()}
            # One whose hold was ended, as by a review since undone, has to be checked out again.
            if free := [key for key in holds.lost if standings[key] == "reserved"]:
                again = wire.Checkout(id=new_id(), item_ids=free, minutes=asked.minutes)
                given = self._call(wire.Items, "POST", "queues", queue.id, "checkout", body=again)
                standings |= {v.id: v.held_until - given.now for v in given.items if v.held_until}
        return standings

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        if not self._extended:
            return super().push(entries, remember)
        body = wire.Submission(entries=[self._entry(entry) for entry in entries])
        results = self._call(wire.Results, "POST", "submit", body=body).results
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
        every = self._call(wire.ConfigList, "GET", "configs").configs
        same = (c for c in every if (c.id, c.version) == (config.id, config.version))
        return next((c.version_id for c in same), config.id)

    def my_reviews(self, queue: RemoteQueue) -> list[RemoteReview]:
        found: list[Review] = []
        more = self._extended
        while more:
            after = queue.memo.get("cursor", 0)
            page = self._call(wire.ReviewPage, "GET", "queues", queue.id, "reviews", after=after)
            found += page.reviews
            queue.memo["cursor"], more = page.cursor, page.has_more
        configs = {pin.ref.get("version_id", ""): pin for pin in queue.pins}
        if any(review.answers.keys() - configs.keys() for review in found):
            every = self._call(wire.ConfigList, "GET", "configs").configs
            configs |= {config.version_id: _config(config) for config in every}
        return [RemoteReview(r, configs) for r in found if r.answers.keys() <= configs.keys()]

    def reviewed(self, queue: RemoteQueue) -> Iterator[list[RemoteItem]]:
        after, more = "", True
        while more:
            page = self._call(wire.ResultPage, "GET", "queues", queue.id, "results", after=after)
            configs = {config.version_id: _config(config) for config in page.configs}
            others = {key: name for key, name in page.people.items() if key not in self._me}
            yield [
                _item(
                    view,
                    view.scores,
                    reviews=tuple(
                        RemoteReview(r, configs, others.get(r.reviewer_id)) for r in view.revisions
                    ),
                )
                for view in page.items
            ]
            if more := page.has_more:
                after = page.items[-1].id

    def dataset_rows(self, name: str) -> Iterator[dict[int, Json]]:
        for rows in row_pages(self.http, name, 0, limit=200):
            yield {each["row_id"]: each["row"] for each in rows}

    def verdicts(
        self, queue: RemoteQueue, item: ItemRef
    ) -> tuple[list[RemoteScore], Content | None]:
        if not self._extended:
            return [], None
        said = self._call(wire.Verdicts, "POST", "queues", queue.id, "items", item.id, "verdicts")
        return list(map(_score, said.scores)), said.content.unpacked() if said.content else None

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
        return _queue(self._call(wire.QueueView, *where, body=change))

    def save_config(self, config: RemoteConfig) -> RemoteConfig:
        if not self._extended:
            return super().save_config(config)
        if config.id:
            change = wire.ConfigChange(spec=config.spec, archived=config.archived)
            saved = self._call(wire.ConfigList, "PATCH", "configs", config.id, body=change)
        else:
            new = wire.NewConfig(name=config.name, spec=config.spec)
            saved = self._call(wire.ConfigList, "POST", "configs", body=new)
        return _config(max(saved.configs, key=lambda each: each.version))

    def upload(self, queue: RemoteQueue, items: Sequence[RemoteItem]) -> list[ItemRef]:
        if not self._extended:
            raise Forbidden("This server takes no uploads.")
        body = wire.Upload(targets=list(map(_upload, items)), queue=queue.id)
        sent = body.model_dump(mode="json", exclude_unset=True)
        reply = self.http.send("POST", path(wire.PREFIX, "targets"), sent).json()
        return list(map(ItemRef, wire.Uploaded.model_validate(reply).item_ids))


def _allowed(minutes: int | None) -> int | None:
    return minutes and min(minutes, wire.MAX_CHECKOUT_MINUTES)


def _config(config: ScoreConfig) -> RemoteConfig:
    archived, ref = config.archived_at is not None, {"version_id": config.version_id}
    return RemoteConfig(config.id, config.name, config.spec, config.version, archived, ref)


def _queue(view: wire.QueueView) -> RemoteQueue:
    queue, reviewers = view.queue, tuple(reviewer.name for reviewer in view.reviewers)
    pins, archived = tuple(map(_config, queue.pins)), queue.archived_at is not None
    return RemoteQueue(
        queue.id,
        queue.settings,
        pins,
        view.counts,
        archived,
        reviewers,
        created_at=queue.created_at,
    )


def _item(view: wire.ItemView | wire.ReviewedItem, scores: list[Score], **more: Any) -> RemoteItem:
    target = view.target
    content = target.content.unpacked() if target.content else Content.of()
    listed = (target.kind, target.application, target.preview, target.occurred_at, target.thread_id)
    return RemoteItem(
        view.id,
        NewTarget(target.external_id, target.digest, content, *listed),
        deleted=target.content is None,
        comments=tuple(view.comments),
        scores=tuple(map(_score, scores)),
        **more,
    )


def _score(score: Score) -> RemoteScore:
    said = (score.answer, score.source, score.author_name, score.reasoning, score.error)
    return RemoteScore(_config(score.config), *said)


def _result(entry: Entry, result: wire.Result) -> Result:
    if result.refused is None:
        return Delivered()
    cause = _CAUSES.get(result.refused.code, "other")
    if result.refused.code == "invalid" and entry.kind != "comment":
        cause = "rubric" if entry.review else "dataset"
    return Refused(cause, result.refused.message)


def _upload(item: RemoteItem) -> wire.UploadedTarget:
    target = item.target
    scores = [
        wire.UploadedScore(
            pin=f"{score.config.id}@{score.config.version}",
            answer=score.answer,
            source="judge" if score.source == "judge" else "api",
            author=score.author[:200],
            reasoning=score.reasoning,
            error=score.error,
        )
        for score in item.scores
    ]
    listed = ("external_id", "kind", "application", "preview", "occurred_at", "thread_id")
    return wire.UploadedTarget.checked(
        content=wire.PackedContent.of(target.content),
        scores=scores,
        **{name: getattr(target, name) for name in listed},
    )
