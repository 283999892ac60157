"""Copies what was made here to a server: score configs, and a queue with its items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from veri_desktop.domain.calibration import same_scale
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.queues import Item, Queue
from veri_desktop.domain.remote import (
    Delivered,
    Entry,
    ItemRef,
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    RemoteScore,
)
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import digest_of
from veri_desktop.domain.wording import counted
from veri_desktop.remotes.veri import admin
from veri_desktop.store import (
    cache,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
    served,
)
from veri_desktop.store.database import Transaction
from veri_desktop.sync.link import Link

_ITEMS_PER_UPLOAD = 200
_CHARACTERS_PER_UPLOAD = 8_000_000


def on_server(link: Link, configs: Sequence[RemoteConfig]) -> tuple[RemoteConfig, ...]:
    """The server's own if it asks the same question under that name, or else a new one."""
    there = [] if all(config.id for config in configs) else link.remote.configs()

    def find(config: RemoteConfig) -> RemoteConfig:
        found = _same_or_new(config, there)
        return found if found.id else link.remote.save_config(found)

    return tuple(config if config.id else find(config) for config in configs)


def _same_or_new(config: RemoteConfig, there: Sequence[RemoteConfig]) -> RemoteConfig:
    """One of `there`, or else `config` under a name that is free."""
    name, number = config.name, 1
    while namesakes := [other for other in there if other.name.casefold() == name.casefold()]:
        for other in namesakes:
            if other.spec == config.spec and not other.archived:
                return other
        number += 1
        name = f"{config.name}-{number}"
    return replace(config, name=name)


@dataclass(slots=True)
class Published:
    queue_id: str = ""
    items: int = 0
    reviews: int = 0
    left_out: int = 0  # Items whose content was deleted, and reviews that the server refused.

    @property
    def summary(self) -> str:
        mine = f", with {self.reviews:,} of your reviews" if self.reviews else ""
        rest = f" {self.left_out:,} could not go." if self.left_out else ""
        return f"Published {counted(self.items, 'item')}{mine}.{rest}"


class Publisher:
    def __init__(self, link: Link, queue: Queue) -> None:
        self._link, self._queue = link, queue
        self._versions = admin.versions(link.remote.http)
        self._configs: dict[str, RemoteConfig] = {}  # By the config's id here: any version there.
        pins = tuple(map(self._config, queue.pins))
        namesakes = (
            q for q in link.remote.queues([]) if q.settings.name.casefold() == queue.name.casefold()
        )
        there = next(namesakes, None)
        if there and (there.archived or [p.id for p in there.pins] != [p.id for p in pins]):
            message = f"{link.connection.name} has another queue called “{queue.name}”."
            raise Conflict(f"{message} Rename this one first.")
        self._there = there or link.remote.save_queue(RemoteQueue("", queue.settings, pins))
        with link.write() as tx:
            self.done = Published(cache.store_queue(tx, link.connection.id, self._there))

    def _config(self, config: ScoreConfig) -> RemoteConfig:
        """The versions of one config stay so there, or its judge could not be calibrated."""
        if config.id not in self._configs:
            found = _same_or_new(RemoteConfig("", config.name, config.spec), self._versions)
            with self._link.database.read() as tx:
                history = [] if found.id else score_configs.versions(tx, config.id)
            for version in history:
                found = self._add(found, version)
            self._configs[config.id] = found
        family = self._configs[config.id]
        same = (v for v in self._versions if (v.id, v.spec) == (family.id, config.spec))
        return next(same, None) or self._add(family, config)

    def _add(self, family: RemoteConfig, version: ScoreConfig) -> RemoteConfig:
        self._versions.append(self._link.remote.save_config(replace(family, spec=version.spec)))
        return self._versions[-1]

    def _answered(self, config: ScoreConfig) -> RemoteConfig:
        """The queue there has only ever pinned today's versions."""
        pins = (p for p in self._queue.pins if p.id == config.id)
        return self._config(next((p for p in pins if same_scale(p.spec, config.spec)), config))

    def send_after(self, position: int) -> int:
        """Says how far it got."""
        batch: list[tuple[Item, RemoteItem]] = []
        room = _CHARACTERS_PER_UPLOAD
        with self._link.database.read() as tx:
            for item in items.page(tx, self._queue.id, after=position, limit=_ITEMS_PER_UPLOAD):
                position, whole = item.position, self._whole(tx, item)
                self.done.left_out += whole is None
                if whole:
                    batch.append((item, whole))
                    if (room := room - len(whole.target.content.source)) < 0:
                        break
        if batch:
            ids = admin.upload(self._link.remote.http, self._there, [whole for _, whole in batch])
            self.done.items += len(ids)
            self._send_reviews({key: item for (item, _), key in zip(batch, ids, strict=True)})
        return position

    def _whole(self, tx: Transaction, item: Item) -> RemoteItem | None:
        target = served.whole(tx, item.target_id)
        if target is None:
            return None
        judged = tuple(
            RemoteScore(
                self._config(s.config), s.answer, s.source, s.author_name, s.reasoning, s.error
            )
            for s in scores.on_target(tx, item.target_id)
            if s.source != "human"
        )
        return RemoteItem("", target, scores=judged)

    def _send_reviews(self, item_of: dict[str, Item]) -> None:
        link, entries = self._link, []
        with link.database.write() as tx:
            me = reviewers.me(tx).id
        with link.database.read() as tx:
            pinned = queues.ever_pinned(tx, self._queue.id)
            mine = {key: reviews.standing(tx, item.id, me) for key, item in item_of.items()}
        for remote_id, review in mine.items():
            if review:
                entry = Entry(
                    kind="review",
                    id=digest_of(f"{review.id} {self._there.id}"),
                    queue=self._there,
                    item=ItemRef(remote_id),
                    author=link.connection.account.name,
                    created_at=tx.now,
                    answers=tuple(
                        (self._answered(pinned[k]), a) for k, a in review.answers.items()
                    ),
                )
                entry.review = replace(review, id=entry.id)
                entries.append(entry)
        results = link.remote.push(entries, lambda: None) if entries else []
        delivered = sum(isinstance(result, Delivered) for result in results)
        self.done.reviews += delivered
        self.done.left_out += len(results) - delivered
