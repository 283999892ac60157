import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import standardwebhooks
import trustme

from tests.support.api import check_out, complete, entry, ok, refusal, submit, take
from tests.support.build import finish, make_queue
from tests.support.server import server_process, wait_until
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.webhooks import Event
from veri_desktop.server.access import Site
from veri_desktop.server.delivery import Sender, checked_url, is_public
from veri_desktop.store import reviewers, reviews, webhooks


@contextmanager
def receiving(tls=None):
    """Answers each request with the next of its `statuses`, and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"])).decode()
            self.send_response(receiver.statuses.pop(0) if receiver.statuses else 204)
            receiver.seen.append((self.path, dict(self.headers), body))
            self.send_header("location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver:
        if tls:
            receiver.socket = tls.wrap_socket(receiver.socket, server_side=True)
        receiver.statuses, receiver.seen = [], []
        receiver.url = f"http://127.0.0.1:{receiver.server_port}/hook"
        threading.Thread(target=receiver.serve_forever, args=[0.02]).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()


@pytest.fixture
def receiver():
    with receiving() as running:
        yield running


def subscribe(db, url, events=Event.__args__):
    with db.write() as tx:
        return webhooks.create(tx, url, events)[0].id


def send_due(db, hook, private_webhooks=True):
    Sender(Site(db, private_webhooks=private_webhooks), hook).drain(threading.Event())
    with db.read() as tx:
        return webhooks.log(tx, hook, after=None, limit=100)


def test_a_signed_event_outlives_a_failure_and_a_killed_server(db, location, receiver):
    make_queue(db)
    receiver.statuses = [500]
    with server_process(location, "--allow-private-webhooks") as server:
        admin = server.client("root", "admin")
        hook = ok(admin.post("/v1/webhooks", json={"url": receiver.url}))
        assert hook["secret"] not in admin.get("/v1/webhooks").text
        ok(complete(admin, take(admin), correction={"a": 1}, note="é"))

        def delivery():
            return ok(admin.get(f"/v1/webhooks/{hook['id']}/deliveries"))["data"][0]

        wait_until(lambda: delivery()["attempts"])
        server.stop()
        server.start()
        wait_until(lambda: delivery()["status"] == "delivered")
        assert [attempt["status_code"] for attempt in delivery()["attempts"]] == [500, 204]
    (_, first, _), (_, headers, body) = receiver.seen
    assert first["webhook-id"] == headers["webhook-id"]
    event = standardwebhooks.Webhook(hook["secret"]).verify(body, headers)
    data = event["data"]
    assert (event["type"], data["reviewer"], data["note"]) == ("annotation.completed", "root", "é")
    assert (data["target"]["request_id"], data["correction"]) == ("req_1", {"a": 1})
    assert [score["value"] for score in data["scores"]] == ["Good", False, 0]


def test_completed_fires_once_per_review_and_changes_have_their_own_events(db, ana, receiver):
    queue = make_queue(db)
    every, completions = (
        subscribe(db, receiver.url),
        subscribe(db, receiver.url, ["annotation.completed"]),
    )
    first = entry(queue, check_out(ana).items[0].id, outcome="skipped")
    outcomes = ["skipped", "completed", "completed", "retracted", "retracted", "completed"]
    history = [first.changed(revision=n, outcome=o) for n, o in enumerate(outcomes, 1)]
    refused = entry(queue, check_out(ana).items[0].id, ("Great", True, 1))
    submit(ana, *history, refused, *history)
    send_due(db, every)
    events = [json.loads(body) for *_, body in receiver.seen]
    assert [(e["type"].partition(".")[2], e["data"]["revision"]) for e in events] == [
        ("completed", 2),
        ("amended", 3),
        ("retracted", 4),
        ("amended", 6),
    ]
    assert [delivery.event for delivery in send_due(db, completions)] == ["annotation.completed"]


def test_a_review_made_and_undone_in_the_window_fires_too(db, receiver):
    queue, hook = make_queue(db), subscribe(db, receiver.url)
    finish(db, queue, 1)
    with db.write() as tx:
        reviews.undo(tx, queue, reviewers.named(tx, "ana").id)
    assert [d.event for d in send_due(db, hook)] == ["annotation.retracted", "annotation.completed"]


def test_retries_back_off_follow_no_redirect_and_end_until_an_admin_asks(
    db, clock, admin, receiver
):
    hook = subscribe(db, receiver.url)
    finish(db, make_queue(db), 1)
    receiver.statuses, waits = [307] * 11, []
    while (delivery := send_due(db, hook)[0]).status == "pending":
        waits.append(delivery.next_attempt_at - delivery.attempts[-1].at)
        clock.offset += waits[-1]
    assert (delivery.status, len(delivery.attempts)) == ("failed", 11)
    assert waits == sorted(waits)
    assert waits[0].total_seconds() < 10 < 3600 < waits[-1].total_seconds()
    assert {path for path, *_ in receiver.seen} == {"/hook"}
    retry = f"/v1/webhooks/{hook}/deliveries/{delivery.id}/retry"
    ok(admin.post(retry))
    assert send_due(db, hook)[0].status == "delivered"
    assert refusal(admin.post(retry)) == (409, "already_delivered")
    ok(admin.delete(f"/v1/webhooks/{hook}"))
    assert ok(admin.get("/v1/webhooks"))["data"] == []


def test_the_log_forgets_what_ended_a_month_ago_but_nothing_that_waits(db, clock, receiver):
    hook, queue = subscribe(db, receiver.url), make_queue(db)
    finish(db, queue, 1)
    send_due(db, hook)
    waits = finish(db, queue, 2)
    clock.advance(days=31)
    receiver.statuses = [500]
    assert [(d.review_id, d.status) for d in send_due(db, hook)] == [(waits.id, "pending")]


def test_a_delivery_whose_sender_died_is_sent_by_another(db, clock, receiver):
    hook = subscribe(db, receiver.url)
    finish(db, make_queue(db), 1)
    with db.write() as tx:
        assert webhooks.claim(tx, hook)
    assert send_due(db, hook)[0].status == "pending"
    clock.advance(minutes=2)
    assert (send_due(db, hook)[0].status, len(receiver.seen)) == ("delivered", 1)


def test_a_private_address_needs_the_option_when_set_and_when_sent(db, admin, receiver):
    assert refusal(admin.post("/v1/webhooks", json={"url": receiver.url})) == (
        400,
        "private_address",
    )
    # This spelling of 127.0.0.1 passes for a name until it is looked up.
    hook = ok(admin.post("/v1/webhooks", json={"url": receiver.url.replace("127.0.0.1", "127.1")}))
    finish(db, make_queue(db), 1)
    (delivery,) = send_due(db, hook["id"], private_webhooks=False)
    assert "private address" in delivery.attempts[0].error
    assert receiver.seen == []


def test_a_receivers_certificate_is_checked_against_its_name(db, clock, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with receiving(tls) as receiver:
        hook = subscribe(db, f"https://localhost:{receiver.server_port}/hook")
        finish(db, make_queue(db), 1)
        assert (send_due(db, hook)[0].status, receiver.seen) == ("pending", [])
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        clock.advance(minutes=1)
        assert send_due(db, hook)[0].status == "delivered"
    assert receiver.seen[0][1]["host"] == f"localhost:{receiver.server_port}"


def test_which_addresses_are_public():
    private = "127.0.0.1 10.0.0.1 192.168.1.1 172.16.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1"
    private += " :: ::1 fe80::1 fc00::1 fec0::1 ::ffff:10.0.0.1 2002:a00:1:: 64:ff9b::a00:1 ::a00:1"
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ftp://a/",
        "http://",
        "http://a:99999",
        "http://[::1]/",
        "http://LOCALHOST./",
        "http://xn--/",
    ],
)
def test_an_unusable_address_is_refused(url):
    with pytest.raises(Invalid):
        checked_url(url, allow_private=False)
