"""Phoenix's lists, annotation configs and annotations, in our terms."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label, as_number, first
from veri_desktop.domain.remote import RemoteConfig, RemoteScore
from veri_desktop.domain.reviews import Comment, Reviewer, Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec, Label
from veri_desktop.remotes import tracing
from veri_desktop.remotes.http import Http, Rejected

NOTE = "note"  # The name that notes have among annotations, and that no other can.
# An identifier is one of these, the id of the review or comment, a colon, and the user's id.
REVIEW, COMMENT = "veri-desktop:review:", "veri-desktop:comment:"

_SOURCES: dict[str, Source] = {"HUMAN": "human", "LLM": "judge", "CODE": "judge"}


def pages(http: Http, route: str, limit: int = 1000, **params: Any) -> Iterator[Json]:
    cursor = None
    while True:
        page = http.get(route, limit=limit, cursor=cursor, **params)
        yield from page["data"]
        if not (cursor := page["next_cursor"]):
            return


def in_project(project: str, what: str) -> str:
    return f"/v1/projects/{tracing.quoted(project)}/{what}"


def annotations(http: Http, project: str, kind: str, ids: Iterable[str]) -> dict[str, list[Json]]:
    """By the id of the span, trace or session, oldest first."""
    found: dict[str, list[Json]] = {}
    for some in tracing.batches(ids, around=len(f"&{kind}_ids=")):
        asked: dict[str, Any] = {f"{kind}_ids": some}
        try:
            for each in pages(http, in_project(project, f"{kind}_annotations"), 10_000, **asked):
                found.setdefault(each[f"{kind}_id"], []).insert(0, each)
        except Rejected as error:
            if error.status != 404:  # All of them have been deleted.
                raise
    return found


def configs(http: Http) -> dict[str, RemoteConfig]:
    """Every one on the server, since a project need not have any assigned."""
    found = {}
    for shape in pages(http, "/v1/annotation_configs"):
        with suppress(Invalid):  # One that we cannot ask is of no use in a queue.
            if shape["name"] != NOTE:
                found[shape["id"]] = _config(shape)
    return found


def _config(shape: Json) -> RemoteConfig:
    common = {
        "description": shape.get("description") or "",
        "higher_is_better": shape.get("optimization_direction") != "MINIMIZE",
    }
    numbers = {each["label"]: as_number(each.get("score")) for each in shape.get("values", ())}
    if shape["type"] == "CATEGORICAL":
        labels = [
            Label(name=name, value=place if number is None else number)
            for place, (name, number) in enumerate(numbers.items())
        ]
        spec = ConfigSpec.checked(type="categorical", labels=labels, **common)
    elif shape["type"] == "CONTINUOUS":
        spec = tracing.numeric(shape.get("lower_bound"), shape.get("upper_bound"), **common)
    else:
        spec = ConfigSpec.checked(type="text", **common)
    return RemoteConfig(shape["id"], shape["name"], spec, ref={"numbers": numbers})


def result_of(config: RemoteConfig, answer: Answer) -> Json:
    if config.spec.type == "categorical":  # The server does not fill in a label's score.
        return {"label": answer, "score": config.ref["numbers"][answer]}
    return {"score" if config.spec.type == "numeric" else "explanation": answer}


def own_id(annotation: Json, prefix: str) -> str | None:
    """Of the review or comment that it came from, if this program wrote it."""
    identifier = annotation.get("identifier") or ""
    return identifier[len(prefix) :].partition(":")[0] if identifier.startswith(prefix) else None


def is_comment(annotation: Json) -> bool:
    """A review's note gives its verdict away, so it is kept with the scores."""
    return annotation["name"] == NOTE and not own_id(annotation, REVIEW)


def _person(annotation: Json) -> str:
    """By account where there is one, so that one person's rows from two programs agree."""
    if user_id := annotation.get("user_id"):
        return f"Phoenix user {user_id}"  # Only an admin can look up a name.
    return as_label(first(annotation.get("metadata"), "reviewer")) or "Phoenix user"


def comment_of(note: Json) -> Comment:
    said = (note["result"]["explanation"] or "", datetime.fromisoformat(note["created_at"]))
    return Comment(own_id(note, COMMENT) or note["id"], "", Reviewer("", _person(note)), *said)


def score_of(annotation: Json, by_name: dict[str, RemoteConfig]) -> RemoteScore | None:
    name, result = annotation["name"], annotation.get("result") or {}
    known, why = by_name.get(name), result.get("explanation")
    given = [a for a in (result.get("label"), as_number(result.get("score")), why) if a is not None]
    fitting = [answer for answer in given if known and known.spec.accepts(answer)]
    if not given:
        return None
    answer, source = (fitting or given)[0], _SOURCES.get(annotation["annotator_kind"], "api")
    author = _person(annotation) if source == "human" else annotation.get("identifier") or name
    return RemoteScore(
        tracing.config_for(name, answer, known),
        *(answer, source, author[:200], None if answer is why else why),
        review_id=own_id(annotation, REVIEW),
        verdict_seen=tracing.verdict_seen(annotation.get("metadata")),
    )
