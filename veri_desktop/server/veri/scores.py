"""Scores that programs send, and reading scores back."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import Field

from veri_desktop.domain.errors import Invalid, NotFound
from veri_desktop.domain.exact_json import Json
from veri_desktop.domain.queues import SCOPES_FOR
from veri_desktop.domain.reviews import NewScore, Score, Source
from veri_desktop.domain.selection import Ordinal, ScoreFilter, TargetRef
from veri_desktop.domain.targets import TargetKind
from veri_desktop.domain.wire import MAX_BATCH, Message
from veri_desktop.domain.wording import shortened
from veri_desktop.server.access import Caller
from veri_desktop.server.routing import PEOPLE, SENDERS, page, reply, router, stamp
from veri_desktop.server.veri.evaluators import pin_of
from veri_desktop.store import score_configs, scores, selection, served
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

senders = router(SENDERS, "/v1/scores")
people = router(PEOPLE, "/v1/scores")


class PostedScore(TargetRef, Message):
    evaluator: str
    evaluator_version: Ordinal | None = None
    target_type: TargetKind
    value: Any = None
    reasoning: str | None = None
    status: Literal["ok", "error"] = "ok"
    error: str | None = None
    source: Literal["api", "sdk", "human"] = "api"
    source_sha256: str | None = None  # Veri's harness sends it; we never run an evaluator's code.


class ScoreQuery(ScoreFilter, Message):
    limit: int = Field(default=50, ge=1, le=MAX_BATCH)
    after: str | None = None


def value_shape(score: Score) -> dict[str, Json]:
    answer = score.answer
    return {
        "evaluator_id": score.config.id,
        "name": score.config.name,
        "evaluator_version": score.config.version,
        "status": "ok" if score.error is None else "error",
        "value": answer,
        "passed": None if answer is None else score.config.spec.passes(answer),
        "reasoning": score.reasoning,
        "error": score.error,
    }


def _shapes(tx: Transaction, found: Sequence[Score]) -> list[Json]:
    references = served.references(tx, [score.target_id for score in found])
    return [
        {
            "id": score.id,
            **value_shape(score),
            "target_id": score.target_id,
            **references[score.target_id],
            "source": score.source,
            "author_id": score.author,
            "author": score.author_name,
            "created_at": stamp(score.created_at),
        }
        for score in found
    ]


@senders.post("")
def create_score(call: Caller, body: PostedScore) -> Response:
    """The caller is the author. A program's score on a judge's evaluator is that judge's."""
    if (body.status == "error") != bool(body.error):
        raise Invalid("A score has an error if, and only if, its status is “error”.")
    with call.site.write() as tx:
        config = score_configs.find(tx, pin_of(body.evaluator, body.evaluator_version), LOCAL)
        (target_id,) = selection.resolve(tx, [body])
        kind = target_id and served.references(tx, [target_id])[target_id]["target_type"]
        if target_id is None or kind != body.target_type:
            wanted = body.target_type.replace("_", " ")
            raise NotFound(f"This server has no {wanted} “{shortened(body.name, 120)}”.")
        if config.spec.scope not in SCOPES_FOR[body.target_type]:
            raise Invalid(f"“{config.name}” has the scope {config.spec.scope}, not for a {kind}.")
        source: Source = "judge" if config.spec.method in ("llm_judge", "jev") else "api"
        if body.source == "human":
            source = "human"
        answer = None if body.error else body.value
        score = NewScore(config, answer, source, call.user.id, body.reasoning, body.error or None)
        return reply(_shapes(tx, [scores.get(tx, scores.add(tx, target_id, score))])[0])


@people.get("")
def list_scores(call: Caller, query: Annotated[ScoreQuery, Query()]) -> Response:
    """A reviewer gets their own scores only."""
    author = None if call.is_admin else call.user.id
    with call.site.read() as tx:
        found = served.score_page(tx, query, author, query.after, query.limit + 1)
        return page(_shapes(tx, found), query.limit)
