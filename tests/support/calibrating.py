"""Workspaces with labels and verdicts, and a model endpoint on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.build import CORRECT
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.targets import Content, NewTarget, digest_of
from veri_desktop.judge.prompt import with_prompt
from veri_desktop.store import items, reviewers, score_configs, scores, targets
from veri_desktop.store.tables import scores as score_table

PROMPT = "Is this right?\n{{input}}\n{{output}}"
JUDGED = with_prompt(CORRECT, PROMPT, {})

# People's labels and a judge's: 70 passed by both, 10 and 20 that differ, 20 failed by both.
PEOPLE = [True] * 80 + [False] * 40
JUDGE = [True] * 70 + [False] * 10 + [True] * 20 + [False] * 20


def add_targets(tx, count, first=0):
    numbers = range(first, first + count)
    contents = [Content.of(input=f"question {n}", output=f"answer {n}") for n in numbers]
    new = [
        NewTarget(f"req_{n}", digest_of(content.source), content, preview=f"question {n}")
        for n, content in zip(numbers, contents, strict=True)
    ]
    return targets.add(tx, new).ids


def add_scores(tx, config, target_ids, answers, author, source="judge"):
    """An answer of None is no score."""
    author = reviewers.named(tx, author).id if source == "human" else author
    rows = [
        scores.to_row(tx, key, NewScore(config, answer, source, author, f"{source} on {n}"))
        for n, (key, answer) in enumerate(zip(target_ids, answers, strict=False))
        if answer is not None
    ]
    tx.insert(score_table, *rows)


def scored(db, people, judge=(), spec=CORRECT, name="policy"):
    """`people` is one person's answers, or several people's by name. Gives the config and ids."""
    people = people if isinstance(people, dict) else {"ana": people}
    with db.write() as tx:
        config = score_configs.create(tx, name, spec)
        target_ids = add_targets(tx, max(map(len, [judge, *people.values()])))
        for person, answers in people.items():
            add_scores(tx, config, target_ids, answers, person, "human")
        add_scores(tx, config, target_ids, judge, "model")
    return config, target_ids


def completion(content, ending="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"message": message, "finish_reason": ending}]}


def verdict(answer, reasoning="It looks so."):
    return completion(json.dumps({"reasoning": reasoning, "verdict": answer}))


def item_number(body):
    return int(body["messages"][0]["content"].partition("answer ")[2].split()[0])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, self.headers, body))
        if (reply := self.server.respond(body)) is None:
            return  # The connection drops.
        status, content, *headers = reply
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"content-length": len(content), **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def model_endpoint(respond):
    """`respond(body)` gives a status, a reply and perhaps headers; or None, to hang up."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond, server.requests = respond, []
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def target_ids_of(db, queue):
    with db.read() as tx:
        return [item.target_id for item in items.page(tx, queue.id, limit=10_000)]
