"""What the servers that keep traces, and hold no items, have in common."""

from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from veri_desktop.domain import spans, traces
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.fields import first
from veri_desktop.domain.remote import Memo, RemoteConfig
from veri_desktop.domain.reviews import Review
from veri_desktop.domain.score_configs import Answer, ConfigSpec
from veri_desktop.domain.targets import Content, NewTarget, TargetKind, digest_of
from veri_desktop.domain.threads import thread_target

Version = tuple[int, ...]

_URL_ROOM = 6400  # Proxies commonly refuse a request line of 8 KB.
_NO_BOUND = 1_000_000_000


def version_of(text: str) -> Version:
    return tuple(int(part) for part in text.removeprefix("v").split(".")[:2])


def quoted(name: str) -> str:
    return quote(name, safe="")


def blindness_of(review: Review) -> dict[str, bool]:
    """For a score's metadata, as these servers have no field for it."""
    return {"verdict_seen": True} if review.verdict_seen else {}


def verdict_seen(metadata: Json) -> bool:
    return first(metadata, "verdict_seen") is True


def batches(ids: Iterable[str], around: int = 11) -> Iterator[list[str]]:
    """As many at a time as fit one address, where each takes `around` more characters."""
    batch, room = list[str](), _URL_ROOM
    for each in dict.fromkeys(ids):
        size = len(quoted(each)) + around
        if batch and size > room:
            yield batch
            batch, room = [], _URL_ROOM
        batch.append(each)
        room -= size
    if batch:
        yield batch


def search(memo: Memo, read: Callable[[Json], tuple[list[Json], Json]]) -> Iterator[list[Json]]:
    """Pages of a list, newest first: the first, on from where the last search ended, then the rest.

    So what is new comes first, and what is finished is not read again until nothing else is left.
    `read` takes a cursor, None for the first page, and gives its rows and the next cursor.
    """
    rows, second = read(None)
    yield rows
    resume = memo.get("cursor") if second else None
    for cursor, stop in [(resume, None), (second, resume)]:
        while cursor and cursor != stop:
            memo["cursor"] = cursor
            rows, cursor = read(cursor)
            yield rows
    memo.pop("cursor", None)


def target_of(kind: TargetKind, own_id: str, records: list[Json], application: str) -> NewTarget:
    """`records` are whole traces: a thread's, or just one. A span's holds that span alone."""
    try:
        found = [traces.trace_target(record, traces.source_of(record)) for record in records]
        target = thread_target(own_id, found) if kind == "thread" else found[0]
        if kind == "span":
            target = traces.span_target(records[0], spans.outline(target.content)[0], "", None)
    except Invalid as error:
        target = placeholder(kind, own_id, f"This cannot be shown here. {error}")
    target.external_id, target.application = own_id, application
    return target


def placeholder(kind: TargetKind, own_id: str, why: str) -> NewTarget:
    return NewTarget(own_id, digest_of(why), Content.of(input=why), kind, preview=why)


def numeric(low: float | None, high: float | None, **more: Json) -> ConfigSpec:
    """Ours need both bounds, and theirs do not."""
    low, high = -_NO_BOUND if low is None else low, _NO_BOUND if high is None else high
    return ConfigSpec.checked(type="numeric", min=float(low), max=float(high), **more)


def config_for(name: str, answer: Answer, known: RemoteConfig | None) -> RemoteConfig:
    """A judge's score often has no config, or one that it does not fit. It is shown even so."""
    if known and known.spec.accepts(answer):
        return known
    if isinstance(answer, bool | str):
        spec = ConfigSpec(type="boolean" if isinstance(answer, bool) else "text")
    else:
        spec = numeric(0, 1) if 0 <= answer <= 1 else numeric(None, None)
    return RemoteConfig(f"unlisted {spec.type} {spec.max} {name}", name, spec)


def misfit(asked: RemoteConfig, now: RemoteConfig | None, answer: Answer) -> str | None:
    """Why an answer cannot be sent to the config as it is now, which these servers never say."""
    if now is None or now.archived:
        return f"“{asked.name}” is no longer in use on the server."
    return None if now.spec.accepts(answer) else f"“{now.name}” now takes {now.spec.allowed}."
