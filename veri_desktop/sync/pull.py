"""Brings queues, items and holds up to date. Call these inside `Link.talking`."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from veri_desktop.domain import sync_wording
from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, Invalid, NotFound, VeriError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Taken
from veri_desktop.remotes.http import Rejected
from veri_desktop.store import (
    cache,
    cached_items,
    cached_results,
    items,
    queues,
    reviewers,
    reviews,
    sending,
)
from veri_desktop.sync.link import Link

_MOST_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Checkout:
    asked: int
    granted: int
    held_until: datetime | None  # The earliest, by this computer's clock.
    repeated: bool  # The server gave the same item again rather than one more.

    @property
    def summary(self) -> str:
        return sync_wording.taken(self.asked, self.granted, self.held_until, repeated=self.repeated)


def everything(link: Link, watching: str | None = None) -> None:
    """`watching` is the queue on screen, whose items held ahead are renewed too."""
    with link.database.read() as tx:
        cached = [queues.get(tx, each) for each in cache.queue_ids(tx, link.connection.id)]
        totals = {queue.id: queues.counts(tx, queue.id).total for queue in cached}
    for queue in cached:
        # The listing that follows shows what became of a queue that is refused.
        with suppress(Rejected):
            if not queue.archived_at:
                finish_request(link, queue)
            if totals[queue.id] and not queue.archived_at:
                _my_reviews(link, queue)
                renew(link, queue, ahead_too=queue.id == watching)
    listing(link)
    verdicts(link)


def listing(link: Link) -> None:
    if link.connection.account.queue_fields:
        link.greet()  # Their choices come with the account, and change.
    connection_id = link.connection.id
    with link.database.read() as tx:
        ids = cache.queue_ids(tx, connection_id)
        known = [cache.queue(tx, queue_id) for queue_id in ids]
        in_use = {queue_id for queue_id in ids if queues.counts(tx, queue_id).total}
    configs = link.remote.configs() if link.connection.can("manage_queues") else []
    found, dataset_names = link.remote.queues(known), link.remote.datasets()
    present = []
    # Most are as they were, and every write makes the reviewer's next one wait.
    for queue in found:
        before, queue_id = link.listed.get(f"queue {queue.id}", (None, ""))
        if before != queue or queue_id in in_use:
            with link.write() as tx:
                queue_id = cache.store_queue(tx, connection_id, queue)
            link.listed[f"queue {queue.id}"] = (queue, queue_id)
        present.append(queue_id)
    link.listed = {key: was for key, was in link.listed.items() if was[1] in ("", *present)}
    for config in configs:
        if link.listed.get(f"config {config.id}") != (config, ""):
            with link.write() as tx:
                cache.store_config(tx, connection_id, config)
            link.listed[f"config {config.id}"] = (config, "")
    with link.write() as tx:
        cache.archive_missing(tx, connection_id, present)
        cache.store_datasets(tx, connection_id, dataset_names)


def take(
    link: Link,
    queue: Queue,
    count: int,
    *,
    offline: bool,
    minutes: int | None = None,
    report: Report = silently,
) -> Checkout:
    """Takes `count` more items. Those that a lost reply left held on the server count first."""
    with link.database.read() as tx:
        had = cached_items.kept_offline(tx, queue.id)
        had = {key: until for key, until in had.items() if until and until > tx.now}
    granted, seen, more, repeated = set(finish_request(link, queue)), set[str](), True, False
    while len(granted) < count and more and not repeated:
        report(Progress(len(granted) / count, f"{len(granted):,} of {count:,} items"))
        wanted = min(count - len(granted), _MOST_AT_ONCE)
        request = {"id": new_id(), "count": wanted, "minutes": minutes, "offline": offline}
        taken, still_open = _ask(link, queue, request)
        ids = {item.id for item in taken.items}
        more, repeated = taken.more, bool(ids) and ids <= seen
        seen |= ids
        granted |= set(still_open) - had.keys()
    with link.database.read() as tx:
        kept = cached_items.kept_offline(tx, queue.id)
    until = min(filter(None, map(kept.get, granted)), default=None)
    return Checkout(count, len(granted), until, repeated)


def finish_request(link: Link, queue: Queue) -> list[str]:
    """Asks again for items whose reply was lost, so that none is left held with nobody on it."""
    with link.database.read() as tx:
        request = cache.request(tx, queue.id)
    return _ask(link, queue, request, again=True)[1] if request else []


def _ask(
    link: Link, queue: Queue, request: dict[str, Any], *, again: bool = False
) -> tuple[Taken, list[str]]:
    there, writes = cache.queue_for_remote(link.database, queue.id), link.remote.http.writes
    if link.connection.can("long_holds"):
        with link.write() as tx:
            cache.save_request(tx, queue.id, request)
    try:
        taken = link.remote.take(there, request["count"], request["minutes"], request["id"])
    except VeriError as error:
        if isinstance(error, Rejected) or (not again and link.remote.http.writes == writes):
            with link.write() as tx:
                cache.save_request(tx, queue.id, None)
        raise
    still_open = []
    for some in link.in_steps(taken.items, lambda item: len(item.target.content.source)):
        with link.write() as tx:
            still_open += cached_items.store(
                tx, queue, some, offline=request["offline"], minutes=request["minutes"]
            )
    with link.write() as tx:
        cache.save_memo(tx, queue.id, there.memo)
        cache.save_request(tx, queue.id, None)
    return taken, still_open


def renew(link: Link, queue: Queue, *, ahead_too: bool) -> None:
    with link.database.read() as tx:
        places = cached_items.to_renew(tx, queue, ahead_too=ahead_too)
    for minutes in {place.minutes for place in places}:
        alike = [place for place in places if place.minutes == minutes]
        there = cache.queue_for_remote(link.database, queue.id)
        standings = link.remote.renew(there, list(map(cached_items.ref_of, alike)), minutes)
        # From the back, so that an item that leaves has few after it to move up.
        for start in reversed(range(0, len(alike), 200)):
            ours = {p.item_id: standings.get(p.remote_id) for p in alike[start : start + 200]}
            with link.write() as tx:
                cached_items.record_standings(tx, queue.id, ours)


def _my_reviews(link: Link, queue: Queue) -> None:
    """Takes in what this person did elsewhere to items that are here. Ids make it count once."""
    there = cache.queue_for_remote(link.database, queue.id)
    memo = dict(there.memo)
    found = link.remote.my_reviews(there)
    for start in range(0, len(found), _MOST_AT_ONCE):
        page = found[start : start + _MOST_AT_ONCE]
        with link.database.read() as tx:
            item_ids = cached_items.ids_here(tx, queue.id, [said.review.item_id for said in page])
            known = reviews.latest_revisions(tx, [said.review.id for said in page])
        for review, configs, _ in page:
            if review.item_id not in item_ids or known.get(review.id, 0) >= review.revision:
                continue
            # Nothing that a server says replaces work that has not reached it.
            with suppress(Conflict, Invalid, NotFound), link.write() as tx:
                if sending.unsettled(tx, [review.id]):
                    continue
                answers = {
                    cache.store_config(tx, queue.connection_id, configs[key]).version_id: answer
                    for key, answer in review.answers.items()
                }
                item_id, me = item_ids[review.item_id], reviewers.me(tx).id
                ours = replace(review, answers=answers, item_id=item_id, reviewer_id=me)
                reviews.submit(tx, queue, ours, restoring=True, send=False)
                sending.note_received(tx, review.id, review.revision)
    if there.memo != memo:
        with link.write() as tx:
            cache.save_memo(tx, queue.id, there.memo)


def verdicts(link: Link) -> None:
    with link.database.read() as tx:
        places = cached_items.wanting_verdicts(tx, link.connection.id)
    for place in places:
        there = cache.queue_for_remote(link.database, place.queue_id)
        try:
            scores, content = link.remote.verdicts(there, cached_items.ref_of(place))
        except Rejected:
            scores, content = [], None
        with link.write() as tx:
            target_id = items.get(tx, place.queue_id, place.item_id).target_id
            writer = cached_results.Writer(queues.get(tx, place.queue_id))
            writer.add_scores(tx, {target_id: scores})
            if content:
                cached_items.replace_content(tx, target_id, content)
            cached_items.want_verdicts(tx, place.item_id, False)
