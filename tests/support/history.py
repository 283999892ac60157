"""A seeded run of everything that can happen to targets, scores and holds."""

import random
from contextlib import suppress
from datetime import timedelta

from tests.support.build import make_queue, review_of
from veri_desktop.domain.base import new_id
from veri_desktop.domain.calibration import categories
from veri_desktop.domain.errors import Conflict
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.score_configs import ConfigSpec, numbered_labels
from veri_desktop.domain.targets import Content, Facts, NewTarget
from veri_desktop.store import (
    holds,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
    tables,
    targets,
)

PEOPLE = ("ana", "ben", "cy")
APPLICATIONS = ("", "default", "shop")
SERVER = "a-server"


def labels(*entries, **rest):
    return ConfigSpec(type="categorical", labels=numbered_labels(entries), **rest)


RUBRIC = {
    "tone": labels("Bad", "Average", "Good", pass_labels=("Good",)),
    "fault": labels("None=1", "Rude=0.25", "Wrong\0=0.25"),
    "correct": ConfigSpec(type="boolean", pass_when=True),
    "helpful": ConfigSpec(type="numeric", min=0, max=5, pass_threshold=3),
    "why": ConfigSpec(type="text"),
}


class History:
    """Two queues share targets. The second asks for `tone` with its numbers the other way up."""

    def __init__(self, db, clock, seed):
        self.db, self.clock, self.rng = db, clock, random.Random(seed)
        first = make_queue(db, 0, RUBRIC, "first", reviews_per_item=2)
        second = make_queue(db, 0, RUBRIC, "second")
        with db.write() as tx:
            tx.insert(tables.connections, {"id": SERVER, "name": SERVER})
            tone = labels("Good", "Average", "Bad", pass_labels=("Good", "Average"))
            pins = [score_configs.revise(tx, first.pins[0].id, tone), *first.pins[1:]]
            self.queues = [first, queues.update(tx, second.id, second.settings, pins)]
            self.versions = [pins[0], *first.pins]
            self.target_ids = targets.add(tx, self._new_targets(6, ["trace"])).ids
            for queue in self.queues:
                items.add(tx, queue, self.target_ids, {"by": "test"})

    def go_on(self, steps):
        events = [self._review] * 5 + [self._score] * 4 + [self._hold] * 3
        events += [self._skip, self._undo, self._undo, self._release, self._arrive]
        for event in self.rng.choices([*events, self._unfinished_import], k=steps):
            self.clock.advance(minutes=self.rng.choice([1, 1, 1, 1, 7, 500]))
            with suppress(Conflict), self.db.write() as tx:
                event(
                    tx, self.rng.choice(self.queues), reviewers.named(tx, self.rng.choice(PEOPLE))
                )

    def _new_targets(self, count, kinds=("trace", "trace", "thread")):
        pick = self.rng.choice
        return [
            NewTarget(
                new_id(),
                "digest",
                Content.of(input=pick(["apple", "pear"])),
                pick(kinds),
                pick(APPLICATIONS),
                occurred_at=pick([None, self.clock() - timedelta(days=pick(range(3)))]),
                facts=Facts(None, pick([None, "ok", "error"]), *self.rng.sample([None, 1, 2], 2)),
            )
            for _ in range(count)
        ]

    def _answer(self, version):
        others = ["Because."] if version.spec.type == "text" else [0, 2.5, 3, 5]
        return self.rng.choice(categories(version.spec) or others)

    def _new_score(self, person):
        version, source = self.rng.choice(self.versions), self.rng.choice(["human", "judge", "api"])
        author = person.id if source == "human" else self.rng.choice(["small", "large"])
        error = self.rng.choice([None, None, None, "Timed out."])
        return NewScore(version, self._answer(version), source, author, error=error)

    def _review(self, tx, queue, person, **fields):
        answers = map(self._answer, queue.pins)
        review = review_of(tx, queue, self.rng.randint(1, 6), answers, person.name, **fields)
        reviews.submit(tx, queue, review)

    def _skip(self, tx, queue, person):
        self._review(tx, queue, person, outcome="skipped")

    def _undo(self, tx, queue, person):
        reviews.undo(tx, queue, person.id)

    def _hold(self, tx, queue, person):
        holds.check_out(tx, queue, person.id, new_id(), 2, self.rng.choice([5, 1440]))

    def _release(self, tx, queue, person):
        holds.release(tx, items.at(tx, queue.id, self.rng.randint(1, 6)).id, person.id)

    def _score(self, tx, _queue, person, batch_id=None):
        target_id = self.rng.choice(self.target_ids)
        row = scores.to_row(tx, target_id, self._new_score(person), batch_id=batch_id)
        tx.insert_new(tables.scores, row)

    def _arrive(self, tx, _queue, _person):
        where = self.rng.choice([tables.LOCAL, SERVER])
        self.target_ids += targets.add(tx, self._new_targets(3), connection_id=where).ids

    def _unfinished_import(self, tx, queue, person):
        """What a crash leaves, or a reader sees meanwhile."""
        batch_id = new_id()
        tx.insert(tables.batches, {"id": batch_id})
        targets.add(tx, self._new_targets(2), batch_id=batch_id)
        for _ in range(3):
            self._score(tx, queue, person, batch_id)
