import random
from collections import Counter

import httpx
import pytest

from tests.support.build import finish
from tests.support.langfuse.routes import Refusal
from tests.support.remotes import LangfuseSite, listening

pytestmark = pytest.mark.langfuse


@pytest.mark.parametrize("seed", range(6))
def test_through_any_faults_the_server_ends_with_each_last_word(start_langfuse, laptop_of, seed):
    chance = random.Random(seed)
    server = start_langfuse(("3.150.0", "4.16.0", "4.59.0")[seed % 3])
    site, last = LangfuseSite(server, 4), {}
    laptop = laptop_of(site)
    laptop.take(4)

    def lose_request(method, path, query):
        if chance.random() < 0.08:
            raise Refusal(chance.choice([500, 503]), "Down")

    def lose_reply(response):
        if chance.random() < 0.08:
            raise httpx.ReadError("lost")

    server.before = lose_request
    with listening(laptop, lose_reply):
        for _ in range(40):
            place, server.stalled = chance.randrange(4), chance.random() < 0.4
            answers = (chance.choice(["Bad", "Good"]), chance.random() < 0.5, chance.randrange(2))
            outcome = "retracted" if last.get(place) and chance.random() < 0.3 else "completed"
            more = {"outcome": outcome, "dataset": chance.choice([None, "golden"])}
            finish(laptop.database, laptop.queue(), place + 1, answers, laptop.me.name, **more)
            last[place] = (answers, more["dataset"]) if outcome == "completed" else None
            laptop.clock.advance(hours=chance.randrange(12))
            laptop.try_sync()
    server.before, server.stalled = lambda *_: None, False
    for _ in range(100):  # Each revision is confirmed before the next one leaves.
        if laptop.status.unsent:
            laptop.sync()
    assert (laptop.refused, laptop.status.unsent) == ([], 0)
    for place, said in last.items():
        assert Counter(site.scores(place)) == Counter(said[0] if said else ())
    assert len(site.rows()) == sum(bool(said and said[1]) for said in last.values())
