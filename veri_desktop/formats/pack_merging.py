"""Merges a pack of answers into the queue that its items came from."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from veri_desktop.domain.errors import Cancelled, Conflict, Invalid, NotFound, VeriError
from veri_desktop.domain.progress import Progress, Report
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import Review, Reviewer
from veri_desktop.domain.targets import digest_of
from veri_desktop.domain.wording import counted
from veri_desktop.formats import pack_format
from veri_desktop.formats.pack_format import SAME_IN_A_REVIEW, Answer, Header, Item, Remark
from veri_desktop.store import comments, items, packs, queues, reviews, settings
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.pacing import sole_writer

_REVIEW_WEIGHT = 30_000  # Storing a review takes as long as storing this many bytes of a record.


def merge(database: Database, path: Path, total: int, report: Report) -> tuple[Queue, int, str]:
    """Gives the queue, how many reviews were new, and a summary.

    Each review is whole or absent, so a merge that was stopped is finished by another.
    """
    people, outcomes, done = set[str](), Counter[bool | str](), 0
    with pack_format.opened(path) as (header, entries, _), sole_writer(database, report) as pacer:
        assert pacer
        queue = _origin(database, header)
        answers = (entry for entry in entries if not isinstance(entry, Item))
        for chunk in pacer.chunks(answers, lambda _: _REVIEW_WEIGHT):
            try:
                report(Progress(done / total, "Merging answers"))
            except Cancelled:
                so_far = counted(outcomes[True], "review")
                raise Cancelled(f"Stopped after {so_far}. Open the pack again to go on.") from None
            people.update(entry.reviewer.name for entry in chunk)
            with pacer.step() as tx:
                outcomes.update(map(_worded, _merge_some(tx, queue, chunk)))
            done += len(chunk)
    with database.write() as tx:  # An ordinary commit puts the earlier ones on disk too.
        settings.save(tx, "pack_merged_at", tx.now.isoformat())
    if not people:
        return queue, 0, f"The pack holds no answers for “{queue.name}” yet."
    names = ", ".join(sorted(people))
    lines = [f"Merged {counted(outcomes[True], 'new review')} by {names} into “{queue.name}”."]
    lines += [f"Left out {n:,}: {cause}" for cause, n in outcomes.items() if isinstance(cause, str)]
    return queue, outcomes[True], "\n".join(lines)


def _origin(database: Database, header: Header) -> Queue:
    with database.read() as tx:
        try:
            return queues.get(tx, header.queue_id)
        except NotFound:
            raise NotFound(
                f"These answers are for the queue “{header.queue.name}”, which is not in this "
                "workspace. Open them where the pack was made."
            ) from None


def _worded(outcome: bool | VeriError) -> bool | str:
    if isinstance(outcome, bool):
        return outcome
    own = outcome.code == "already_reviewed"
    return "That person has already reviewed the item here." if own else str(outcome)


def _merge_some(
    tx: Transaction, queue: Queue, entries: list[Answer | Remark]
) -> Iterator[bool | VeriError]:
    """Whether each review was new, or why it or a comment was refused."""
    for person in {entry.reviewer for entry in entries}:
        packs.welcome(tx, Reviewer(person.id, person.name))
    given = [_review(queue, entry) for entry in entries if isinstance(entry, Answer)]
    for run in _runs(given):
        # The queue may ask more now than when it was packed, and the expert's work still counts.
        submitted = reviews.submit_many(tx, queue, run, restoring=True)
        for review, outcome in zip(run, submitted, strict=True):
            yield outcome if outcome is not True else review.outcome != "retracted"
    for remark in (entry for entry in entries if isinstance(entry, Remark)):
        try:
            target_id = items.get(tx, queue.id, remark.item_id).target_id
            comments.add(tx, target_id, remark.reviewer.id, remark.body, _own_id(remark))
        except (NotFound, Invalid, Conflict) as refusal:
            yield refusal


def _runs(given: list[Review]) -> Iterator[list[Review]]:
    """In order, split so that no run has an item or a review twice."""
    run: list[Review] = []
    taken: set[str] = set()
    for review in given:
        if review.item_id in taken or review.id in taken:
            yield run
            run, taken = [], set()
        run.append(review)
        taken |= {review.item_id, review.id}
    if run:
        yield run


def _review(queue: Queue, answer: Answer) -> Review:
    return Review(
        **{name: getattr(answer, name) for name in SAME_IN_A_REVIEW},
        id=_own_id(answer),
        reviewer_id=answer.reviewer.id,
        answers=answer.answers,
        dataset=queue.settings.dataset if answer.for_dataset else None,
    )


def _own_id(entry: Answer | Remark) -> str:
    """Not the pack's own id, which is taken if the pack was reviewed in this same workspace."""
    return digest_of(f"{entry.reviewer.id} {entry.id}")
