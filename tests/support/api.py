"""Short ways to call the team server in tests."""

from veri_desktop.domain import wire
from veri_desktop.domain.base import new_id

VERI = "/v1/annotation-queues/refunds"
OURS = "/v1/desktop/queues/refunds"
SCORES = [
    {"evaluator_id": "tone", "value": "Good"},
    {"evaluator_id": "correct", "value": False},
    {"evaluator_id": "helpful", "value": 0},
]


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refusal(response):
    """The status and the code of an error, which must be in Veri's shape."""
    assert response.is_error, response.text
    error = response.json()["error"]
    assert error["message"]
    return response.status_code, error["code"]


def take(client):
    return ok(client.post(f"{VERI}/items/next"))["item"]["id"]


def complete(client, item_id, **more):
    return client.post(f"{VERI}/items/{item_id}/complete", json={"scores": SCORES, **more})


def check_out(client, **fields):
    body = wire.Checkout(**{"id": new_id(), **fields}).model_dump(mode="json")
    return wire.Items.model_validate(ok(client.post(f"{OURS}/checkout", json=body)))


def entry(queue, item_id, answers=("Good", True, 4), **fields):
    by_version = dict(zip((pin.version_id for pin in queue.pins), answers, strict=False))
    fields = {"id": new_id(), "answers": by_version} | fields
    return wire.ReviewEntry(queue_id=queue.id, item_id=item_id, **fields)


def submit(client, *entries):
    body = wire.Submission(entries=entries).model_dump(mode="json")
    return wire.Results.model_validate(ok(client.post("/v1/desktop/submit", json=body))).results


def codes(results):
    return [result.refused and result.refused.code for result in results]


def counts(client):
    return wire.QueueView.model_validate(ok(client.get(OURS))).counts


def ids(taken):
    return [item.id for item in taken.items]


def send(call, path, model):
    return call(path, json=model.model_dump(mode="json", exclude_unset=True))
