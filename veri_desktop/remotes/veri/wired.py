"""Calls the team server's own routes, and reads their shapes."""

from typing import Any

from veri_desktop.domain import wire
from veri_desktop.domain.remote import (
    RemoteConfig,
    RemoteItem,
    RemoteQueue,
    RemoteScore,
)
from veri_desktop.domain.reviews import Score
from veri_desktop.domain.score_configs import ScoreConfig
from veri_desktop.domain.targets import Content, NewTarget
from veri_desktop.remotes.http import Http
from veri_desktop.remotes.veri.shapes import path


def call[R: wire.Reply](
    http: Http,
    reply: type[R],
    method: str,
    *names: str,
    body: wire.Message | None = None,
    **params: Any,
) -> R:
    # A null `output` is an output, so an upload leaves out what was not given.
    sent = body and body.model_dump(mode="json", exclude_unset=isinstance(body, wire.Upload))
    return reply.model_validate(http.send(method, path(wire.PREFIX, *names), sent, params).json())


def config_of(config: ScoreConfig) -> RemoteConfig:
    archived, ref = config.archived_at is not None, {"version_id": config.version_id}
    return RemoteConfig(config.id, config.name, config.spec, config.version, archived, ref)


def queue_of(view: wire.QueueView) -> RemoteQueue:
    queue, reviewers = view.queue, tuple(reviewer.name for reviewer in view.reviewers)
    pins, archived = tuple(map(config_of, queue.pins)), queue.archived_at is not None
    return RemoteQueue(
        queue.id,
        queue.settings,
        pins,
        view.counts,
        archived,
        reviewers,
        created_at=queue.created_at,
    )


def item_of(
    view: wire.ItemView | wire.ReviewedItem, scores: list[Score], **more: Any
) -> RemoteItem:
    target = view.target
    content = target.content.unpacked() if target.content else Content.of()
    listed = (target.kind, target.application, target.preview, target.occurred_at, target.thread_id)
    return RemoteItem(
        view.id,
        NewTarget(target.external_id, target.digest, content, *listed),
        deleted=target.content is None,
        comments=tuple(view.comments),
        scores=tuple(map(score_of, scores)),
        **more,
    )


def score_of(score: Score) -> RemoteScore:
    said = (score.answer, score.source, score.author_name, score.reasoning, score.error)
    return RemoteScore(config_of(score.config), *said, verdict_seen=score.verdict_seen)
