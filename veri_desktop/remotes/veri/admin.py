"""What only our team server lets an admin do. Each needs its ability."""

from collections.abc import Iterator, Sequence

from veri_desktop.domain import wire
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.remote import (
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    RemoteReview,
)
from veri_desktop.domain.users import Role, User
from veri_desktop.remotes.http import Http
from veri_desktop.remotes.veri.shapes import row_pages
from veri_desktop.remotes.veri.wired import call, config_of, item_of

_BULK_SECONDS = 600


def users(http: Http) -> list[User]:
    return call(http, wire.UserList, "GET", "users").users


def add_user(http: Http, name: str, role: Role) -> str:
    """Gives their key."""
    return call(http, wire.AddedUser, "POST", "users", body=wire.NewUser(name=name, role=role)).key


def revoke_user(http: Http, user_id: str) -> None:
    call(http, wire.UserList, "DELETE", "users", user_id)


def versions(http: Http) -> list[RemoteConfig]:
    """Every version of every score config."""
    return list(map(config_of, call(http, wire.ConfigList, "GET", "configs").configs))


def fill(http: Http, queue: RemoteQueue, asked: wire.Filling) -> wire.Filled:
    with http.waiting(_BULK_SECONDS):
        return call(http, wire.Filled, "POST", "queues", queue.id, "fill", body=asked)


def reviewed(http: Http, queue: RemoteQueue) -> Iterator[list[RemoteItem]]:
    """Pages of the items that anyone has worked on, with everyone's reviews."""
    after, more = "", True
    while more:
        page = call(http, wire.ResultPage, "GET", "queues", queue.id, "results", after=after)
        configs = {config.version_id: config_of(config) for config in page.configs}
        items = []
        for view in page.items:
            said = (
                RemoteReview(r, configs, page.others.get(r.reviewer_id)) for r in view.revisions
            )
            items.append(item_of(view, view.scores, reviews=tuple(said)))
            after = view.id
        yield items
        more = page.has_more


def dataset_rows(http: Http, name: str) -> Iterator[dict[int, Json]]:
    """Pages of its live rows, by their ids."""
    for rows in row_pages(http, name, 0, limit=200):
        yield {each["row_id"]: each["row"] for each in rows}


def upload(http: Http, queue: RemoteQueue, items: Sequence[RemoteItem]) -> list[str]:
    """Adds items to the queue, and gives their ids. Sending them again adds nothing."""
    body = wire.Upload(targets=list(map(_uploaded, items)), queue=queue.id)
    return call(http, wire.Uploaded, "POST", "targets", body=body).item_ids


def _uploaded(item: RemoteItem) -> wire.UploadedTarget:
    target = item.target
    scores = [
        wire.UploadedScore(
            pin=f"{score.config.id}@{score.config.version}",
            answer=score.answer,
            source="judge" if score.source == "judge" else "api",
            author=score.author[:200],
            reasoning=score.reasoning,
            error=score.error,
        )
        for score in item.scores
    ]
    listed = ("external_id", "kind", "application", "preview", "occurred_at", "thread_id")
    return wire.UploadedTarget.checked(
        content=wire.PackedContent.of(target.content),
        scores=scores,
        **{name: getattr(target, name) for name in listed},
        **target.facts._asdict(),
    )
