"""Each kind of server behind one face, for the tests that every remote must pass."""

import secrets
from collections import Counter
from contextlib import contextmanager

import httpx

from tests.support import phoenix
from tests.support.build import make_queue
from tests.support.langfuse.server import KEYS
from tests.support.laptop import Laptop
from veri_desktop.domain.queues import QueueSettings
from veri_desktop.domain.remote import RemoteQueue
from veri_desktop.store import comments, datasets, items, reviews, scores, targets
from veri_desktop.sync import managing


def drain(laptop):
    """A second round confirms what the first could only send."""
    for _ in range(3):
        laptop.sync()


def contents(laptop, name="refunds"):
    """Its items' targets, in order."""
    queue = laptop.queue(name)
    with laptop.database.read() as tx:
        return [targets.get(tx, i.target_id) for i in items.page(tx, queue.id, limit=5000)]


def pulled_scores(laptop, target):
    with laptop.database.read() as tx:
        return {s.config.name: s for s in scores.on_target(tx, target.id)}


def comment(laptop, target, text):
    with laptop.database.write() as tx:
        comments.add(tx, target.id, laptop.me.id, text)


@contextmanager
def listening(laptop, hook):
    """`hook` sees each response once the server has acted, and can make it go missing."""
    hooks = laptop.link.remote.http.client.event_hooks["response"]
    hooks.append(hook)
    try:
        yield
    finally:
        hooks.remove(hook)


def losing_replies(laptop):
    """The first reply to each distinct write never arrives."""
    lost = Counter()

    def lose(response):
        request = response.request
        if request.method != "GET" and not lost[request.method, request.url.path]:
            lost[request.method, request.url.path] += 1
            raise httpx.ReadError("lost")

    return listening(laptop, lose)


class Site:
    """`ids` are its items' external ids. Item N asks “question N”, and is taken Nth."""

    answers = ("Good", True, 4)
    dataset = "golden"

    def laptop(self, folder):
        return Laptop(folder, self.url, self.credentials, self.kind)


class VeriSite(Site):
    kind, wrong = "veri", {"key": "vd_wrong"}

    def __init__(self, server, count):
        self.url, self.credentials = server.url, {"key": server.key("ana", "admin")}
        self.database, self.queue = server.database, make_queue(server.database, count)
        self.ids = [f"req_{n + 1}" for n in range(count)]
        with self.database.write() as tx:
            datasets.for_eval_rows(tx, self.dataset)

    def _target_id(self, tx, place):
        return items.at(tx, self.queue.id, place + 1).target_id

    def scores(self, place):
        with self.database.read() as tx:
            return [s.answer for s in scores.on_target(tx, self._target_id(tx, place))]

    def words(self, place):
        with self.database.read() as tx:
            item = items.at(tx, self.queue.id, place + 1)
            mine = [
                r for _, r in reviews.changed_since(tx, self.queue.id, None) if r.item_id == item.id
            ]
            said = [c.body for c in comments.on_target(tx, item.target_id)]
        return " ".join([*said, *(f"{r.note} {r.correction}" for r in mine)])

    def rows(self):
        with self.database.read() as tx:
            return [row.body for row in datasets.rows(tx, datasets.find(tx, self.dataset).id)]

    def delete(self, place):
        with self.database.write() as tx:
            targets.delete_content(tx, self._target_id(tx, place))


class LangfuseSite(Site):
    kind, credentials, wrong = "langfuse", KEYS, KEYS | {"secret_key": "sk-lf-wrong"}

    def __init__(self, server, count=0, ids=None, **queue):
        self.server, self.url = server, server.url
        self.ids = ids or [server.trace(n + 1) for n in range(count)]
        self.items = server.queue(self.ids, **queue)

    def _on(self, place):
        return [s for s in self.server.scores if s.get("traceId") == self.ids[place]]

    def scores(self, place):
        given = [s for s in self._on(place) if s["dataType"] != "CORRECTION"]
        assert (self.items[place]["status"] == "COMPLETED") == bool(given)
        return [s["value"] for s in given]

    def words(self, place):
        said = [c["content"] for c in self.server.comments if c["objectId"] == self.ids[place]]
        return " ".join([*said, *(f"{s['value']} {s.get('comment')}" for s in self._on(place))])

    def rows(self):
        return [str(item) for item in self.server.dataset_items.values()]

    def delete(self, place):
        self.server.delete_trace(self.ids[place])


class PhoenixSite(Site):
    kind, wrong, answers = "phoenix", {"key": "wrong"}, ("Good", "Because", 4)

    def __init__(self, server, count=0, spans=None):
        self.server, self.url, self.credentials = server, server.url, {"key": server.key("ana")}
        made = [phoenix.trace(n + 1, second=count - n) for n in range(count)]  # Newest first.
        self.spans = spans or [span for each in made for span in each]
        self.ids = [each[0]["context"]["trace_id"] for each in made]
        self.project, self.dataset = server.project(self.spans), f"golden-{secrets.token_hex(4)}"
        self.configs = [
            server.config("tone", "CATEGORICAL", values=phoenix.TONE),
            server.config("why", "FREEFORM"),
            server.config("helpful", "CONTINUOUS", lower_bound=0, upper_bound=5),
        ]
        self.names = [config["name"] for config in self.configs]

    def laptop(self, folder, by="ana", **queue):
        laptop = Laptop(folder, self.url, {"key": self.server.key(by)}, self.kind)
        self.define(laptop, **queue)
        return laptop

    def define(self, laptop, name="refunds", filter="", **settings):
        known = {config.name: config for config in laptop.link.remote.configs()}
        queue = RemoteQueue(
            *("", QueueSettings(name=name, **settings), tuple(known[n] for n in self.names)),
            definition={"project": self.project, "filter": filter},
        )
        held = {laptop.connection.id: laptop.credentials}
        managing.save_queue(laptop.database, laptop.connection.id, queue, held)

    def on(self, own_id, kind="trace"):
        return self.server.annotations(self.project, kind, [own_id])

    def scores(self, place):
        results = [a["result"] for a in self.on(self.ids[place]) if a["name"] in self.names]
        return [r["label"] or r["explanation"] or r["score"] for r in results]

    def words(self, place):
        return " ".join(str(a["result"]["explanation"]) for a in self.on(self.ids[place]))

    def examples(self):
        found = self.server.call("GET", "/v1/datasets", name=self.dataset)
        return (
            self.server.call("GET", f"/v1/datasets/{found[0]['id']}/examples")["examples"]
            if found
            else []
        )

    def rows(self):
        return list(map(str, self.examples()))

    def delete(self, place):
        self.server.call("DELETE", f"/v1/traces/{self.ids[place]}")
