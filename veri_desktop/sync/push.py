"""Drains the outbox. Call it inside `Link.talking`."""

import sys
from dataclasses import replace
from functools import cache, partial

from veri_desktop.domain.errors import VeriError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.remote import Delivered, Entry, Refused, Result
from veri_desktop.domain.wording import counted
from veri_desktop.remotes.http import Failing, Rejected
from veri_desktop.store import sending
from veri_desktop.store.cache import queue_for_remote
from veri_desktop.sync.link import Link

# Enough to find one bad entry in a batch by halves. Any more, and it is the server.
_MOST_FAILURES_IN_A_ROW = 12


def push(
    link: Link, *, hurry: bool = False, batches: int = sys.maxsize, report: Report = silently
) -> int:
    """Sends all that is due, and says how much arrived. In a `hurry`, undo gets no time."""
    sender, queue_of = _Sender(link), cache(partial(queue_for_remote, link.database))
    for _ in range(batches):
        with link.database.read() as tx:
            due = sending.due(tx, link.connection.id, link.remote.batch_size, hurry=hurry)
            batch = sending.entries(tx, due, link.connection.account.name, queue_of) if due else []
        if not batch:
            break
        report(Progress(0, f"Sending: {counted(sender.delivered, 'change')} so far"))
        sender.send(_worth_sending(link, batch))
    return sender.delivered


def _worth_sending(link: Link, batch: list[Entry]) -> list[Entry]:
    """Leaves out the undoing of what never arrived. A skip that stays here is an undoing too."""
    for entry in batch:
        if entry.review and entry.review.outcome == "skipped" and not link.connection.can("skip"):
            entry.review = replace(entry.review, outcome="retracted")
    idle = [e for e in batch if e.review and e.review.outcome == "retracted" and not e.amends]
    if idle:
        with link.write() as tx:
            sending.drop(tx, idle)
    return [entry for entry in batch if entry not in idle]


class _Sender:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._failures = 0
        self.delivered = 0

    def send(self, batch: list[Entry]) -> None:
        with self._link.write() as tx:
            batch = sending.claim(tx, batch)
        if not batch:
            return
        try:
            results = self._attempt(batch)
        except (Failing, Rejected) as error:
            self._isolate(batch, error)
            return
        self._failures = 0
        self._settle(batch, results)

    def _attempt(self, batch: list[Entry]) -> list[Result]:
        link, http = self._link, self._link.remote.http
        writes = http.writes

        def remember() -> None:
            with link.write() as tx:
                sending.remember(tx, batch)

        try:
            with http.understanding():
                results = link.remote.push(batch, remember)
                return [result for _, result in zip(batch, results, strict=True)]
        except VeriError:
            with link.write() as tx:
                sending.remember(tx, batch)
                if http.writes == writes:
                    sending.unclaim(tx, batch)
            for entry in batch:
                entry.tried |= http.writes > writes
            raise

    def _isolate(self, batch: list[Entry], error: Failing | Rejected) -> None:
        """One bad entry must not hold up the rest, so a batch that fails is tried in halves."""
        self._failures += 1
        if len(batch) == 1 and isinstance(error, Rejected):
            self._failures = 0
            refusal = Refused("forbidden" if error.status == 403 else "other", str(error))
            self._settle(batch, [refusal])
            return
        if len(batch) == 1:
            with self._link.write() as tx:
                sending.put_off(tx, batch[0])
        if isinstance(error, Failing) and (
            error.retry_after or self._failures >= _MOST_FAILURES_IN_A_ROW
        ):
            raise error
        self._link.greet()
        if len(batch) > 1:
            self.send(batch[: len(batch) // 2])
            self.send(batch[len(batch) // 2 :])

    def _settle(self, batch: list[Entry], results: list[Result]) -> None:
        outcomes = list(zip(batch, results, strict=True))
        refused = [(e, result) for e, result in outcomes if isinstance(result, Refused)]
        rest = [(e, result) for e, result in outcomes if not isinstance(result, Refused)]
        for start in range(0, len(rest), 100):
            with self._link.write() as tx:
                sending.settle(tx, rest[start : start + 100])
        self.delivered += sum(isinstance(r, Delivered) and e.kind != "release" for e, r in rest)
        if refused:
            self._link.greet()  # A proxy, or a server that is switched off, refuses everything.
            for some in self._link.in_steps(refused):
                with self._link.write() as tx:
                    sending.settle(tx, some)
