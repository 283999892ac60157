"""A lead who is connected to the team server calibrates and exports on their own computer."""

import json

import pytest

from tests.support.build import CORRECT, finish
from tests.support.calibrating import PROMPT, item_number, model_endpoint, verdict
from tests.support.network import rows_on
from veri_desktop.domain.errors import Forbidden
from veri_desktop.domain.reviews import NewScore
from veri_desktop.formats.dataset_export import export_dataset
from veri_desktop.judge import run
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.store import (
    calibration,
    cases,
    datasets,
    items,
    queues,
    reviewers,
    reviews,
    score_configs,
    scores,
    served,
)
from veri_desktop.store.judging import Choice
from veri_desktop.store.tables import LOCAL
from veri_desktop.sync import connecting, managing, results


@pytest.fixture
def lead(server, connect):
    with server.database.write() as tx:
        settings = server.queue.settings.changed(reviews_per_item=2)
        server.queue = queues.update(tx, server.queue.id, settings)
    return connect("root", "admin")


def fetch(laptop):
    return results.fetch(laptop.database, laptop.queue().id, laptop.held)


def label(server, position, correct, by, **fields):
    return finish(server.database, server.queue, position, ("Good", correct, 4), by, **fields)


def judge(server, position, correct):
    with server.database.write() as tx:
        target_id = items.at(tx, server.queue.id, position).target_id
        scores.add(tx, target_id, NewScore(server.queue.pins[1], correct, "judge", "model"))


def undo(server, by):
    with server.database.write() as tx:
        reviews.undo(tx, server.queue, reviewers.named(tx, by).id)


def figures(database):
    found = calibration.work_out(database, "correct")
    people = found.people
    return found.figures, people.count, people.n, people.alpha, people.disputed, people.not_blind


def copied_rows(laptop, name="golden"):
    with laptop.database.read() as tx:
        return [row.body for row in datasets.rows(tx, datasets.find(tx, name, LOCAL).id)]


@pytest.mark.parametrize("few", [0, 100])
def test_the_figures_here_are_the_server_s_after_every_change(
    server, lead, connect, monkeypatch, few
):
    monkeypatch.setattr(served, "_FEW", few)
    monkeypatch.setattr(served, "CONTENT_PER_REPLY", 200)
    ana = connect()
    ana.take(12)
    lead.take(2)
    for number in range(12):
        ana.review(answers=("Good", number % 3 > 0, 4))
        judge(server, number + 1, number % 4 > 0)
    ana.sync()
    lead.review()
    for position in range(3, 11):
        label(server, position, position % 2 == 0, "ben")
    assert fetch(lead).summary == "This computer has the team’s 21 reviews of 12 items."
    first = figures(lead.database)
    assert first == figures(server.database)
    assert first[1:3] == (3, 9)

    undo(server, "ben")
    label(server, 3, True, "ben")
    label(server, 4, False, "ben", verdict_seen=True)
    label(server, 12, True, "root")
    for _ in range(2):
        fetch(lead)
        assert first != figures(lead.database) == figures(server.database)
    assert (figures(lead.database)[-1], lead.status.unsent) == (1, 0)
    with lead.database.read() as tx:
        assert queues.counts(tx, lead.queue().id).total == 2


def test_verdicts_that_were_asked_for_count_once_beside_the_results(server, lead):
    label(server, 1, False, "ben", note="It made that up.")
    judge(server, 1, True)
    lead.take(1)
    flow = lead.review()
    flow.open(1)
    flow.reveal_verdicts()
    lead.sync()
    assert figures(lead.database) == figures(server.database)
    fetch(lead)
    with lead.database.read() as tx:
        ratings, verdicts = calibration.judged(tx, "correct")
        (case,) = cases.read(tx, ratings, [verdicts.judge], ratings.ids(ratings.disputes()))
        assert len(scores.on_target(tx, case.target_id)) == 7
    assert [(s.answer, s.why) for s in case.people if s.name == "ben"] == [
        (False, "It made that up.")
    ]


@pytest.mark.parametrize("blind", [True, False])
def test_a_colleague_s_answer_that_was_not_blind_does_not_become_so_here(server, lead, blind):
    with server.database.write() as tx:
        server.queue = queues.update(
            tx, server.queue.id, server.queue.settings.changed(blind=blind)
        )
    label(server, 1, False, "ben", verdict_seen=True)
    judge(server, 1, True)
    lead.sync()
    lead.take(1)
    if blind:
        flow = lead.review()
        flow.open(1)
        flow.reveal_verdicts()
        lead.sync()
    assert figures(lead.database) == figures(server.database)
    assert figures(lead.database)[-1] == 1


def test_a_judge_is_written_on_the_server_and_run_here(server, lead, connect):
    for position in range(1, 5):
        label(server, position, position < 4, "ben")
    fetch(lead)
    spec = with_prompt(CORRECT, PROMPT, {})
    saved = managing.save_judge(lead.database, lead.queue().pins[1].id, spec, lead.held)
    with server.database.read() as tx:
        assert (score_configs.find(tx, "correct").spec, saved.pin) == (spec, "correct@2")
    lead.sync()
    with model_endpoint(lambda body: verdict(item_number(body) < 3)) as model:
        plan = run.plan(lead.database, saved, Endpoint.checked(model.address, "small"), Choice())
        run.run(lead.database, plan)
    fetch(lead)
    assert (figures(lead.database)[0].agree, figures(lead.database)[0].n) == (3, 4)

    ana = connect()
    with pytest.raises(Forbidden, match="Only an admin of team"):
        managing.save_judge(ana.database, ana.queue().pins[1].id, spec, ana.held)
    with pytest.raises(Forbidden):
        fetch(ana)


def test_the_corrections_follow_the_server_s_dataset_and_are_erased_with_it(server, lead, tmp_path):
    assert fetch(lead).summary == "Nobody has completed an item in this queue yet."
    with lead.database.write() as tx:
        datasets.create(tx, "golden", "chat")
    for position in (1, 2, 3):
        label(server, position, False, "ben", correction="1.10", dataset="golden")
    assert fetch(lead).summary.endswith("in the dataset “golden-2”.")
    undo(server, "ben")
    label(server, 1, False, "ben", correction='"Better"', dataset="golden")
    fetch(lead)
    assert copied_rows(lead, "golden-2") == rows_on(server)
    assert len(rows_on(server)) == 2

    path = tmp_path / "pairs.jsonl"
    export_dataset(lead.database, "golden-2", path, "preference")
    pair = json.loads(path.read_text().splitlines()[-1])
    assert (pair["chosen"][0]["content"], pair["rejected"][0]["content"]) == ("Better", "answer 1")
    connecting.disconnect(lead.database, lead.connection.id, erase=True)
    assert b"Better" not in lead.path.read_bytes()
