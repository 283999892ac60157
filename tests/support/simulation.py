"""Several laptops review one queue through every kind of fault. Then the books must balance."""

import random
from collections import Counter
from contextlib import ExitStack, closing, suppress

from sqlalchemy import select

from tests.support.build import make_queue
from tests.support.clock import Clock
from tests.support.laptop import Laptop
from tests.support.network import FAULTS, team
from veri_desktop.domain.errors import Conflict, VeriError
from veri_desktop.store import attention, cached_items, reviews, webhooks
from veri_desktop.store import tables as t
from veri_desktop.store.server_tables import deliveries, users
from veri_desktop.store.sync_tables import remote_items
from veri_desktop.sync.push import push


class PowerCut(BaseException):
    pass


class Simulation:
    def __init__(self, server, laptops, seed, fault_rate):
        self.server, self.laptops, self.random = server, laptops, random.Random(seed)
        self.done, self.notes, self.fault_rate = Counter(), 0, fault_rate
        faults = random.Random(seed)
        server.network.fault = lambda *_: (
            faults.choice(FAULTS) if faults.random() < self.fault_rate else None
        )

    def step(self):
        laptop = self.random.choice(list(self.laptops.values()))
        weights = {self.work: 8, self.take: 5, self.sync: 5, self.send: 3, self.power_cut: 1}
        weights |= {self.time_passes: 1, self.skew: 0.5, self.restart: 0.5, self.give_back: 0.3}
        weights[self.retry] = 0.3
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.done[action.__name__] += 1
        laptop.clock.advance(seconds=4)
        action(laptop)

    def work(self, laptop):
        flow, choose = laptop.flow(), self.random
        for _ in range(choose.randint(1, 12)):
            roll = choose.random()
            with suppress(Conflict):  # It is final.
                if roll < 0.08:
                    self.done["undo"] += bool(flow.undo())
                elif roll < 0.14 and flow.counts.total:
                    flow.open(max(1, flow.counts.total - choose.randint(0, 30)))
                if flow.sheet is None:
                    break
                if roll > 0.93:
                    flow.skip()
                else:
                    self._complete(laptop, flow)
        flow.release()

    def _complete(self, laptop, flow):
        choose, self.notes = self.random, self.notes + 1
        answers = choose.choice(["Bad", "Good"]), choose.random() < 0.5, choose.randint(0, 5)
        draft = {"note": f"note {self.notes}", "correction": None, "dataset": None}
        if choose.random() < 0.3:
            draft |= {"correction": f"better {self.notes}", "dataset": "golden"}
        if choose.random() < 0.1:
            draft["comment"] = f"comment {self.notes}"
        laptop.review(flow, answers, **draft)

    def take(self, laptop):
        with suppress(VeriError):
            laptop.take(self.random.randint(1, 25), self.random.choice([5, 60, 4320]))

    def sync(self, laptop):
        laptop.try_sync()

    def send(self, laptop):
        """As the window's worker does, leaving what can still be undone."""
        with suppress(VeriError), laptop.link.talking():
            push(laptop.link)

    def power_cut(self, laptop):
        """The server has answered a write, and the laptop dies before it can note that."""

        def cut(response):
            if response.request.method == "POST":
                response.close()
                raise PowerCut

        laptop.link.remote.http.client.event_hooks["response"] = [cut]
        with suppress(PowerCut):
            laptop.try_sync()
        laptop.restart()

    def time_passes(self, _laptop):
        minutes = self.random.choice([1, 20, 600, 6000])
        for clock in (self.server.database.clock, *(x.clock for x in self.laptops.values())):
            clock.advance(minutes=minutes)

    def skew(self, laptop):
        laptop.clock.advance(minutes=self.random.choice([-3000, -20, 20, 3000]))

    def restart(self, laptop):
        laptop.restart()
        self.server.network.restart()

    def give_back(self, laptop):
        queue = laptop.queue()
        with laptop.database.write() as tx:
            cached_items.give_back(tx, queue.id, offline_too=True)

    def retry(self, laptop):
        with laptop.database.write() as tx:
            attention.retry(tx)

    def reviews_made(self):
        return sum(len(_standing(laptop.database)) for laptop in self.laptops.values())

    def settle(self):
        self.fault_rate = 0
        for laptop in self.laptops.values():
            laptop.clock.advance(hours=2)
            laptop.sync()
            assert laptop.status.waiting == laptop.status.unconfirmed == 0

    def audit(self):
        """Says where the reviews ended."""
        with self.server.database.read() as tx:
            name_of = dict(tx.all(select(users.c.id, users.c.name)))
            scores = Counter(
                tx.run(select(t.scores.c.review_id).where(~t.scores.c.superseded)).scalars()
            )
            live = t.dataset_rows.c.body.is_not(None) & t.dataset_rows.c.hidden_by.is_(None)
            rows = Counter(tx.run(select(t.dataset_rows.c.review_id).where(live)).scalars())
            first = select(deliveries.c.review_id).where(
                deliveries.c.event == "annotation.completed"
            )
            events = Counter(tx.run(first).scalars())
            comments = Counter(tx.run(select(t.comments.c.body)).scalars())
        standing = _standing(self.server.database)
        there = {(name_of[review.reviewer_id], review.item_id): review for review in standing}
        assert len(there) == len(standing)
        completed = [review for review in standing if review.outcome == "completed"]
        assert scores == {review.id: 3 for review in completed}
        assert rows == {review.id: 1 for review in completed if review.dataset}
        assert set(events.values()) <= {1}
        assert events.keys() >= {review.id for review in completed}

        ended, written = Counter(), Counter()
        for name, laptop in self.laptops.items():
            refused = {each.review.id: each.cause for each in laptop.refused if each.review}
            with laptop.database.read() as tx:
                remote_id = dict(tx.all(select(remote_items.c.item_id, remote_items.c.remote_id)))
                mine = select(t.comments.c.body).where(t.comments.c.author_id == laptop.me.id)
                written.update(tx.run(mine).scalars())
            for review in _standing(laptop.database):
                arrived = there.pop((name, remote_id[review.item_id]), None)
                if review.id in refused:
                    assert arrived is None or refused[review.id] == "unsure", (review, arrived)
                    ended[f"needs attention: {refused[review.id]}"] += 1
                elif arrived is None and review.outcome == "skipped":
                    # Veri's routes do not say whose skip it was.
                    assert self.server.network.plain
                    skipped = {r.item_id for r in standing if r.outcome == "skipped"}
                    assert remote_id[review.item_id] in skipped
                    ended["skipped there by another"] += 1
                else:
                    assert arrived, f"{review} was lost"
                    assert _said(arrived) == _said(review)
                    ended["on the server"] += 1
        assert not there, "The server has reviews that no laptop stands by."
        assert comments == ({} if self.server.network.plain else written)
        return ended


def _standing(database):
    with database.read() as tx:
        return [reviews.from_row(row) for row in tx.all(reviews.STANDING)]


def _said(review):
    answers = sorted(map(repr, review.answers.values()))
    return review.outcome, answers, review.note, review.correction, review.dataset


def simulate(folder, seed, count, *, plain, fault_rate=0.1, **unknowns):
    """Goes on until `count` reviews stand. Gives where they ended, the faults, and the actions."""
    with team(folder, Clock(), plain) as server, ExitStack() as stack:
        vars(server.network).update(unknowns)
        make_queue(server.database, 4 * count + 500)
        with server.database.write() as tx:
            webhooks.create(tx, f"{server.url}/never-called", ["annotation.completed"])
        laptops = {
            name: stack.enter_context(
                closing(Laptop(folder / name, server.url, {"key": server.key(name)}))
            )
            for name in ("one", "two", "three")
        }
        run = Simulation(server, laptops, seed, fault_rate)
        while run.reviews_made() < count:
            for _ in range(20 + count // 100):
                run.step()
        run.settle()
        del server.network.faults[None]
        return run.audit(), server.network.faults, run.done
