"""Review packs: a queue's items out to an expert with no server, and their answers back."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from veri_desktop.domain import exact_json
from veri_desktop.domain.conversation import gist_of
from veri_desktop.domain.errors import Invalid, NotFound, StorageError, VeriError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.reviews import Review, Reviewer
from veri_desktop.domain.targets import ABSENT, NewTarget, digest_of
from veri_desktop.domain.wording import counted
from veri_desktop.formats import pack_format
from veri_desktop.formats.atomic import replacing
from veri_desktop.formats.export import reported
from veri_desktop.formats.pack_format import SUFFIX, Answer, Config, Header, Item, Person, Remark
from veri_desktop.store import (
    bulk,
    comments,
    connections,
    items,
    packs,
    queues,
    results,
    reviews,
    score_configs,
    settings,
)
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.pacing import sole_writer


@dataclass(frozen=True, slots=True)
class PackResult:
    holds: str  # items or answers
    queue_id: str
    count: int  # Items or reviews written; or, on opening, those that were new.
    summary: str


def is_pack(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write_pack(
    database: Database,
    queue_id: str,
    path: Path,
    blind: bool | None = None,
    unfinished_only: bool = False,
    report: Report = silently,
) -> PackResult:
    """The queue's items, or its answers if it came from a pack. `blind` defaults to its own."""
    if not is_pack(path):
        raise Invalid(f"{path.name} must end in {SUFFIX}.")
    with database.read() as tx, replacing(path, database) as file:
        queue = queues.get(tx, queue_id)
        if server := connections.of(tx, queue.connection_id):
            # An expert's answers would come back here, and be sent under this person's key.
            raise Invalid(f"“{queue.name}” belongs to {server.name}, so it has to be packed there.")
        if origin := packs.origins(tx).get(queue_id):
            about = queue.settings.changed(name=origin.queue_name, instructions="")
            header = Header(holds="answers", queue_id=origin.queue_id, queue=about)
            pack_format.write(file, header, _answers(tx, queue_id, origin))
            count = queues.counts(tx, queue_id).finished
            what = f"your answers to {counted(count, 'item')}"
        else:
            header = _header(queue, queue.settings.blind if blind is None else blind)
            entries = _items(tx, queue, header.queue.blind, unfinished_only, report)
            count = pack_format.write(file, header, entries)
            what = counted(count, "item") + (", without verdicts," if header.queue.blind else "")
    return PackResult(header.holds, queue_id, count, f"Wrote {what} to {path}.")


def _header(queue: Queue, blind: bool) -> Header:
    # The expert answers as a person, so a judge's prompt and settings stay behind.
    by_hand = {"method": "human", "method_config": {}, "bindings": {}}
    configs = tuple(
        Config(id=pin.version_id, name=pin.name, spec=pin.spec.changed(**by_hand))
        for pin in queue.pins
    )
    about = queue.settings.changed(blind=blind, reviews_per_item=1)
    return Header(holds="items", queue_id=queue.id, queue=about, configs=configs)


def _items(
    tx: Transaction, queue: Queue, blind: bool, unfinished_only: bool, report: Report
) -> Iterator[Item]:
    total = queues.counts(tx, queue.id).total
    for result in reported(results.of_queue(tx, queue.id), total, report):
        target, content = result.target, result.target.content
        if content and not (unfinished_only and result.status in ("completed", "skipped")):
            hides = blind and content.layout.get("withheld")
            yield Item.model_construct(
                id=result.item_id,
                external_id=target.external_id,
                kind=target.kind,
                application=target.application,
                occurred_at=target.occurred_at,
                source=content.read(blind=True).source if hides else content.source,
                layout=exact_json.dumps(content.layout),
            )


def _answers(tx: Transaction, queue_id: str, origin: packs.Origin) -> Iterator[Answer | Remark]:
    for reviewer, review in packs.answers(tx, queue_id):
        # Answers to questions that the expert added themselves have nowhere to go.
        asked = {origin.versions[v]: a for v, a in review.answers.items() if v in origin.versions}
        yield Answer.checked(
            **{name: getattr(review, name) for name in _SAME_IN_A_REVIEW},
            id=review.id,
            reviewer=Person(id=reviewer.id, name=reviewer.name),
            answers=asked,
            for_dataset=bool(review.dataset),
        )
    for author, comment_id, item_id, body in packs.remarks(tx, queue_id):
        person = Person(id=author.id, name=author.name)
        yield Remark(id=comment_id, item_id=item_id, reviewer=person, body=body)


_SAME_IN_A_REVIEW = (
    *("revision", "item_id", "outcome", "note", "correction"),
    *("seconds", "verdict_seen", "completed_at"),
)


def open_pack(database: Database, path: Path, report: Report = silently) -> PackResult:
    """Makes a queue of a pack of items, or merges a pack of answers. Twice is the same as once."""
    with pack_format.opened(path) as (header, entries, source):
        for number, entry in enumerate(entries, 2):
            report(Progress(source.fraction / 2, "Checking the pack"))
            try:
                if isinstance(entry, Item):
                    entry.content()
                elif isinstance(entry, Answer) and entry.correction is not None:
                    exact_json.loads(entry.correction)
            except Invalid:
                raise pack_format.damaged(path, number) from None
    return (_open_items if header.holds == "items" else _merge)(database, path, header, report)


def _open_items(database: Database, path: Path, header: Header, report: Report) -> PackResult:
    with database.write() as tx:
        queue, is_new = _queue_for(tx, header)
    try:
        with (
            pack_format.opened(path) as (_, entries, source),
            bulk.batch(database, queue.id, report) as batch,
        ):
            new = (_target(queue, entry) for entry in entries if isinstance(entry, Item))
            for chunk in batch.pacer.chunks(new, lambda target: len(target.content.source)):
                report(Progress(0.5 + source.fraction / 2, "Adding items"))
                with batch.pacer.step() as tx:
                    batch.enqueue(tx, batch.add_targets(tx, chunk))
            with database.write() as tx:
                added = batch.publish(tx, {"by": "pack", "file": path.name})
    except VeriError:
        if is_new:
            with database.write() as tx:
                queues.delete(tx, queue.id)
        raise
    summary = f"Added {counted(added, 'item')} to “{queue.name}”."
    return PackResult("items", queue.id, added, summary)


def _queue_for(tx: Transaction, header: Header) -> tuple[Queue, bool]:
    configs = [score_configs.matching(tx, config.name, config.spec) for config in header.configs]
    versions = {ours.version_id: its.id for ours, its in zip(configs, header.configs, strict=True)}
    earlier = [entry for entry in packs.origins(tx).items() if entry[1].queue_id == header.queue_id]
    if earlier:
        queue_id, origin = earlier[0]
        versions = origin.versions | versions
        about = queues.get(tx, queue_id).settings.changed(instructions=header.queue.instructions)
        queue = queues.update(tx, queue_id, about, configs)
    else:
        name = queues.unused_name(tx, header.queue.name[:95])
        queue = queues.create(tx, header.queue.changed(name=name), configs)
    packs.remember(tx, queue.id, packs.Origin(header.queue_id, header.queue.name, versions))
    return queue, not earlier


def _target(queue: Queue, item: Item) -> NewTarget:
    if not queue.takes(item.kind):
        raise Invalid("The pack holds an item of a kind that its queue does not take.")
    content = item.content()
    asked = content.read(blind=True).input
    return NewTarget(
        item.external_id,
        packs.DIGEST_PREFIX + item.id,
        content,
        item.kind,
        item.application,
        "" if asked is ABSENT else gist_of(asked),
        item.occurred_at,
    )


def _merge(database: Database, path: Path, header: Header, report: Report) -> PackResult:
    """Each review is whole or absent, so a merge that was stopped is finished by another."""
    with database.read() as tx:
        try:
            queue = queues.get(tx, header.queue_id)
        except NotFound:
            raise NotFound(
                f"These answers are for the queue “{header.queue.name}”, which is not in this "
                "workspace. Open them where the pack was made."
            ) from None
    merged, people, refusals = 0, set(), dict[str, int]()
    with pack_format.opened(path) as (_, entries, source), sole_writer(database, report) as pacer:
        assert pacer
        for entry in entries:
            report(Progress(0.5 + source.fraction / 2, "Merging answers"))
            assert not isinstance(entry, Item)
            people.add(entry.reviewer.name)
            try:
                with pacer.step() as tx:
                    merged += _merge_one(tx, queue, entry)
            except StorageError:
                raise
            except VeriError as error:
                own = error.code == "already_reviewed"
                cause = "That person has already reviewed the item here." if own else str(error)
                refusals[cause] = refusals.get(cause, 0) + 1
    with database.write() as tx:  # An ordinary commit puts the earlier ones on disk too.
        settings.save(tx, "pack_merged_at", tx.now.isoformat())
    names = ", ".join(sorted(people)) or "nobody"
    lines = [f"Merged {counted(merged, 'new review')} by {names} into “{queue.name}”."]
    lines += [f"Left out {number:,}: {cause}" for cause, number in refusals.items()]
    return PackResult("answers", queue.id, merged, "\n".join(lines))


def _merge_one(tx: Transaction, queue: Queue, entry: Answer | Remark) -> bool:
    packs.welcome(tx, Reviewer(entry.reviewer.id, entry.reviewer.name))
    # Not the pack's own id, which is taken if the pack was reviewed in this same workspace.
    own_id = digest_of(f"{entry.reviewer.id} {entry.id}")
    if isinstance(entry, Remark):
        target_id = items.get(tx, queue.id, entry.item_id).target_id
        comments.add(tx, target_id, entry.reviewer.id, entry.body, own_id)
        return False
    review = Review(
        **{name: getattr(entry, name) for name in _SAME_IN_A_REVIEW},
        id=own_id,
        reviewer_id=entry.reviewer.id,
        answers=entry.answers,
        dataset=queue.settings.dataset if entry.for_dataset else None,
    )
    # The queue may ask more now than when it was packed, and the expert's work must still count.
    return reviews.submit(tx, queue, review, restoring=True) and entry.outcome != "retracted"
