"""Sends reviews: check, send the scores, read them back, and only then complete the item.

Langfuse queues a score, and drops it later without a word if it is bad. A stored score is known
by its id, name and date together, so all three are on disk before the first try. A review's memo:

    time       the timestamp of its first revision's scores
    scores     by config id: id, name, the values `sent`, `accepted` and `seen` there, `tried_at`
    completed  the item may have been completed from here
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import Entry, Memo, Refused, RemoteConfig, Result, Unconfirmed
from veri_desktop.domain.reviews import correction_text
from veri_desktop.domain.targets import digest_of
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Unreachable
from veri_desktop.remotes.langfuse import dataset_items, scores
from veri_desktop.remotes.langfuse.api import Api, items_route
from veri_desktop.remotes.langfuse.content import Contents

PATIENCE_SECONDS = 900  # A score can take about ten minutes to show.

_ARRAYS_FROM, _CORRECTIONS_FROM = (4, 59), (3, 143)
_REQUEST_BYTES = 950_000  # The smaller of the two routes takes 1 MB.


@dataclass(slots=True)
class _Plan:
    entry: Entry
    wanted: dict[str, Json]  # Scores as they are sent, by config id, but without their ids.
    result: Result | None = None
    unsent: list[str] = field(default_factory=list)

    @property
    def slots(self) -> dict[str, Memo]:
        found: dict[str, Memo] = self.entry.memo.setdefault("scores", {})
        return found

    def refuse(self, refusal: Refused) -> None:
        self.result = Refused(refusal.cause, refusal.detail, partly=bool(self.slots))


def _value(score: Json) -> str:
    return digest_of(repr([scores.answer_of(score), (score.get("comment") or "").strip()]))


class Reviewer:
    def __init__(self, api: Api, contents: Contents, remember: Callable[[], None]) -> None:
        self._api, self._contents, self._remember = api, contents, remember

    @cached_property
    def _configs(self) -> dict[str, RemoteConfig]:
        """As they are now. A round that only confirms does not spend a request on them."""
        return scores.configs(self._api)

    def push(self, entries: Sequence[Entry]) -> list[Result]:
        plans = [_Plan(entry, self._scores(entry)) for entry in entries]
        sent = [slot["id"] for plan in plans for slot in plan.slots.values()]
        there = {score["id"]: score for score in scores.read(self._api, "id", sent)}
        for plan in plans:
            self._compare(plan, there)
        ready = [plan for plan in plans if plan.result is None]
        statuses: dict[str, str | None] = {}
        for queue_id in {plan.entry.queue.id for plan in ready}:
            items = [plan.entry.item for plan in ready if plan.entry.queue.id == queue_id]
            statuses |= self._api.statuses(queue_id, items)
        self._check([plan for plan in ready if plan.unsent], statuses)
        self._send([plan for plan in ready if plan.unsent and plan.result is None])
        finished = [plan for plan in plans if plan.result is None]
        for plan in finished:
            if plan.wanted and statuses[plan.entry.item.id] == "PENDING":
                plan.entry.memo["completed"] = True
        self._remember()
        return [plan.result or self._finish(plan, statuses[plan.entry.item.id]) for plan in plans]

    def _scores(self, entry: Entry) -> dict[str, Json]:
        review, ref = entry.review, entry.item.ref
        if review is None or review.outcome != "completed":
            return {}
        found: dict[str, Json] = {
            asked.id: {
                "name": asked.name,
                "configId": asked.id,
                "dataType": asked.spec.type.upper(),
                "value": int(answer) if isinstance(answer, bool) else answer,
            }
            for asked, answer in entry.answers
        }
        remarks = [review.note]
        if review.correction is not None:
            text = correction_text(review.correction)
            if text and ref["type"] != "SESSION" and self._api.version >= _CORRECTIONS_FROM:
                found["output"] = {"name": "output", "dataType": "CORRECTION", "value": text}
            else:
                remarks.append(f"Corrected output:\n{text}")
        if found and any(remarks):
            found[next(iter(found))]["comment"] = "\n\n".join(filter(None, remarks))
        where = {"traceId": ref.get("trace"), f"{ref['type'].lower()}Id": ref["id"]}
        whose = {"reviewer": entry.author, "review_id": entry.id}  # A score takes no author.
        common = {
            **{name: value for name, value in where.items() if value},
            "source": "ANNOTATION",
            "queueId": entry.queue.id,
            "environment": ref.get("environment") or "default",
            "metadata": whose | tracing.blindness_of(review),
        }
        return {key: score | common for key, score in found.items()}

    def _compare(self, plan: _Plan, there: dict[str, Json]) -> None:
        """Finds what has yet to be sent. What was once seen there never is again."""
        waits, answers = [], {asked.id: (asked, answer) for asked, answer in plan.entry.answers}
        for key, score in plan.wanted.items():
            slot, value = plan.slots.get(key, {}), _value(score)
            found = _value(there[slot["id"]]) if slot.get("id") in there else None
            edited = found is not None and found not in slot["sent"]
            if found == value or (edited and slot["sent"][-1] == value):
                slot["seen"] = value
            if slot.get("seen") == value:
                continue
            if edited:
                return plan.refuse(Refused("other", f"Someone has edited “{score['name']}” there."))
            why = _oversize(score)
            if key in answers:
                (asked, answer), config = answers[key], self._configs.get(key)
                why = why or tracing.misfit(asked, config, answer)
                score["name"] = (config or asked).name
            if why:
                slot.pop("accepted", None)
                return plan.refuse(Refused("rubric", why))
            waited = abs(time.time() - slot.get("tried_at", 0))
            is_on_its_way = slot.get("accepted") == value
            # After a rename, a second try would be a second score if the first is still to show.
            if waited < PATIENCE_SECONDS and (is_on_its_way or slot["name"] != score["name"]):
                waits.append(min(max(waited / 2, 5), 60))
            elif is_on_its_way:
                for each in plan.slots.values():
                    each.pop("accepted", None)  # So that Retry sends them again.
                why = f"Langfuse accepted “{score['name']}”, but does not have it."
                return plan.refuse(Refused("unsure", why))
            else:
                plan.unsent.append(key)
        plan.result = Unconfirmed(min(waits)) if waits else None
        return None

    def _check(self, plans: list[_Plan], statuses: dict[str, str | None]) -> None:
        """Langfuse would take a score for a finished item, or a deleted trace, without a word."""
        present: dict[str, dict[str, list[Json]]] = {}
        for kind in {plan.entry.item.ref["type"] for plan in plans}:
            ids = [
                plan.entry.item.ref["id"] for plan in plans if plan.entry.item.ref["type"] == kind
            ]
            present[kind] = self._contents.read(kind, ids, whole=False)
        for plan in plans:
            ref, status = plan.entry.item.ref, statuses[plan.entry.item.id]
            seen = (slot["seen"] for slot in plan.slots.values())
            has_begun = plan.entry.memo.get("completed") or any(seen)
            if status is None:
                plan.refuse(Refused("gone"))
            elif status == "COMPLETED" and not has_begun:
                plan.refuse(Refused("finished"))
            elif ref["id"] not in present[ref["type"]]:
                plan.refuse(Refused("gone", f"Its {ref['type'].lower()} has been deleted."))

    def _send(self, plans: list[_Plan]) -> None:
        outgoing: list[tuple[_Plan, Memo, Json]] = []
        for plan in plans:
            entry = plan.entry
            assert entry.review
            # An edit must be later than what it replaces, and on the same date.
            first = entry.created_at.astimezone(UTC)
            first = min(first, first.replace(hour=23, minute=50))
            first = datetime.fromisoformat(entry.memo.setdefault("time", first.isoformat()))
            moment = first + timedelta(milliseconds=entry.review.revision)
            timestamp = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            for key in plan.unsent:
                score, fresh = plan.wanted[key], digest_of(f"{entry.id} {key} {timestamp}")
                slot = plan.slots.setdefault(key, {"id": fresh, "sent": []})
                slot |= {"name": score["name"], "tried_at": time.time(), "seen": None}
                slot.pop("accepted", None)  # It may be this same value, from an earlier revision.
                slot["sent"] = [*(v for v in slot["sent"] if v != _value(score)), _value(score)]
                outgoing.append((plan, slot, score | {"id": slot["id"], "timestamp": timestamp}))
            plan.result = Unconfirmed()
        if outgoing:
            self._remember()
        for some in _by_size(outgoing):
            errors = self._post([score for _, _, score in some])
            for plan, slot, score in some:
                error = errors.get(score["id"])
                if error is None:
                    slot["accepted"] = slot["sent"][-1]
                elif error["status"] < 500 and error["status"] != 429:
                    plan.refuse(Refused("other", str(error.get("message") or error.get("error"))))

    def _post(self, batch: list[Json]) -> dict[str, Json]:
        """Errors by score id. The newer route names none, which leaves it to the reading back."""
        if self._api.version >= _ARRAYS_FROM:
            self._api.call("POST", "/scores", batch)
            return {}
        bodies = {new_id(): dict(score) for score in batch}  # A repeated envelope is dropped.
        events = [
            {"id": key, "type": "score-create", "timestamp": body.pop("timestamp"), "body": body}
            for key, body in bodies.items()
        ]
        reply = self._api.call("POST", "/ingestion", {"batch": events})
        return {bodies[error["id"]]["id"]: error for error in reply["errors"]}

    def _finish(self, plan: _Plan, status: str | None) -> Result:
        entry, route = plan.entry, items_route(plan.entry.queue.id, plan.entry.item.id)
        for key in plan.slots.keys() - plan.wanted.keys():
            try:
                self._api.find(f"/scores/{plan.slots[key]['id']}", "DELETE")
            except Unreachable as outage:
                if not outage.retry_after:
                    raise
                return Unconfirmed(outage.retry_after)  # A day's limit must not hold up the rest.
            del plan.slots[key]  # Deleting is slow, so a later score here gets a new id.
        # Completing again would change when it was completed.
        if plan.wanted and status == "PENDING":
            self._api.find(route, "PATCH", {"status": "COMPLETED"})
        elif not plan.wanted and entry.memo.get("completed"):
            self._api.find(route, "PATCH", {"status": "PENDING"})
            del entry.memo["completed"]
        return dataset_items.send(self._api, entry, self._remember)


def _size(score: Json) -> int:
    return len(exact_json.dumps(score).encode()) + 200


def _oversize(score: Json) -> str | None:
    units = len(str(score["value"]).encode("utf-16-le", "replace")) // 2
    if score["dataType"] == "TEXT" and units > scores.LONGEST_TEXT:
        return f"“{score['name']}” takes at most {scores.LONGEST_TEXT} characters."
    return "A note or correction can be 900 KB at most." if _size(score) > 900_000 else None


def _by_size(outgoing: list[tuple[_Plan, Memo, Json]]) -> Iterator[list[tuple[_Plan, Memo, Json]]]:
    start, room = 0, _REQUEST_BYTES
    for place, (_, _, score) in enumerate(outgoing):
        if (room := room - _size(score)) < 0:
            yield outgoing[start:place]
            start, room = place, _REQUEST_BYTES - _size(score)
    if outgoing:
        yield outgoing[start:]
