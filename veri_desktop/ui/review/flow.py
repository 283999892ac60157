"""The flow of reviewing a queue, with no widgets: answers, the draft, moving on, and undo.

Each step is one transaction, and what is on screen changes only after it commits. A failed
write therefore leaves the reviewer on the same item with the same answers.
"""

import statistics
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from veri_desktop.domain import exact_json
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import Counts, Item, Queue
from veri_desktop.domain.reviews import Outcome, Reviewer, Score
from veri_desktop.domain.targets import ABSENT, Parts
from veri_desktop.store import (
    cached_items,
    comments,
    connections,
    dataset_sources,
    drafts,
    holds,
    items,
    outbox,
    queues,
    reviews,
    scores,
    targets,
)
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.tables import LOCAL
from veri_desktop.ui.review.sheet import Sheet, differs, load_sheet

_PACE_SAMPLE = 30
_LONGEST_COUNTED_PAUSE_SECONDS = 300


def _counts(tx: Transaction, queue: Queue) -> tuple[Counts, Counts, Counts]:
    """Of the items here, of the whole queue on its server, and of those here or still to come."""
    here = queues.counts(tx, queue.id)
    shown = queues.shown_counts(tx, queue, here)
    if shown is here or cached_items.any_offline(tx, queue.id):
        return here, shown, here
    to_come = max(0, min(shown.pending, queues.left_here(here, shown) - here.open))
    return here, shown, replace(here, pending=here.pending + to_come)


def unsaved_amendments(tx: Transaction, queue_id: str, reviewer_id: str) -> list[int]:
    """The positions of completed items that were edited, and then left without saving."""
    edited = drafts.on_completed(tx, queue_id, reviewer_id)
    return [position for position, draft, review in edited if differs(draft, review)]


class ReviewFlow:
    def __init__(
        self,
        database: Database,
        queue_id: str,
        reviewer: Reviewer,
        timer: Callable[[], float] = time.monotonic,
    ) -> None:
        self._database, self._me, self._timer = database, reviewer.id, timer
        self._last_activity = timer()
        self._unsaved = False
        self._asked_about: Sheet | None = None
        self.awaits_verdicts = False  # The server has been asked for those of the item on screen.
        self.sheet: Sheet | None = None  # None when nothing is left for this reviewer.
        with database.read() as tx:
            self.queue = queues.get(tx, queue_id)
            self.counts, self.shown, self.ahead = _counts(tx, self.queue)
            pace = reviews.recent_seconds(tx, queue_id, self._me, _PACE_SAMPLE)
        self._pace = deque(pace, _PACE_SAMPLE)

    @property
    def left(self) -> int:
        return queues.left_here(self.counts, self.shown)

    @property
    def seconds_left(self) -> float | None:
        if len(self._pace) < 3 or not self.ahead.open:
            return None
        return statistics.median(self._pace) * self.ahead.open

    def start(self) -> None:
        """Opens the item the reviewer left, if it is unfinished, and otherwise the next pending."""

        def step(tx: Transaction, queue: Queue) -> Item | None:
            position = drafts.bookmark(tx, queue.id, self._me) or 0
            left = items.at(tx, queue.id, position)
            if left is None:
                return self._next(tx, queue, after=0)
            held = not queue.archived_at and holds.reserve(tx, queue, left.id, self._me)
            if held or drafts.load(tx, left.id, self._me):
                return items.get(tx, queue.id, left.id)
            return self._next(tx, queue, after=0)

        self._move(step)

    def touch(self) -> None:
        """Notes that the sheet's draft was edited. `save` writes it."""
        self._count_time()
        self._unsaved = True

    def save(self) -> None:
        if self._unsaved:
            with self._database.write() as tx:
                self._save_draft(tx)
                assert self.sheet
                holds.renew(tx, self.queue, self.sheet.item.id, self._me)
            self._unsaved = False

    def complete(self, then: int | None = None) -> None:
        """Goes on to the item at position `then`, or else to the next pending one."""
        self._finish("completed", then)

    def skip(self, then: int | None = None) -> None:
        if self.sheet and self.sheet.review and self.sheet.review.outcome == "completed":
            raise Conflict("You have completed this item, so it cannot be skipped.")
        self._finish("skipped", then)

    def _finish(self, outcome: Outcome, then: int | None) -> None:
        sheet = self.sheet
        if sheet is None:
            return
        self._count_time()
        review = sheet.to_review(outcome, self._me, self.queue.settings.dataset)

        def step(tx: Transaction, queue: Queue) -> Item | None:
            if sheet.is_changed_by(review) and not reviews.submit(tx, self.queue, review):
                raise Conflict("This review was changed elsewhere. Your answers are still here.")
            self._post_comment(tx, sheet)
            if outcome == "completed":
                drafts.discard(tx, sheet.item.id, self._me)
            if then:
                return items.at(tx, queue.id, then)
            return self._next(tx, queue, after=sheet.item.position)

        self._move(step, keep_draft=outcome == "skipped")
        if sheet.review is None:
            self._pace.append(review.seconds)

    def later(self) -> None:
        """Gives the item back and moves on. It comes round again after the others."""
        if sheet := self.sheet:

            def step(tx: Transaction, queue: Queue) -> Item | None:
                self._post_comment(tx, sheet)
                return self._next(tx, queue, after=sheet.item.position)

            self._move(step)

    def undo(self) -> Outcome | None:
        """Returns to the last item finished, with its answers as a draft. Says what was undone."""
        outcome = None

        def step(tx: Transaction, queue: Queue) -> Item | None:
            nonlocal outcome
            undone = reviews.undo(tx, queue, self._me)
            if undone is None:
                return self.sheet.item if self.sheet else None
            outcome = undone.outcome
            if drafts.load(tx, undone.item_id, self._me) is None:
                drafts.save(tx, undone.item_id, self._me, undone.as_draft())
            self._release(tx)
            if not queue.archived_at:
                holds.reserve(tx, queue, undone.item_id, self._me)
            return items.get(tx, queue.id, undone.item_id)

        self._move(step)
        return outcome

    def browse(self, offset: int) -> None:
        """Shows a neighbour without reserving it. From the closing page, back is the last item."""
        here = self.sheet.item.position if self.sheet else self.counts.total + 1
        self.open(here + offset)

    def open(self, position: int) -> None:
        if 1 <= position <= self.counts.total:
            self._move(lambda tx, queue: items.at(tx, queue.id, position))

    def open_unsaved(self) -> None:
        self.save()
        with self._database.read() as tx:
            positions = unsaved_amendments(tx, self.queue.id, self._me)
        if not positions:
            raise Conflict("No completed item has unsaved changes.")
        here = self.sheet.item.position if self.sheet else 0
        self.open(next((position for position in positions if position > here), positions[0]))

    def release(self) -> None:
        """Gives back the item, so that nobody waits for it."""
        with self._database.write() as tx:
            self._release(tx)
            if self.queue.connection_id != LOCAL:
                cached_items.give_back(tx, self.queue.id, offline_too=False)

    def upcoming(self) -> Parts | None:
        """What finishing this item would show, as things stand."""
        with self._database.read() as tx:
            after = self.sheet.item.position if self.sheet else 0
            item = holds.peek_next(tx, self.queue, self._me, after=after)
            target = targets.get(tx, item.target_id) if item else None
        return target.read(blind=True) if target else None

    def refresh(self) -> None:
        """Takes in what other programs have changed. The draft on screen stays as it is."""
        with self._database.read() as tx:
            queue = queues.get(tx, self.queue.id)
            counts = _counts(tx, queue)
            given_back = self.sheet and not items.among(tx, queue.id, [self.sheet.item.id])
            if self.sheet and not given_back:
                self.sheet.refresh(tx, queue, self._me)
                if self.awaits_verdicts and not cached_items.wants_verdicts(tx, self.sheet.item.id):
                    self.sheet.target = targets.get(tx, self.sheet.target.id)
                    self.sheet.blind, self.awaits_verdicts = True, False
        more_to_do = self.sheet is None and counts[0].pending > self.counts.pending
        self.queue, (self.counts, self.shown, self.ahead) = queue, counts
        if given_back:
            self._unsaved = False
        if more_to_do or given_back:
            self.start()

    def post_comment(self) -> None:
        if sheet := self.sheet:
            with self._database.write() as tx:
                self._post_comment(tx, sheet)
                posted = comments.on_target(tx, sheet.target.id)
            sheet.draft.comment, sheet.comments = "", posted

    def use_dataset(self, name: str | None) -> None:
        """Sends this item to the dataset when it is completed, and later corrections too."""
        if self.sheet:
            with self._database.write() as tx:
                queue = queues.set_dataset(tx, self.queue, name)
                if name and self._is_final(tx):  # It can no longer travel inside the review.
                    dataset_sources.send_target(tx, name, self.sheet.target.id, self._correction())
                    name = None
            self.queue, self.sheet.draft.dataset = queue, name and queue.settings.dataset
            self.touch()
            self.save()

    def _is_final(self, tx: Transaction) -> bool:
        server, review = (
            connections.of(tx, self.queue.connection_id),
            self.sheet and self.sheet.review,
        )
        return bool(server and review and outbox.is_final(tx, server, review.id))

    def _correction(self) -> Json:
        text = self.sheet and self.sheet.review and self.sheet.review.correction
        return exact_json.loads(text) if text else ABSENT

    def reveal_verdicts(self) -> list[Score]:
        """Others' scores on this item. Later revisions record that they have been seen."""
        sheet = self.sheet
        if sheet is None:
            return []
        if self.queue.settings.blind and not (sheet.review and sheet.review.outcome == "completed"):
            closed = sheet.item.status in ("completed", "skipped")
            raise Conflict(
                "Complete this item first. Until then, other scores stay hidden."
                + " To read them without reviewing, open it under Traces." * closed
            )
        with self._database.write() as tx:
            found = [s for s in scores.on_target(tx, sheet.target.id) if s.author != self._me]
            server = connections.of(tx, self.queue.connection_id)
            if server and server.can("verdicts") and self._asked_about is not sheet:
                cached_items.want_verdicts(tx, sheet.item.id)
                self._asked_about, self.awaits_verdicts = sheet, True
            if found or sheet.withholds_verdicts:
                scores.mark_verdict_seen(tx, sheet.target.id, self._me)
        sheet.unblind()
        return found

    def _move(
        self, step: Callable[[Transaction, Queue], Item | None], *, keep_draft: bool = True
    ) -> None:
        with self._database.write() as tx:
            queue = queues.get(tx, self.queue.id)
            if self._unsaved and keep_draft:
                self._save_draft(tx)
            item = step(tx, queue)
            sheet = None
            if item:
                drafts.set_bookmark(tx, queue.id, self._me, item.position)
                sheet = load_sheet(tx, queue, item, targets.get(tx, item.target_id), self._me)
            counts = _counts(tx, queue)
        self.queue, self.sheet, (self.counts, self.shown, self.ahead) = queue, sheet, counts
        self._unsaved, self._last_activity = False, self._timer()
        self.awaits_verdicts = False

    def _next(self, tx: Transaction, queue: Queue, *, after: int) -> Item | None:
        self._release(tx)
        if queue.archived_at:
            return None
        item = holds.reserve_next(tx, queue, self._me, after=after)
        return item or (holds.reserve_next(tx, queue, self._me) if after else None)

    def _release(self, tx: Transaction) -> None:
        holds.release_all(tx, self.queue.id, self._me)

    def _save_draft(self, tx: Transaction) -> None:
        assert self.sheet
        drafts.save(tx, self.sheet.item.id, self._me, self.sheet.draft)

    def _post_comment(self, tx: Transaction, sheet: Sheet) -> None:
        if sheet.draft.comment.strip():
            comments.add(tx, sheet.target.id, self._me, sheet.draft.comment)
            drafts.save(tx, sheet.item.id, self._me, replace(sheet.draft, comment=""))

    def _count_time(self) -> None:
        now = self._timer()
        if self.sheet:
            self.sheet.draft.seconds += min(
                now - self._last_activity, _LONGEST_COUNTED_PAUSE_SECONDS
            )
        self._last_activity = now
