"""Review packs: a queue's items out to an expert with no server, and their answers back."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from veri_desktop.domain import exact_json
from veri_desktop.domain.conversation import gist_of
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.queues import Queue
from veri_desktop.domain.targets import ABSENT, NewTarget
from veri_desktop.domain.wording import counted
from veri_desktop.formats import pack_format, pack_merging
from veri_desktop.formats.atomic import replacing
from veri_desktop.formats.export import reported_results
from veri_desktop.formats.pack_format import (
    SUFFIX,
    Answer,
    Config,
    Entry,
    Header,
    Item,
    Person,
    Remark,
)
from veri_desktop.store import (
    bulk,
    connections,
    packs,
    queues,
    score_configs,
)
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.results import Result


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
            with reported_results(tx, queue_id, report) as found:
                entries = _items(found, header.queue.blind, unfinished_only)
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


def _items(found: Iterator[Result], blind: bool, unfinished_only: bool) -> Iterator[Item]:
    for result in found:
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
                layout=exact_json.encoded(content.layout).decode(),
            )


def _answers(tx: Transaction, queue_id: str, origin: packs.Origin) -> Iterator[Answer | Remark]:
    for reviewer, review in packs.answers(tx, queue_id):
        # Answers to questions that the expert added themselves have nowhere to go.
        asked = {origin.versions[v]: a for v, a in review.answers.items() if v in origin.versions}
        yield Answer.checked(
            **{name: getattr(review, name) for name in pack_format.SAME_IN_A_REVIEW},
            id=review.id,
            reviewer=Person(id=reviewer.id, name=reviewer.name),
            answers=asked,
            for_dataset=bool(review.dataset),
        )
    for author, comment_id, item_id, body in packs.remarks(tx, queue_id):
        person = Person(id=author.id, name=author.name)
        yield Remark(id=comment_id, item_id=item_id, reviewer=person, body=body)


def open_pack(database: Database, path: Path, report: Report = silently) -> PackResult:
    """Makes a queue of a pack of items, or merges a pack of answers. Twice is the same as once."""
    with pack_format.opened(path) as (header, entries, source):

        def reading() -> Iterator[Entry]:
            for entry in entries:
                report(Progress(source.fraction, "Reading the pack"))
                yield entry

        if header.holds == "items":
            return _open_items(database, path, header, reading(), report)
        total = sum(1 for _ in reading())  # A merge is not hidden, so damage is found first.
    queue, merged, summary = pack_merging.merge(database, path, total, report)
    return PackResult("answers", queue.id, merged, summary)


def _open_items(
    database: Database, path: Path, header: Header, entries: Iterator[Entry], report: Report
) -> PackResult:
    new = (_target(path, header, entry, line) for line, entry in enumerate(entries, 2))
    with bulk.batch(database, None, report) as batch:
        pacer, target_ids = batch.pacer, []
        for chunk in pacer.chunks(new, lambda target: len(target.content.source)):
            with pacer.step() as tx:
                target_ids += batch.add_targets(tx, chunk)
        # The pack is whole. With no more reports, nothing can cancel and leave an empty queue.
        with pacer.step() as tx:
            queue = _queue_for(tx, header)
            batch.fill(tx, queue.id)
        for some in pacer.chunks(target_ids):
            with pacer.step() as tx:
                batch.enqueue(tx, some)
        with database.write() as tx:
            added = batch.publish(tx, {"by": "pack", "file": path.name})
    summary = f"Added {counted(added, 'item')} to “{queue.name}”."
    return PackResult("items", queue.id, added, summary)


def _queue_for(tx: Transaction, header: Header) -> Queue:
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
    return queue


def _target(path: Path, header: Header, item: Entry, line: int) -> NewTarget:
    assert isinstance(item, Item)
    if not header.queue.takes(item.kind):
        raise Invalid("The pack holds an item of a kind that its queue does not take.")
    try:
        content, asked = item.read()
    except Invalid:
        raise pack_format.damaged(path, line) from None
    return NewTarget(
        item.external_id,
        packs.DIGEST_PREFIX + item.id,
        content,
        item.kind,
        item.application,
        "" if asked is ABSENT else gist_of(asked),
        item.occurred_at,
    )
