import re

from tests.support.api import (
    OURS,
    VERI,
    check_out,
    codes,
    complete,
    entry,
    ok,
    refusal,
    submit,
    take,
)
from tests.support.build import CORRECT, TONE, add_items, exchanges, make_queue
from veri_desktop.domain import wire
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.reviews import Draft, NewScore
from veri_desktop.domain.targets import WITHHELD_MARKER, Content, NewTarget
from veri_desktop.store import (
    datasets,
    drafts,
    items,
    queues,
    score_configs,
    scores,
    tables,
    targets,
    users,
)

ADMIN = {"admin"}
ASSIGNED = {"admin", "reviewer"}
PEOPLE = {"admin", "reviewer", "outsider"}
SENDERS = {"admin", "app"}
KEYS = PEOPLE | SENDERS
VERI_QUEUE, OUR_QUEUE = "/v1/annotation-queues/{queue}", "/v1/desktop/queues/{queue}"

# An outsider is a reviewer to whom the queue is not assigned.
WHO_MAY = {
    "GET /health": KEYS | {"stranger", "revoked"},
    "GET /openapi.json": KEYS,
    "GET /v1/me": KEYS,
    "GET /v1/billing/balance": KEYS,
    "GET /v1/capabilities": KEYS,
    "GET /v1/annotation-queues": PEOPLE,
    "POST /v1/annotation-queues": ADMIN,
    f"GET {VERI_QUEUE}": ASSIGNED,
    f"PATCH {VERI_QUEUE}": ADMIN,
    f"GET {VERI_QUEUE}/items": ASSIGNED,
    f"POST {VERI_QUEUE}/items": ADMIN,
    f"POST {VERI_QUEUE}/items/next": ASSIGNED,
    f"POST {VERI_QUEUE}/items/{{item_id}}/release": ASSIGNED,
    f"POST {VERI_QUEUE}/items/{{item_id}}/complete": ASSIGNED,
    f"POST {VERI_QUEUE}/items/{{item_id}}/skip": ASSIGNED,
    "GET /v1/evaluators": PEOPLE,
    "POST /v1/evaluators": ADMIN,
    "GET /v1/evaluators/{evaluator}": ASSIGNED,
    "POST /v1/evaluators/{evaluator}/versions": ADMIN,
    "GET /v1/scores": PEOPLE,
    "POST /v1/scores": SENDERS,
    "GET /v1/datasets": PEOPLE,
    "POST /v1/datasets": ADMIN,
    "GET /v1/datasets/{dataset}": PEOPLE,
    "GET /v1/datasets/{dataset}/rows": ADMIN,
    "POST /v1/datasets/{dataset}/rows": ADMIN,
    "POST /v1/datasets/{dataset}/tombstones": ADMIN,
    "GET /v1/datasets/{dataset}/snapshots": ADMIN,
    "POST /v1/datasets/{dataset}/snapshots": ADMIN,
    "GET /v1/deployments/{deployment_id}/traces": ADMIN,
    "GET /v1/deployments/{deployment_id}/traces/{trace_id}": ADMIN,
    "GET /v1/experiments/{experiment_id}/items": ADMIN,
    "GET /v1/models/{model}/gate": ADMIN,
    "PATCH /v1/models/{model}/gate": ADMIN,
    "GET /v1/desktop/queues": PEOPLE,
    "POST /v1/desktop/queues": ADMIN,
    f"GET {OUR_QUEUE}": ASSIGNED,
    f"PUT {OUR_QUEUE}": ADMIN,
    f"PUT {OUR_QUEUE}/reviewers": ADMIN,
    f"POST {OUR_QUEUE}/checkout": ASSIGNED,
    f"GET {OUR_QUEUE}/items": ASSIGNED,
    f"GET {OUR_QUEUE}/holds": ASSIGNED,
    f"POST {OUR_QUEUE}/renew": ASSIGNED,
    f"POST {OUR_QUEUE}/release": ASSIGNED,
    f"POST {OUR_QUEUE}/items/{{item_id}}/verdicts": ASSIGNED,
    f"GET {OUR_QUEUE}/reviews": ASSIGNED,
    f"GET {OUR_QUEUE}/results": ADMIN,
    "POST /v1/desktop/submit": PEOPLE,
    "GET /v1/desktop/users": ADMIN,
    "POST /v1/desktop/users": ADMIN,
    "DELETE /v1/desktop/users/{user}": ADMIN,
    f"POST {OUR_QUEUE}/fill": ADMIN,
    "GET /v1/desktop/configs": PEOPLE,
    "POST /v1/desktop/configs": ADMIN,
    "PATCH /v1/desktop/configs/{config}": ADMIN,
    "POST /v1/desktop/targets": SENDERS,
    "POST /v1/traces": SENDERS,
    "GET /v1/webhooks": ADMIN,
    "POST /v1/webhooks": ADMIN,
    "GET /v1/webhooks/{webhook_id}/deliveries": ADMIN,
    "POST /v1/webhooks/{webhook_id}/deliveries/{delivery_id}/retry": ADMIN,
    "DELETE /v1/webhooks/{webhook_id}": ADMIN,
    "DELETE /v1/evaluators/{evaluator}": ADMIN,
    f"DELETE {VERI_QUEUE}": ADMIN,
}
BODIES = {
    "complete": {"scores": []},
    "checkout": {"id": "checkout-1"},
    "renew": {"item_ids": []},
    "release": {"item_ids": []},
}


def test_every_route_as_each_role(db, server, admin, ana, ben):
    queue = make_queue(db, blind=False)
    clients = {"admin": admin, "reviewer": ana, "outsider": ben, "stranger": server.client()}
    clients |= {"app": server.client("shop", "app"), "revoked": server.client("old", "admin")}
    with db.write() as tx:
        users.assign(tx, queue.id, ["ana"])
        users.revoke(tx, "old")
        names = {"queue": "refunds", "evaluator": "tone", "item_id": items.at(tx, queue.id, 1).id}
    paths = ok(admin.get("/openapi.json"))["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert routes | {"GET /openapi.json"} == WHO_MAY.keys()

    for route, allowed in WHO_MAY.items():
        method, path = re.sub(r"{(\w+)}", lambda part: names.get(part[1], "x"), route).split()
        body = None if method in ("GET", "DELETE") else BODIES.get(path.rpartition("/")[2], {})
        query = {"id": "x"} if route == f"GET {OUR_QUEUE}/items" else None
        for role, client in clients.items():
            response = client.request(method, path, json=body, params=query)
            if role in allowed:
                assert response.status_code in (200, 400, 404, 409), (route, role)
            elif role in KEYS:
                assert refusal(response) == (403, "forbidden"), (route, role)
            else:
                assert refusal(response) == (401, "unauthorized"), (route, role)


def test_an_assigned_queue_is_out_of_everyone_elses_reach(db, admin, ana, ben):
    queue = make_queue(db)
    (item,) = check_out(ben).items
    ok(admin.put(f"{OURS}/reviewers", json={"reviewers": ["ana"]}))
    for listing in ("/v1/annotation-queues", "/v1/evaluators"):
        assert (len(ok(ana.get(listing))["data"]) > 0, ok(ben.get(listing))["data"]) == (True, [])
    assert ok(ben.get("/v1/desktop/queues"))["queues"] == []
    assert ok(ben.get("/v1/desktop/configs"))["configs"] == []
    assert codes(submit(ben, entry(queue, item.id))) == ["forbidden"]
    assert take(ana) == item.id

    elsewhere = make_queue(db, 0, name="other")
    assert codes(submit(ben, entry(elsewhere, item.id))) == ["not_found"]
    assert ok(ben.get("/v1/desktop/queues/other/items", params={"id": item.id}))["items"] == []
    ok(admin.put(f"{OURS}/reviewers", json={"reviewers": []}))
    assert codes(submit(ben, entry(queue, item.id))) == [None]


def judged_queue(db, **settings):
    layout = {"input": {"path": ["q"]}, "withheld": [["grade"]]}
    queue = make_queue(db, [Content('{"q": "hi", "grade": "SECRET"}', layout)], **settings)
    with db.write() as tx:
        verdict = NewScore(queue.pins[0], "Bad", "judge", "judge-1", "SECRET")
        scores.add(tx, items.at(tx, queue.id, 1).target_id, verdict)
    return queue


def test_a_blind_item_gives_no_verdict_until_it_is_finished_and_asked_for(db, ana, ben):
    queue = judged_queue(db, reviews_per_item=2)
    item = take(ben)
    ok(complete(ben, item, note="SECRET"))
    responses = [
        ana.post(f"{VERI}/items/next"),
        ana.post(f"{OURS}/checkout", json={"id": "checkout-1", "item_ids": [item]}),
        ana.get(f"{OURS}/items", params={"id": item}),
    ]
    assert all(WITHHELD_MARKER in response.text for response in responses)
    responses += [ana.get(path) for path in (f"{VERI}/items", f"{OURS}/reviews", "/v1/scores")]
    assert all(r.is_success and "SECRET" not in r.text and "ben" not in r.text for r in responses)
    assert refusal(ana.post(f"{OURS}/items/{item}/verdicts")) == (403, "forbidden")

    review = entry(queue, item)
    submit(ana, review)
    assert not ok(ana.get(f"{OURS}/reviews"))["reviews"][0]["verdict_seen"]
    shown = wire.Verdicts.model_validate(ok(ana.post(f"{OURS}/items/{item}/verdicts")))
    assert {score.author_name for score in shown.scores} == {"judge-1", "ben"}
    assert "SECRET" in shown.content.source
    submit(ana, review.changed(revision=2))
    assert ok(ana.get(f"{OURS}/reviews"))["reviews"][0]["verdict_seen"]


def test_a_queue_that_is_not_blind_shows_verdicts_and_records_that(db, ana):
    queue = judged_queue(db, blind=False)
    (item,) = check_out(ana).items
    assert [score.answer for score in item.verdicts] == ["Bad"]
    submit(ana, entry(queue, item.id))
    assert ok(ana.get(f"{OURS}/reviews"))["reviews"][0]["verdict_seen"]


def test_so_does_next_where_the_content_holds_a_verdict(db, ana):
    judged_queue(db, blind=False)
    given = ana.post(f"{VERI}/items/next")
    assert "SECRET" in given.text
    ok(complete(ana, given.json()["item"]["id"]))
    assert ok(ana.get(f"{OURS}/reviews"))["reviews"][0]["verdict_seen"]


def test_drafts_and_what_is_cached_from_another_server_are_never_served(db, admin):
    local = make_queue(db, 0)
    with db.write() as tx:
        tx.insert(tables.connections, {"id": "far", "name": "far"})
        config = score_configs.create(tx, "SECRET", TONE, "far")
        cached = queues.create(tx, QueueSettings(name="SECRET"), [config], "far")
        datasets.create(tx, "SECRET", "eval", "far")
        trace = NewTarget("cached", "d", Content.of(input="SECRET"), preview="SECRET")
        (target,) = targets.add(tx, [trace], connection_id="far").ids
        scores.add(
            tx, target, NewScore(score_configs.create(tx, "c", CORRECT), True, "api", "SECRET")
        )
        items.add(tx, local, [target], {})
        add_items(tx, local, exchanges(1))
        me = users.find(tx, "root").id
        drafts.save(tx, items.at(tx, local.id, 2).id, me, Draft(note="SECRET"))
    listings = ["annotation-queues", "evaluators", "datasets", "scores", "desktop/queues"]
    listings += ["desktop/configs", "deployments/default/traces"]
    responses = [admin.get(f"/v1/{path}") for path in listings]
    responses += [admin.post(f"{VERI}/items/next")]
    responses += [admin.post(f"{OURS}/checkout", json={"id": "checkout-1", "count": 2})]
    assert all(r.status_code == 200 and "SECRET" not in r.text for r in responses)
    for path in (f"annotation-queues/{cached.id}", f"evaluators/{config.id}", "datasets/SECRET"):
        assert refusal(admin.get(f"/v1/{path}")) == (404, "not_found")
    assert refusal(admin.get(f"/v1/deployments/default/traces/{target}")) == (404, "not_found")
    named = {"targets": [{"target_id": target}, {"request_id": "cached"}]}
    assert ok(admin.post(f"{VERI}/items", json=named))["skipped"] == 2
