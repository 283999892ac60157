"""The runner against an endpoint on loopback that fails in the usual ways."""

import logging
import ssl
import threading
import time

import pytest
import trustme

from tests.support.build import make_queue
from tests.support.calibrating import (
    JUDGED,
    completion,
    item_number,
    model_endpoint,
    scored,
    verdict,
)
from veri_desktop.domain.errors import Cancelled, Invalid, VeriError
from veri_desktop.domain.filters import TraceFilter
from veri_desktop.judge import client, run
from veri_desktop.judge.endpoint import Endpoint
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.store import score_configs, scores
from veri_desktop.store.judging import Choice

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.001)


class Setup:
    def __init__(self, db, count, server):
        self.db, self.server = db, server
        self.config, self.ids = scored(db, [True] * count, spec=JUDGED)

    def plan(self, **choice):
        endpoint = Endpoint.checked(self.server.address, "small", KEY)
        return run.plan(self.db, self.config, endpoint, Choice(**choice))

    def run(self, retry_errors=False, **options):
        return run.run(self.db, self.plan(retry_errors=retry_errors), **options)

    def stored(self):
        with self.db.read() as tx:
            found = scores.on_targets(tx, self.ids)
        return [next((s for s in found[key] if s.source == "judge"), None) for key in self.ids]

    def answers(self):
        return [score and score.answer for score in self.stored()]


def test_planning_sends_nothing_and_a_run_sends_what_it_showed(db):
    with model_endpoint(lambda body: verdict(item_number(body) % 2 == 0)) as server:
        setup = Setup(db, 6, server)
        plan = setup.plan()
        assert not server.requests
        assert "6 items (input, output)" in plan.disclosure
        assert f"{server.address}, on this computer" in plan.disclosure
        assert run.run(db, plan, at_once=1).verdicts == 6
        path, headers, body = server.requests[0]
        assert (path, headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
        assert (body["model"], body["messages"][0]["content"]) == ("small", plan.example)
        assert setup.answers() == [True, False] * 3
        assert setup.stored()[0].reasoning == "It looks so."
        assert setup.plan().target_ids == []


def test_a_queue_a_filter_and_a_prompt_that_fits_nothing(workspace):
    with model_endpoint(None) as server:
        setup = Setup(workspace, 12, server)
        assert len(setup.plan(queue_id=make_queue(workspace, 3).id).target_ids) == 3
        assert setup.plan(wanted=TraceFilter(search='"answer 11"')).target_ids == [setup.ids[11]]
        with workspace.write() as tx:
            setup.config = score_configs.revise(
                tx, setup.config.id, with_prompt(JUDGED, "{{ouput}}", {})
            )
        with pytest.raises(Invalid, match=r"nothing for ..ouput"):
            setup.plan()


def test_requests_run_together_up_to_the_limit(workspace):
    meeting, room = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def respond(body):
        had_room = room.acquire(blocking=False)
        meeting.wait()
        room.release()
        return verdict(had_room)

    with model_endpoint(respond) as server:
        setup = Setup(workspace, 9, server)
        setup.run(at_once=3)
    assert setup.answers() == [True] * 9


@pytest.mark.parametrize(
    "failure", [None, (500, "Oops"), (503, "<html>"), (429, {}), (200, "{", {"content-length": 99})]
)
def test_passing_failures_are_retried(workspace, failure):
    replies = iter([failure, failure, verdict(False)])
    with model_endpoint(lambda body: next(replies)) as server:
        setup = Setup(workspace, 1, server)
        assert setup.run().verdicts == 1
    assert setup.answers() == [False]


def test_retry_after_is_honoured(workspace):
    times = []

    def respond(body):
        times.append(time.monotonic())
        return verdict(True) if len(times) > 1 else (429, {}, {"retry-after": "0.3"})

    with model_endpoint(respond) as server:
        Setup(workspace, 1, server).run()
    assert times[1] - times[0] >= 0.29


def test_a_bad_reply_is_an_error_score_and_no_reply_is_no_score(workspace, home, caplog):
    caplog.set_level(logging.DEBUG)
    replies = [
        completion("I would say it is probably true, or false."),
        completion("1", "length"),
        completion(None),
        (400, {"error": {"message": f"Too long for {KEY}."}}),
        verdict(True),
        (200, "x" * 2_100_000),
        (200, "<html>Sign in</html>"),
        (502, f"No route for {KEY}"),
    ]
    with model_endpoint(lambda body: replies[item_number(body)]) as server:
        setup = Setup(workspace, 8, server)
        outcome = setup.run()
        assert (outcome.verdicts, outcome.errors, outcome.unreached) == (1, 5, 2)
        assert setup.answers() == [None] * 4 + [True] + [None] * 3
        assert [bool(score and score.error) for score in setup.stored()] == [1, 1, 1, 1, 0, 1, 0, 0]
        assert setup.stored()[3].error.endswith("Too long for [key].")
        assert KEY not in outcome.summary + caplog.text
        assert not any(
            KEY.encode() in file.read_bytes() for file in home.iterdir() if file.is_file()
        )

        server.respond = lambda body: verdict(False)
        assert setup.run().verdicts == 2
        assert setup.run(retry_errors=True).verdicts == 5
    assert setup.answers() == [False] * 4 + [True] + [False] * 3


def test_a_server_without_structured_output_is_asked_plainly(workspace):
    with model_endpoint(
        lambda body: (400, {}) if "response_format" in body else completion("true")
    ) as server:
        assert Setup(workspace, 5, server).run(at_once=1).verdicts == 5
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("reply", "words", "most_requests"),
    [
        ((401, {"error": {"message": "Wrong key sk-te***789"}}), "Check the key", 1),
        ((404, {"error": "No such model"}), "No such model", 1),
        ((307, "", {"location": "/elsewhere"}), "redirects", 1),
        ((429, {"error": {"code": "insufficient_quota", "message": "Pay up"}}), "Pay up", 1),
        ((429, "Tomorrow", {"retry-after": 86400}), "Tomorrow", 1),
        ((500, "Down"), "8 items in a row failed", 32),
        (None, "was lost", 32),
    ],
)
def test_a_hopeless_endpoint_stops_the_run_early(workspace, reply, words, most_requests):
    with model_endpoint(lambda body: reply) as server:
        setup = Setup(workspace, 50, server)
        with pytest.raises(VeriError, match=words) as stop:
            setup.run(at_once=1)
    assert "sk-te" not in str(stop.value)
    assert (len(server.requests), setup.stored()) == (most_requests, [None] * 50)


def test_an_endpoint_that_is_not_running_is_reported_at_once(workspace):
    with model_endpoint(None) as server:
        setup = Setup(workspace, 50, server)
    with pytest.raises(
        VeriError, match=f":{server.server_port} could not be reached.*it is running"
    ):
        setup.run()


def test_a_silent_endpoint_times_out(workspace):
    over = threading.Event()
    with model_endpoint(lambda body: over.wait(30) and None) as server:
        outcome = Setup(workspace, 1, server).run(seconds=0.1)
        over.set()
    assert outcome.unreached == 1
    assert "no reply in 0.1 seconds" in outcome.summary


def test_cancelling_keeps_the_verdicts_and_the_next_run_sends_only_the_rest(workspace):
    over = threading.Event()

    def report(progress):
        if progress.fraction >= 0.4:
            raise Cancelled

    with model_endpoint(
        lambda b: verdict(True) if item_number(b) < 4 else over.wait(30) and None
    ) as server:
        setup = Setup(workspace, 10, server)
        with pytest.raises(Cancelled, match="4 verdicts are kept"):
            setup.run(report=report)
        over.set()
    with model_endpoint(lambda body: verdict(False)) as setup.server:
        setup.run()
        assert sorted(item_number(body) for *_, body in setup.server.requests) == list(range(4, 10))
    assert setup.answers() == [True] * 4 + [False] * 6


def test_the_system_s_certificates_decide(workspace, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with model_endpoint(lambda body: verdict(True)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.address = server.address.replace("http:", "https:")
        setup = Setup(workspace, 1, server)
        with pytest.raises(VeriError, match="certificate"):
            setup.run()
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert setup.run().verdicts == 1
