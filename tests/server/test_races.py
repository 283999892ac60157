"""On PostgreSQL, two requests at once must end as they would have one after the other.

A scenario sets the scene under a fresh name. It gives two calls, and a way to read the outcome.
"""

import itertools
from functools import partial

import pytest

from tests.support.api import entry, ok, refusal, submit
from tests.support.build import make_queue
from tests.support.families import otlp_request, otlp_span
from tests.support.interleaving import interleaver
from veri_desktop.domain.base import new_id
from veri_desktop.store import items

pytestmark = pytest.mark.postgres

YES_OR_NO = {"method": "human", "output_type": "boolean"}


@pytest.fixture
def location(postgres_cluster):
    return postgres_cluster.new_database()


class Team:
    def __init__(self, server):
        self.server = server
        self.admin = server.client("root", "admin")
        self.ana, self.ben = server.client("ana"), server.client("ben")

    def call(self, method, path, /, **body):
        """An admin's call, which gives its refusal if it has one."""

        def calling():
            response = self.admin.request(method, path, json=body)
            return None if response.is_success else refusal(response)

        return calling

    def get(self, path, **query):
        return ok(self.admin.get(path, params=query))

    def queue(self, name, count=2, **settings):
        """With the ids of its items."""
        queue = make_queue(self.server.database, count, name=name, **settings)
        with self.server.database.read() as tx:
            return queue, [item.id for item in items.page(tx, queue.id)]


def _spans(team, name, *services):
    def sending(span_id, service):
        request = otlp_request(otlp_span(span_id, trace=name))
        (attribute,) = request["resourceSpans"][0]["resource"]["attributes"]
        attribute["value"] = {"stringValue": service}
        return team.call("POST", "/v1/traces", **request)

    def outcome():
        found = (team.admin.get(f"/v1/deployments/{s}/traces/{name}") for s in set(services))
        return [len(each.json()["record"]["spans"]) for each in found if each.is_success]

    return sending("a", services[0]), sending("b", services[1]), outcome


def first_spans_of_a_trace(team, name):
    return _spans(team, name, "shop", "shop")


def first_spans_from_two_services(team, name):
    return _spans(team, name, "shop", "search")


def two_settings_of_a_queue(team, name):
    team.queue(name, 0, blind=False)
    path = f"/v1/annotation-queues/{name}"
    return (
        team.call("PATCH", path, blind=True),
        team.call("PATCH", path, description="Refunds"),
        lambda: [team.get(path)[key] for key in ("blind", "description")],
    )


def two_changes_to_an_evaluator(team, name):
    ok(team.admin.post("/v1/evaluators", json={"name": name, **YES_OR_NO}))
    path = f"/v1/evaluators/{name}"
    return (
        team.call("POST", f"{path}/versions", description="Is it right?"),
        team.call("POST", f"{path}/versions", requires_reference=True),
        lambda: [team.get(path)["version"][key] for key in ("description", "requires_reference")],
    )


def two_settings_of_a_gate(team, name):
    path = f"/v1/models/{name}/gate"
    return (
        team.call("PATCH", path, trials=3),
        team.call("PATCH", path, min_valid_items=9),
        lambda: team.get(path)["config"],
    )


def one_user_brought_back_twice(team, name):
    add = team.call("POST", "/v1/desktop/users", name=name)
    assert add() is None
    ok(team.admin.delete(f"/v1/desktop/users/{name}"))
    return add, add, lambda: None


def first_rows_in_two_formats(team, name):
    ok(team.admin.post("/v1/datasets", json={"name": name}))
    path = f"/v1/datasets/{name}"
    return (
        team.call("POST", f"{path}/rows", row={"input": "Hi", "expected": "Hello"}),
        team.call("POST", f"{path}/rows", row={"messages": [{"role": "user", "content": "Hi"}]}),
        lambda: [team.get(path)[key] for key in ("format", "head_row")],
    )


def _reviewing(client, *entries):
    return lambda: [
        (r.refused and r.refused.code, r.second_opinion) for r in submit(client, *entries)
    ]


def first_corrections_in_a_new_dataset(team, name):
    queue, (one, two) = team.queue(name)
    corrected = partial(entry, queue, correction='"Yes."', dataset=name)
    return (
        _reviewing(team.ana, corrected(one)),
        _reviewing(team.ben, corrected(two)),
        lambda: team.get(f"/v1/datasets/{name}")["head_row"],
    )


def corrections_for_two_datasets_in_opposite_orders(team, name):
    queue, item_ids = team.queue(name, 4, dataset=name)
    ok(team.admin.post("/v1/datasets", json={"name": (other := f"{name}-2"), "format": "eval"}))
    entries = [
        entry(queue, item_id, correction="1", dataset=dataset)
        for item_id, dataset in zip(item_ids, (name, other, other, name), strict=True)
    ]
    return (
        _reviewing(team.ana, *entries[:2]),
        _reviewing(team.ben, *entries[2:]),
        lambda: [team.get(f"/v1/datasets/{each}")["head_row"] for each in (name, other)],
    )


def a_correction_and_a_first_row_in_another_format(team, name):
    queue, (one, _) = team.queue(name)
    _, chat_row, outcome = first_rows_in_two_formats(team, name)
    return _reviewing(team.ana, entry(queue, one, correction="1", dataset=name)), chat_row, outcome


def a_first_review_and_more_reviews_per_item(team, name):
    queue, (one, _) = team.queue(name)
    path = f"/v1/annotation-queues/{name}"
    return (
        _reviewing(team.ana, entry(queue, one)),
        team.call("PATCH", path, reviews_per_item=2),
        lambda: [team.get(path)[key] for key in ("reviews_per_item", "counts")],
    )


def an_amendment_and_a_late_review(team, name):
    queue, (one, _) = team.queue(name)
    submit(team.ana, review := entry(queue, one))
    return (
        _reviewing(team.ana, review.changed(revision=2, note="On second thoughts")),
        _reviewing(team.ben, entry(queue, one)),
        lambda: team.get(f"/v1/annotation-queues/{name}")["counts"],
    )


def one_batch_sent_twice(team, name):
    queue, (one, _) = team.queue(name)
    send = _reviewing(team.ana, entry(queue, one, correction="1", dataset=name))
    return send, send, lambda: team.get(f"/v1/datasets/{name}")["head_row"]


def reading_results_and_a_batch(team, name):
    queue, (one, two) = team.queue(name)
    submit(team.ana, review := entry(queue, one))
    path = f"/v1/desktop/queues/{name}/results"
    return (
        lambda: [len(item["revisions"]) for item in team.get(path)["items"]],
        _reviewing(team.ana, review.changed(revision=2), entry(queue, two)),
        lambda: None,
    )


def _checking_out(client, name):
    path, body = f"/v1/desktop/queues/{name}/checkout", {"id": new_id(), "count": 1}
    return lambda: [i["position"] for i in client.post(path, json=body).json().get("items", ())]


def one_checkout_asked_for_twice(team, name):
    team.queue(name)
    ask = _checking_out(team.ana, name)
    return ask, ask, lambda: team.get(f"/v1/annotation-queues/{name}")["counts"]


def a_checkout_and_shutting_its_reviewer_out(team, name):
    team.queue(name)
    return (
        _checking_out(team.ana, name),
        team.call("PUT", f"/v1/desktop/queues/{name}/reviewers", reviewers=["ben"]),
        lambda: team.get(f"/v1/annotation-queues/{name}")["counts"],
    )


@pytest.mark.parametrize(
    "scenario",
    [
        first_spans_of_a_trace,
        first_spans_from_two_services,
        two_settings_of_a_queue,
        two_changes_to_an_evaluator,
        two_settings_of_a_gate,
        one_user_brought_back_twice,
        first_rows_in_two_formats,
        first_corrections_in_a_new_dataset,
        corrections_for_two_datasets_in_opposite_orders,
        a_correction_and_a_first_row_in_another_format,
        a_first_review_and_more_reviews_per_item,
        an_amendment_and_a_late_review,
        one_batch_sent_twice,
        reading_results_and_a_batch,
        one_checkout_asked_for_twice,
        a_checkout_and_shutting_its_reviewer_out,
    ],
)
def test_wherever_one_request_cuts_into_another(scenario, server, location, monkeypatch):
    team = Team(server)
    scenes = (scenario(team, f"{number:032x}") for number in itertools.count(1))
    first, second, outcome = next(scenes)
    in_turn = [(first(), second(), outcome())]
    first, second, outcome = next(scenes)
    went_first = second()
    in_turn.append((first(), went_first, outcome()))

    assert not isinstance(in_turn[0][0], tuple), "Whichever goes first must be accepted."
    assert not isinstance(went_first, tuple)

    with interleaver(location, monkeypatch) as racing:
        for order in (1, -1):
            for statement, (*calls, outcome) in enumerate(scenes, 1):
                results = racing.run(*calls[::order], after=statement)
                if results is None:
                    break
                assert (*results[::order], outcome()) in in_turn, (order, statement)
            assert statement > 3
