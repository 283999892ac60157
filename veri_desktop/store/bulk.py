"""Bulk writes: hidden batches that one commit publishes, and sweeping up after them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import ColumnElement, Table, bindparam, select

from veri_desktop.domain.base import new_id
from veri_desktop.domain.errors import Conflict, StorageError
from veri_desktop.domain.progress import Progress, Report, silently
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ConfigSpec, ScoreConfig
from veri_desktop.domain.targets import NewTarget
from veri_desktop.store import items as item_store
from veri_desktop.store import queues as queue_store
from veri_desktop.store import reviewers as reviewer_store
from veri_desktop.store import score_configs as config_store
from veri_desktop.store import scores as score_store
from veri_desktop.store import settings as setting_store
from veri_desktop.store import targets as target_store
from veri_desktop.store.database import Database, Transaction
from veri_desktop.store.pacing import Pacer, sole_writer
from veri_desktop.store.tables import (
    batches,
    config_versions,
    items,
    queues,
    reviewers,
    score_configs,
    scores,
    settings,
    targets,
)

_DELETED_QUEUES = select(queues.c.id).where(queues.c.deleted_at.is_not(None))
_SCORES_OUTSIDE_REVIEWS = select(scores).where(
    scores.c.target_id.in_(bindparam("ids", expanding=True)), scores.c.review_id.is_(None)
)
_MADE = "made_by_batch"  # A setting: the ids of the reviewers and score configs that it added.
_FORGET_MADE = settings.delete().where(settings.c.key == _MADE)
_SCORE_KEY = ("target_id", "version_id", "source", "author")
_SCORE_VALUE = ("number", "label", "passed", "reasoning", "error", "created_at")


class Batch:
    """Write to it in `pacer.step()` transactions, of `pacer.chunks`; then `publish`."""

    def __init__(self, pacer: Pacer) -> None:
        self.id = new_id()
        self.pacer = pacer
        self.queue_id: str | None = None
        self.new_targets = 0
        self.new_scores = 0
        # A visible score cannot change unseen, so changes wait for the publishing commit.
        self.changed_scores: dict[str, dict[str, Any]] = {}
        self._made_ids: list[str] = []

    def add_targets(self, tx: Transaction, new_targets: Sequence[NewTarget]) -> list[str]:
        added = target_store.add(tx, new_targets, batch_id=self.id)
        self.new_targets += added.new
        return added.ids

    def fill(self, tx: Transaction, queue_id: str) -> None:
        """Names the queue that `enqueue` adds to."""
        item_store.lock(tx, queue_id)
        queue_store.check_open(queue_store.get(tx, queue_id))
        tx.run(batches.update().where(batches.c.id == self.id).values(queue_id=queue_id))
        self.queue_id = queue_id

    def enqueue(self, tx: Transaction, target_ids: Sequence[str]) -> None:
        if self.queue_id:
            item_store.stage(tx, self.queue_id, target_ids)

    def reviewer(self, tx: Transaction, name: str) -> str:
        """As `reviewers.named`. A new one cannot be hidden, but goes if the batch does."""
        known = set(tx.run(select(reviewers.c.id)).scalars())
        reviewer_id = reviewer_store.named(tx, name).id
        if reviewer_id not in known:
            self._made(tx, reviewer_id)
        return reviewer_id

    def score_config(self, tx: Transaction, name: str, spec: ConfigSpec) -> ScoreConfig:
        """As `score_configs.matching`. A new one goes if the batch does."""
        known = set(tx.run(select(score_configs.c.id)).scalars())
        config = config_store.matching(tx, name, spec)
        if config.id not in known:
            self._made(tx, config.id)
        return config

    def _made(self, tx: Transaction, made_id: str) -> None:
        self._made_ids.append(made_id)
        setting_store.save(tx, _MADE, self._made_ids)

    def add_scores(self, tx: Transaction, new_scores: Sequence[tuple[str, NewScore]]) -> None:
        """Takes target ids with their scores. An author's new answer replaces their old one."""
        rows = (score_store.to_row(tx, *entry, batch_id=self.id) for entry in new_scores)
        by_key = {tuple(row[column] for column in _SCORE_KEY): row for row in rows}
        for old in tx.all(_SCORES_OUTSIDE_REVIEWS, ids=list({key[0] for key in by_key})):
            new = by_key.pop(tuple(getattr(old, column) for column in _SCORE_KEY), None)
            if new and (new["number"], new["label"]) != (old.number, old.label):
                self.changed_scores[old.id] = {column: new[column] for column in _SCORE_VALUE}
            elif new:
                self.changed_scores.pop(old.id, None)
        tx.insert(scores, *by_key.values())
        self.new_scores += len(by_key)

    def publish(self, tx: Transaction, selection: dict[str, Any]) -> int:
        """Call it last, in an ordinary `database.write()`. Says how many items the queue gained."""
        changes = [{"score": key, **value} for key, value in self.changed_scores.items()]
        tx.run_for_each(scores.update().where(scores.c.id == bindparam("score")), changes)
        tx.run(batches.delete().where(batches.c.id == self.id))
        tx.run(_FORGET_MADE)
        if not self.queue_id:
            return 0
        item_store.lock(tx, self.queue_id)
        queue_store.check_open(queue_store.get(tx, self.queue_id))
        return item_store.publish(tx, self.queue_id, selection)


@contextmanager
def batch(database: Database, queue_id: str | None, report: Report = silently) -> Iterator[Batch]:
    """Waits for any other bulk write. Whatever is not published on leaving is removed."""
    with sole_writer(database, report) as pacer:
        assert pacer
        _remove_batches(pacer, report)
        started = Batch(pacer)
        with pacer.step() as tx:
            tx.insert(batches, {"id": started.id})
            if queue_id:
                started.fill(tx, queue_id)
        try:
            yield started
        finally:
            # If the disk is full, the rows stay hidden until a later sweep.
            with suppress(StorageError):
                _remove_batches(pacer, silently)


def enqueue(
    database: Database,
    queue_id: str,
    target_ids: Sequence[str],
    selection: dict[str, Any],
    report: Report = silently,
) -> int:
    """As `items.add`, for any number of targets of a kind that the queue takes."""
    with batch(database, queue_id, report) as started:
        done = 0
        for chunk in started.pacer.chunks(target_ids):
            report(Progress(done / len(target_ids), "Adding items"))
            with started.pacer.step() as tx:
                started.enqueue(tx, chunk)
            done += len(chunk)
        with database.write() as tx:
            return started.publish(tx, selection)


def needs_sweep(tx: Transaction) -> bool:
    return bool(tx.first(select(batches).limit(1)) or tx.first(_DELETED_QUEUES.limit(1)))


def sweep(database: Database, report: Report = silently) -> None:
    """Removes unfinished batches and deleted queues. While a bulk write runs, does nothing."""
    with sole_writer(database, report, wait=False) as pacer:
        if pacer is None:
            return
        _remove_batches(pacer, report)
        with database.read() as tx:
            deleted = tx.run(_DELETED_QUEUES).scalars().all()
        for queue_id in deleted:
            _remove(pacer, items, items.c.queue_id == queue_id, report)
            with pacer.step() as tx:
                tx.run(queues.delete().where(queues.c.id == queue_id))


def _remove_batches(pacer: Pacer, report: Report) -> None:
    """Only the holder of the bulk lock may: any batch it finds is its own, or dead."""
    with pacer.database.read() as tx:
        dead = tx.all(select(batches))
    for batch_id, queue_id in dead:
        if queue_id:
            size = select(queues.c.size).where(queues.c.id == queue_id).scalar_subquery()
            _remove(
                pacer, items, (items.c.queue_id == queue_id) & (items.c.position > size), report
            )
        _remove(pacer, scores, scores.c.batch_id == batch_id, report)
        _remove(pacer, targets, targets.c.batch_id == batch_id, report)
        _remove_made(pacer)
        with pacer.step() as tx:
            tx.run(batches.delete().where(batches.c.id == batch_id))


def _remove_made(pacer: Pacer) -> None:
    with pacer.database.read() as tx:
        made = setting_store.load(tx).get(_MADE, ())
    for made_id in made:
        # A foreign key keeps whatever someone has put to use meanwhile.
        with suppress(Conflict), pacer.step() as tx:
            first = (config_versions.c.config_id == made_id) & (config_versions.c.version == 1)
            tx.run(config_versions.delete().where(first))
            tx.run(score_configs.delete().where(score_configs.c.id == made_id))
            tx.run(reviewers.delete().where(reviewers.c.id == made_id))
    with pacer.step() as tx:
        tx.run(_FORGET_MADE)


def _remove(pacer: Pacer, table: Table, which: ColumnElement[bool], report: Report) -> None:
    some = select(table.c.id).where(which).limit(bindparam("rows")).with_for_update()
    delete = table.delete().where(table.c.id.in_(some))
    while True:
        report(Progress(0, "Tidying up"))
        with pacer.step() as tx:
            if not tx.run(delete, rows=pacer.rows).rowcount:
                return
