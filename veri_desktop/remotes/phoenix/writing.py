"""Sends reviews, notes and examples. Each has an identifier of its own, so a replay is harmless.

Every write waits for the server (`sync=true`). Without that, it reports success for anything.
"""

from collections.abc import Callable, Sequence

from veri_desktop.domain import exact_json
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import Delivered, Entry, Refused, RemoteConfig, Result
from veri_desktop.domain.reviews import correction_text
from veri_desktop.domain.targets import digest_of
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Http, Rejected
from veri_desktop.remotes.phoenix import shapes
from veri_desktop.remotes.phoenix.shapes import NOTE

_CORRECTION = "corrected_output"


class Writer:
    def __init__(self, http: Http, me: str | None, remember: Callable[[], None]) -> None:
        self._http, self._me, self._remember = http, me, remember

    def push(self, entries: Sequence[Entry]) -> list[Result]:
        configs = shapes.configs(self._http) if any(entry.answers for entry in entries) else {}
        results: dict[int, Result] = {}
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in entries:
            misfits = (tracing.misfit(c, configs.get(c.id), answer) for c, answer in entry.answers)
            if why := next(filter(None, misfits), None):
                results[id(entry)] = Refused("rubric", why, partly=entry.tried)
            else:
                ref = entry.item.ref
                groups.setdefault((ref["project"], ref["kind"]), []).append(entry)
        for (project, kind), group in groups.items():
            again = [entry.item.id for entry in group if entry.tried or entry.amends]
            there = shapes.annotations(self._http, project, kind, again)
            wanted = {id(entry): self._annotations(entry, configs) for entry in group}
            try:
                if data := [each for found in wanted.values() for each in found]:
                    self._http.post(f"/v1/{kind}_annotations", {"data": data}, sync="true")
                for entry in group:
                    names = {each["name"] for each in wanted[id(entry)]}
                    self._finish(entry, names, there.get(entry.item.id, []))
                    results[id(entry)] = self._example(entry)
            except Rejected as error:
                # One missing target fails its whole batch, which the engine then tries in halves.
                if (
                    len(entries) > 1
                    or error.status != 404
                    or group[0].item.id[:99] not in str(error)
                ):
                    raise
                return [Refused("gone", f"Its {kind} has been deleted.")]
        return [results[id(entry)] for entry in entries]

    def _identifier(self, entry: Entry) -> str:
        return f"{shapes.REVIEW if entry.review else shapes.COMMENT}{entry.id}:{self._me or ''}"

    def _annotations(self, entry: Entry, configs: dict[str, RemoteConfig]) -> list[Json]:
        review = entry.review
        if review is None or review.outcome != "completed":
            return []
        # An annotation belongs to a config by name alone, so it takes the name that it has now.
        answers = [(configs[asked.id], answer) for asked, answer in entry.answers]
        results = {config.name: shapes.result_of(config, answer) for config, answer in answers}
        if review.correction is not None:
            name = f"{_CORRECTION}_text" if _CORRECTION in results else _CORRECTION
            results[name] = {"explanation": correction_text(review.correction)}
        whose = {"reviewer": entry.author, "queue_id": entry.queue.id}
        common = {
            f"{entry.item.ref['kind']}_id": entry.item.id,
            "annotator_kind": "HUMAN",
            "identifier": self._identifier(entry),
            "metadata": whose | tracing.blindness_of(review),
        }
        return [{"name": name, "result": result, **common} for name, result in results.items()]

    def _finish(self, entry: Entry, names: set[str], there: list[Json]) -> None:
        """Writes the note, and removes what only an earlier revision said."""
        kind, identifier, review = entry.item.ref["kind"], self._identifier(entry), entry.review
        said = review.note if review and review.outcome == "completed" else entry.text
        if note := (said or "").strip():
            names = names | {NOTE}
            # An older server gives a note an identifier of its own, so only its words tell.
            mine = (a for a in there if a["name"] == NOTE and a.get("user_id") == self._me)
            if not any(
                each["result"]["explanation"] == note
                and not (shapes.own_id(each, shapes.REVIEW) or shapes.own_id(each, shapes.COMMENT))
                for each in mine
            ):
                body = {f"{kind}_id": entry.item.id, "note": note, "identifier": identifier}
                self._http.post(f"/v1/{kind}_notes", {"data": body})
        route = shapes.in_project(entry.item.ref["project"], f"{kind}_annotations")
        for name in {each["name"] for each in there if each["identifier"] == identifier} - names:
            # This reaches across the project, and only the identifier keeps it to this review.
            only = {"identifier": identifier, "name": name, "delete_all": "true"}
            self._http.send("DELETE", route, params=only)

    def _example(self, entry: Entry) -> Result:
        review, before = entry.review, entry.memo.get("example")
        dataset = (
            entry.dataset if entry.row and (not review or review.outcome == "completed") else None
        )
        try:
            if before and before["dataset"] != dataset:
                # No route removes one example, so it loses its answer and says why.
                asked = exact_json.loads(before["input"])
                self._append(entry, before["dataset"], asked, {}, {"withdrawn": True})
                del entry.memo["example"]
            if dataset and entry.row:
                row = exact_json.loads(entry.row)
                key = "turns" if "turns" in row else "input"
                asked = _as_object(row[key], key)
                if review:
                    entry.memo["example"] = {"dataset": dataset, "input": exact_json.dumps(asked)}
                    self._remember()
                answer = _as_object(row.get("expected"), "output")
                self._append(entry, dataset, asked, answer, row.get("metadata") or {})
        except Rejected as error:
            if not before:
                entry.memo.pop("example", None)
            arrived = "The review itself arrived. " if review else ""
            return Refused("dataset", f"{arrived}{error}", partly=bool(review))
        return Delivered()

    def _append(self, entry: Entry, dataset: str, asked: Json, answer: Json, about: Json) -> None:
        # A review that is undone and done again gets a new id, and must replace its example.
        own = f"{entry.review.reviewer_id} {entry.queue.id} {entry.item.id}" if entry.review else ""
        body = {
            "action": "append",  # “update” deletes every example that is not in the request.
            "name": dataset,
            "inputs": [asked],
            "outputs": [answer],
            "metadata": [about],
            "example_ids": [f"veri-desktop-{digest_of(own or entry.id)}"],
            "span_ids": [entry.item.ref.get("span")],
        }
        self._http.post("/v1/datasets/upload", body, sync="true")


def _as_object(value: Json, key: str) -> Json:
    return value if isinstance(value, dict) else {key: value}
