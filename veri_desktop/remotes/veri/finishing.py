"""Finishing an item with Veri's own routes, exactly once, though `complete` has no key.

Whether late work is taken, and how it is refused, is not known. So a refusal's status decides
nothing by itself: the item and its scores are read back.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_object
from veri_desktop.domain.remote import Delivered, Entry, Refused, Result
from veri_desktop.remotes.http import Http, Rejected
from veri_desktop.remotes.veri.shapes import QUEUES, ordinary, pages, path, row_pages

_MOST_TO_PASS = 100  # Only `next` reserves, so retaking an item means taking those before it.
_AUTHOR_WORDS = ("author", "created_by", "reviewer", "user")
_SCORE_FILTERS = (("request_id",), ("deployment_id", "thread_id"), ("experiment_id",))
_PAGE = 50  # The default, since no other `limit` is known to be allowed.
_ROW_MARK = "veri_desktop_id"


class Finisher:
    def __init__(self, http: Http, me: set[str]) -> None:
        self._http, self._me = http, me
        self._refuses_late = False
        # When the hold ends on each item that a retake passed, by its route: ours, and others.
        self._retaken: dict[str, float] = {}
        self._borrowed: dict[str, float] = {}

    def review(self, entry: Entry, remember: Callable[[], None]) -> Result:
        assert entry.review
        if not entry.memo.get("done"):
            if entry.held and not entry.memo.get("held"):
                entry.memo["held"] = True  # So nobody else can have finished it before this try.
                remember()
            result = self._finish(entry)
            if not isinstance(result, Delivered):
                return result
        # `complete` makes a row only of a correction.
        if entry.row and entry.review.correction is None:
            entry.memo["done"] = True
            if isinstance(result := self.row(entry, remember), Refused):
                return Refused("dataset", f"The review itself arrived. {result.detail}", True)
        return Delivered()

    def _finish(self, entry: Entry) -> Result:
        try:
            if entry.tried and self._status(entry)[0] is None:
                return self._whose(entry)
            entry.held |= self._retaken.pop(self._route(entry, entry.item.id), 0) > time.monotonic()
            if self._refuses_late and not entry.held:
                entry.held = self._retake(entry, 1)
            refusal = self._post(entry)
            return Delivered() if refusal is None else self._after(entry, refusal)
        except Rejected as error:
            return Refused(
                "gone" if error.status == 404 else "forbidden" if error.status == 403 else "other",
                str(error),
            )

    def _post(self, entry: Entry) -> Rejected | None:
        review = entry.review
        assert review
        body: dict[str, Json] = {"note": review.note} if review.note else {}
        if review.outcome == "completed":
            body["scores"] = [{"evaluator_id": c.id, "value": v} for c, v in entry.answers]
            if review.correction is not None:
                body["correction"] = exact_json.Raw(review.correction)
                body |= {"append_to_dataset": review.dataset} if review.dataset else {}
        action = "complete" if review.outcome == "completed" else "skip"
        try:
            self._http.send("POST", self._route(entry, entry.item.id, action), body)
        except Rejected as refusal:
            return refusal
        return None

    def _after(self, entry: Entry, refusal: Rejected) -> Result:
        status, place = self._status(entry)
        if status is None and refusal.status == 404:
            return Refused("gone", str(refusal))
        if status is None or refusal.code == "already_reviewed":
            return self._whose(entry, by_me=refusal.code == "already_reviewed")
        is_mine = entry.held and status == "reserved"
        if status == "pending" and place <= _MOST_TO_PASS and self._retake(entry, place + 1):
            if (again := self._post(entry)) is None:
                self._refuses_late = True
                return Delivered()
            if self._status(entry)[0] is None or again.code == "already_reviewed":
                return self._whose(entry, by_me=again.code == "already_reviewed")
            refusal, is_mine = again, True
        if entry.dataset and "dataset" in f"{refusal.code} {refusal}".lower():
            return Refused("dataset", str(refusal))
        if not is_mine:
            return Refused("late", str(refusal))
        return Refused("rubric" if refusal.status in (400, 422) else "other", str(refusal))

    def _route(self, entry: Entry, *rest: str) -> str:
        return path(QUEUES, entry.queue.id, "items", *rest)

    def _status(self, entry: Entry) -> tuple[str | None, int]:
        """None if it is not open, and its place among those like it. No route reads one item."""
        places = ((status, self._place(entry, status)) for status in ("reserved", "pending"))
        return next((found for found in places if found[1]), (None, 0))

    def _place(self, entry: Entry, status: str) -> int:
        """From 1, or 0 if it does not have that status."""
        route, wanted, seen, stop = self._route(entry), entry.item.id, set(), None
        for item in pages(self._http, route, status=status):
            seen.add(item["id"])
            if wanted in seen:
                return len(seen)
            if len(seen) == _PAGE:  # It is a long list, in order, so find where to stop reading.
                with suppress(Rejected, IndexError):
                    stop = self._http.get(route, status=status, after=wanted)["data"][0]["id"]
            if stop in seen:
                break
        return 0

    def _retake(self, entry: Entry, most: int) -> bool:
        """The items passed on the way stay held, or the next late review would pass them again."""
        until = time.monotonic() + 60 * entry.queue.settings.reservation_minutes
        last = None
        with suppress(Rejected):
            for _ in range(most):
                given = self._http.post(self._route(entry, "next"))
                if not given or given["item"]["id"] == last:
                    self.give_back()  # They would stop a server that gives one at a time.
                    break
                last = given["item"]["id"]
                if last == entry.item.id:
                    return True
                passed = self._retaken if last in entry.queue.here else self._borrowed
                passed[self._route(entry, last)] = until
        return False

    def give_back(self) -> None:
        """Releases the items that were taken only to get past them."""
        while self._borrowed:
            route, until = self._borrowed.popitem()
            if time.monotonic() < until:
                with suppress(Rejected):
                    self._http.send("POST", f"{route}/release")

    def _whose(self, entry: Entry, *, by_me: bool = False) -> Result:
        """The item has been finished. Was that this very review?"""
        review, held = entry.review, bool(entry.memo.get("held"))
        assert review
        if review.outcome == "skipped":
            if self._place(entry, "skipped"):
                return Delivered()
            # A skip leaves no score, so beside someone else's review there is no trace of it.
            if entry.tried or by_me:
                return Refused("unsure", "Someone else has completed the item.", True)
            return Refused("finished")
        try:
            found = [self._score(entry, c.id, c.version, answer) for c, answer in entry.answers]
        except Rejected, LookupError:  # Its scores cannot be read.
            if entry.tried and held and not self._place(entry, "skipped"):
                return Delivered()
            return Refused("unsure", partly=True) if entry.tried else Refused("finished")
        if not all(found):
            return Refused("finished")
        # With no earlier try, the same answers may be this person's from another computer.
        only_scores = not review.note and review.correction is None
        if (held or set(found) == {"mine"}) and (entry.tried or only_scores):
            return Delivered()
        return Refused("unsure", "The server has the same answers, from you or another.", True)

    def _score(self, entry: Entry, evaluator: str, version: int | None, answer: object) -> str:
        """Whether such a score is “mine” or “unsigned”. Empty if there is none."""
        ids = entry.item.ref
        names = next((names for names in _SCORE_FILTERS if ids.keys() >= set(names)), None)
        if names is None:
            raise LookupError
        filters = {name: ids[name] for name in names}
        found = ""
        for score in pages(
            self._http, "/v1/scores", evaluator=evaluator, evaluator_version=version, **filters
        ):
            elsewhere = score.get("item_id", ids.get("item_id")) != ids.get("item_id")
            if elsewhere or score.get("source", "human") != "human":
                continue
            if ordinary(score["value"]) == answer:
                signed = [v for k, v in score.items() if v and any(w in k for w in _AUTHOR_WORDS)]
                authors = (v.values() if isinstance(v, dict) else [v] for v in signed)
                if any(str(author) in self._me for each in authors for author in each):
                    return "mine"
                found = found if signed else "unsigned"
        return found

    def row(self, entry: Entry, remember: Callable[[], None]) -> Result:
        """Appending has no key either, so the row carries a mark to look for."""
        assert entry.dataset
        assert entry.row
        route, row = path("/v1/datasets", entry.dataset), exact_json.loads(entry.row)
        try:
            if entry.memo.get("dataset") != entry.dataset:
                entry.memo |= {"head": self._head(entry.dataset), "dataset": entry.dataset}
                remember()
            elif self._has_row(entry.dataset, entry.memo["head"], entry.id):
                return Delivered()
            row["metadata"] = {**(row.get("metadata") or {}), _ROW_MARK: entry.id}
            self._http.send("POST", f"{route}/rows", {"rows": [row]})
        except Rejected as error:
            return Refused("dataset", str(error))
        return Delivered()

    def _head(self, dataset: str) -> int:
        try:
            found = self._http.get(path("/v1/datasets", dataset))
        except Rejected as error:
            if error.status != 404:
                raise
            with suppress(Rejected):
                self._http.send("POST", "/v1/datasets", {"name": dataset, "format": "eval"})
            return 0
        return int(found.get("head_row") or 0)

    def _has_row(self, dataset: str, since: int, mark: str) -> bool:
        rows = (each["row"] for page in row_pages(self._http, dataset, since) for each in page)
        return any(as_object(row.get("metadata")).get(_ROW_MARK) == mark for row in rows)
