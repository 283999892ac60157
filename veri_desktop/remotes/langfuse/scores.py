"""Reads Langfuse's score configs and scores."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import as_label, first
from veri_desktop.domain.remote import RemoteConfig, RemoteScore
from veri_desktop.domain.reviews import Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec, Label
from veri_desktop.remotes import tracing
from veri_desktop.remotes.langfuse.api import Api, user_name

LONGEST_TEXT = 500
V3_FROM = (3, 179)

_SOURCES: dict[str, Source] = {"EVAL": "judge", "ANNOTATION": "human"}


def configs(api: Api) -> dict[str, RemoteConfig]:
    """Archived ones too, which queues still name."""
    found = {}
    for shape in api.numbered("/score-configs"):
        with suppress(Invalid):  # One that we cannot ask, such as a choice of one.
            spec, archived = _spec(shape), shape["isArchived"]
            found[shape["id"]] = RemoteConfig(shape["id"], shape["name"], spec, archived=archived)
    return found


def _spec(shape: Json) -> ConfigSpec:
    kind, about = shape["dataType"].lower(), shape.get("description") or ""
    if kind == "numeric":
        return tracing.numeric(shape.get("minValue"), shape.get("maxValue"), description=about)
    if kind == "text":
        about = f"{about} At most {LONGEST_TEXT} characters.".strip()
    choices = shape["categories"] if kind == "categorical" else ()
    labels = [Label(name=each["label"], value=float(each["value"])) for each in choices or ()]
    return ConfigSpec.checked(type=kind, labels=labels, description=about)


def read(api: Api, by: str, ids: Iterable[str]) -> Iterator[Json]:
    """`by` is id, traceId or sessionId, which cannot be mixed. All come in the newer shape."""
    if api.version >= V3_FROM:
        for some in tracing.batches(ids, around=3):
            asked = {by: ",".join(some), "fields": "details,subject,annotation"}
            yield from api.cursored("/v3/scores", **asked)
    elif by == "id":
        for some in tracing.batches(ids, around=3):
            yield from map(_newer, api.numbered("/v2/scores", scoreIds=",".join(some)))
    else:
        for each in dict.fromkeys(ids):
            for score in api.numbered("/v2/scores", **{by: each}):
                if score.get(by) != each:  # It does not know this filter.
                    break
                yield _newer(score)


def _newer(score: Json) -> Json:
    kind = next((k for k in ("observation", "trace") if score.get(f"{k}Id")), "session")
    value = score.get("value") if score["dataType"] in ("NUMERIC", "BOOLEAN") else None
    return score | {
        "subject": {"kind": kind, "id": score.get(f"{kind}Id")},
        "value": score.get("stringValue") if value is None else value,
    }


def answer_of(score: Json) -> Answer:
    if score["dataType"] == "BOOLEAN":
        return bool(float(score["value"]))
    return float(score["value"]) if score["dataType"] == "NUMERIC" else str(score["value"])


def score_of(score: Json, known: dict[str, RemoteConfig]) -> RemoteScore:
    name, answer, about = score["name"], answer_of(score), score.get("metadata")
    namesakes = (config for config in known.values() if config.name == name and not config.archived)
    config = known.get(score.get("configId")) or next(namesakes, None)
    source, author = _SOURCES.get(score["source"], "api"), name
    if reviewer := as_label(first(about, "reviewer")) if first(about, "review_id") else None:
        source, author = "human", reviewer  # An older server records ours as the API's.
    elif source == "human":
        author = user_name(score)
    if score["dataType"] == "CORRECTION":
        name, config = "corrected output", None
    return RemoteScore(
        tracing.config_for(name, answer, config),
        *(answer, source, author[:200], score.get("comment")),
        review_id=as_label(first(about, "review_id")),
        verdict_seen=tracing.verdict_seen(about),
    )
