"""Copies what was made here to a server: score configs, and a queue with its items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
from veri_desktop.domain.targets import NewTarget, digest_of
from veri_desktop.domain.wording import counted
from veri_desktop.remotes.veri import admin
from veri_desktop.store import (
    cache,
    items,
    queues,
    reviewers,
    reviews,
    scores,
    targets,
)
from veri_desktop.store.database import Transaction
from veri_desktop.sync.link import Link

_ITEMS_PER_UPLOAD = 200
_CHARACTERS_PER_UPLOAD = 8_000_000


def on_server(link: Link, configs: Sequence[RemoteConfig]) -> tuple[RemoteConfig, ...]:
    """The server's own if it asks the same question under that name, or else a new one."""
    if all(config.id for config in configs):
        return tuple(configs)
    there = {config.name.casefold(): config for config in link.remote.configs()}

    def find(config: RemoteConfig) -> RemoteConfig:
        name, number = config.name, 1
        while (same := there.get(name.casefold())) and (same.archived or same.spec != config.spec):
            number += 1
            name = f"{config.name}-{number}"
        return same or link.remote.save_config(replace(config, name=name))

    return tuple(config if config.id else find(config) for config in configs)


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
        self._configs: dict[str, RemoteConfig] = {}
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
        if config.version_id not in self._configs:
            wanted = RemoteConfig("", config.name, config.spec)
            (self._configs[config.version_id],) = on_server(self._link, [wanted])
        return self._configs[config.version_id]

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
        target = targets.get(tx, item.target_id)
        if target.content is None:
            return None
        listed = (target.kind, target.application, item.preview, target.occurred_at)
        judged = tuple(
            RemoteScore(
                self._config(s.config), s.answer, s.source, s.author_name, s.reasoning, s.error
            )
            for s in scores.on_target(tx, target.id)
            if s.source != "human"
        )
        new = NewTarget(target.external_id, "", target.content, *listed)
        return RemoteItem("", new, scores=judged)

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
                    answers=tuple((self._config(pinned[k]), a) for k, a in review.answers.items()),
                )
                entry.review = replace(review, id=entry.id)
                entries.append(entry)
        results = link.remote.push(entries, lambda: None) if entries else []
        delivered = sum(isinstance(result, Delivered) for result in results)
        self.done.reviews += delivered
        self.done.left_out += len(results) - delivered
