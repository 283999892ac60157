"""The listings that are steered to indexes, against the same thing worked out plainly."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import ok
from tests.support.build import CORRECT
from tests.support.calibrating import JUDGED, add_scores
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.store import narrowing, score_configs, tables, targets

START = datetime(2025, 1, 1, tzinfo=UTC)
CALLED = {"default": ("", "default"), "shop": ("shop",)}


@pytest.fixture(params=["few", "many"])
def served(request, db, monkeypatch):
    """Those of 120 mixed targets that are served, oldest first, by id."""
    if request.param == "many":
        monkeypatch.setattr(narrowing, "_FEW", 2)
    rng, found = random.Random(1), {}
    with db.write() as tx:
        tx.insert(tables.connections, {"id": "far", "name": "far"})
        tx.insert(tables.batches, {"id": "unfinished"})
        for number in range(120):
            new = NewTarget(f"t{number}", "0" * 8, Content.of(input=number))
            new.kind = rng.choice(["trace", "trace", "experiment_item"])
            new.application = rng.choice(["", "default", "shop"])
            new.occurred_at = rng.choice([None, START + timedelta(days=rng.randrange(10))])
            where = rng.choice([{}, {}, {}, {"connection_id": "far"}, {"batch_id": "unfinished"}])
            (target_id,) = targets.add(tx, [new], **where).ids
            if not where:
                found[target_id] = new
    return found


def all_pages(client, path, key, **query):
    found, more = [], True
    while more:
        page = ok(client.get(path, params={"limit": 4, **query}))
        found, more = found + page["data"], page["has_more"]
        query["after"] = more and found[-1][key]
    return found


def test_traces_are_paged_and_counted_in_any_period(admin, served, clock):
    day = START + timedelta(days=5)
    for name, applications in CALLED.items():
        for period in ({}, {"from": day}, {"to": day}, {"from": day, "to": day}):
            wanted = [
                key
                for key, target in reversed(served.items())
                if target.kind == "trace" and target.application in applications
                for when in [target.occurred_at or clock()]
                if period.get("from", when) <= when <= period.get("to", when)
            ]
            query = {"limit": 7} | {bound: when.isoformat() for bound, when in period.items()}
            path = f"/v1/deployments/{name}/traces"
            pages = [ok(admin.get(path, params=query | {"page": n})) for n in range(1, 8)]
            assert [trace["id"] for page in pages for trace in page["data"]] == wanted
            assert {page["total_items"] for page in pages} == {len(wanted)}


def test_an_experiment_s_items_come_once_in_order(admin, served):
    for name, applications in CALLED.items():
        its = (t for t in served.values() if t.application in applications)
        listed = all_pages(admin, f"/v1/experiments/{name}/items", "item_id")
        assert [item["item_id"] for item in listed] == [
            target.external_id for target in its if target.kind == "experiment_item"
        ]


def test_scores_of_several_versions_come_newest_first(db, admin, served):
    with db.write() as tx:
        first = score_configs.create(tx, "correct", CORRECT)
        versions = (first, score_configs.revise(tx, first.id, JUDGED))
        for number, target_id in enumerate(served):
            add_scores(tx, versions[number % 3 > 0], [target_id], [True], "model")
    listed = all_pages(admin, "/v1/scores", "id", evaluator="correct")
    assert [score["target_id"] for score in listed] == list(reversed(served))
    listed = all_pages(admin, "/v1/scores", "id", evaluator="correct", deployment_id="shop")
    assert [score["target_id"] for score in listed] == [
        key for key in reversed(served) if served[key].application == "shop"
    ]
