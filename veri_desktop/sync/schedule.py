"""What to do for one connection, and when, while the window is open."""

import random
import time
from collections.abc import Callable
from contextlib import suppress

from veri_desktop.domain.errors import Cancelled, VeriError
from veri_desktop.domain.queues import Queue
from veri_desktop.remotes.http import Rejected, SignedOut, Unreachable
from veri_desktop.store import cache, cached_items, queues, sending
from veri_desktop.store.database import Transaction
from veri_desktop.sync import pull
from veri_desktop.sync.link import Link
from veri_desktop.sync.push import push

_PULL_EVERY_SECONDS = 30
_LONGEST_BACKOFF_SECONDS = 30
_ASK_AGAIN_SECONDS = 15  # After a server had no more items to give.
_AHEAD, _LOW = 8, 4


class Schedule:
    def __init__(self, link: Link, timer: Callable[[], float] = time.monotonic) -> None:
        self._link, self._timer = link, timer
        self.watching: str | None = None  # The queue on screen.
        self.exhausted: str | None = None  # That queue, if the server has no more of it for us.
        self._pull_at = self._retry_at = self._take_at = 0.0
        self._failures = 0
        self._one_at_a_time = self._hurry = False
        self._taken_for: str | None = None

    def hurry(self) -> None:
        """Someone asked to sync now, or is quitting."""
        self._pull_at = self._retry_at = self._take_at = 0.0
        self._hurry = True

    def step(self) -> bool:
        """Does whatever is due. True if the queue on screen may have changed.

        It waits out any failure by itself, except `SignedOut`.
        """
        if self._timer() < self._retry_at:
            return False
        try:
            changed = self._work()
        except SignedOut, Cancelled:
            raise
        except VeriError as error:
            backoff = min(2**self._failures, _LONGEST_BACKOFF_SECONDS) * random.uniform(0.5, 1)
            asked = error.retry_after if isinstance(error, Unreachable) else 0
            self._failures, self._pull_at = min(self._failures + 1, 10), 0.0
            self._retry_at = self._timer() + max(backoff, asked)
            return self._failures == 1
        self._failures = 0
        return changed

    def _work(self) -> bool:
        link, watching, now = self._link, self.watching, self._timer()
        hurry, self._hurry = self._hurry, False
        if watching != self._taken_for:
            self._left(self._taken_for)
            self._taken_for, self.exhausted = watching, None
            self._take_at = self._pull_at = 0.0
        with link.database.read() as tx:
            queue = self._watched(tx, watching)
            ahead = cached_items.ahead(tx, queue.id) if queue else _AHEAD
            # Such a server gives the next item only once it has the last, so undo cannot wait.
            starved = bool(queue and self._one_at_a_time and not queues.counts(tx, queue.id).open)
            to_send = sending.due(tx, link.connection.id, 1, hurry=starved)
            curious = cached_items.wanting_verdicts(tx, link.connection.id)
        low, to_pull = ahead <= _LOW, now >= self._pull_at
        if not (hurry or to_send or curious or to_pull or (low and now >= self._take_at)):
            return False
        with link.talking():
            if hurry:
                with link.write() as tx:
                    sending.make_due(tx, link.connection.id)
            # A few batches at a time, so that a backlog never keeps the reviewer waiting.
            if push(link, hurry=hurry or starved, batches=10) and self._one_at_a_time:
                self._take_at = 0.0
            taking = queue is not None and low and now >= self._take_at
            if queue and taking:
                self._top_up(queue, _AHEAD - ahead)
            if now >= self._pull_at:
                pull.everything(link, watching)
                self._pull_at = self._timer() + _PULL_EVERY_SECONDS
            elif curious:
                pull.verdicts(link)
        return (taking and not ahead) or hurry or bool(curious)

    def _watched(self, tx: Transaction, queue_id: str | None) -> Queue | None:
        if queue_id not in cache.queue_ids(tx, self._link.connection.id):
            return None
        queue = queues.get(tx, str(queue_id))
        return None if queue.archived_at else queue

    def _top_up(self, queue: Queue, count: int) -> None:
        taken = pull.Checkout(count, 0, None, repeated=False)
        with suppress(Rejected):  # The next listing shows why.
            taken = pull.take(self._link, queue, count, offline=False)
        self._one_at_a_time |= taken.repeated
        exhausted = queue.id if taken.granted < count and not taken.repeated else None
        if exhausted and not self.exhausted:
            self._pull_at = 0.0  # The closing page needs today's counts.
        self.exhausted = exhausted
        if taken.granted < count:
            self._take_at = self._timer() + _ASK_AGAIN_SECONDS

    def _left(self, queue_id: str | None) -> None:
        """The window gives back what it knew of. More may have arrived as it was leaving."""
        with self._link.database.read() as tx:
            queue = self._watched(tx, queue_id)
        if queue:
            with self._link.write() as tx:
                cached_items.give_back(tx, queue.id, offline_too=False)
