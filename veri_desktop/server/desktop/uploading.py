"""Taking in targets, which is also how a laptop publishes a queue."""

from contextlib import suppress

from fastapi import Response

from veri_desktop.domain import exact_json, wire
from veri_desktop.domain.conversation import gist_of
from veri_desktop.domain.errors import Conflict, Forbidden, Invalid
from veri_desktop.domain.reviews import NewScore
from veri_desktop.domain.targets import (
    ABSENT,
    MAX_RECORD_BYTES,
    Content,
    Facts,
    NewTarget,
    content_digest,
)
from veri_desktop.domain.wording import printable, shortened
from veri_desktop.formats import pack_format
from veri_desktop.server.access import Caller
from veri_desktop.server.errors import TooLarge
from veri_desktop.server.routing import SENDERS, plain, reply, router
from veri_desktop.store import items, score_configs, scores, targets
from veri_desktop.store.database import Transaction
from veri_desktop.store.tables import LOCAL

senders = router(SENDERS, wire.PREFIX)


def _content(sent: wire.UploadedTarget) -> Content:
    given = [name for name in ("input", "output", "expected") if name in sent.model_fields_set]
    if sent.content:
        source, layout = printable(sent.content.source), sent.content.layout
        exact_json.loads(layout)
        # It comes from outside just as a pack's item does, so it gets the same checks.
        return pack_format.Item.model_construct(source=source, layout=layout).read()[0]
    if not given:
        raise Invalid("It needs content, or an input or output.")
    return Content.of(**{name: getattr(sent, name) for name in given})


def _new_target(sent: wire.UploadedTarget) -> NewTarget:
    which = f"The target “{shortened(sent.external_id, 120)}” cannot be stored."
    try:
        content = _content(sent)
        parts = content.read()
    except Invalid as error:
        raise Invalid(f"{which} {error}") from None
    except AttributeError, LookupError, TypeError:
        raise Invalid(f"{which} Its layout does not fit its source.") from None
    if len(content.source.encode()) > MAX_RECORD_BYTES:
        raise TooLarge(f"{which} It is larger than {MAX_RECORD_BYTES // 1_000_000} MB.")
    shown = parts.output if parts.input is ABSENT else parts.input
    return NewTarget(
        printable(sent.external_id),
        sent.digest or content_digest(parts.record),
        content,
        sent.kind,
        printable(sent.application),
        shortened(sent.preview or ("" if shown is ABSENT else gist_of(shown)), 200),
        sent.occurred_at,
        sent.thread_id,
        sent.parent_id,
        Facts(*(getattr(sent, name) for name in Facts._fields)),
    )


def _add_scores(tx: Transaction, sent: list[wire.UploadedTarget], target_ids: list[str]) -> None:
    pins = {score.pin for target in sent for score in target.scores}
    configs = {pin: score_configs.find(tx, pin, LOCAL) for pin in pins}
    for target, target_id in zip(sent, target_ids, strict=True):
        for s in target.scores:
            score = NewScore(
                configs[s.pin], plain(s.answer), s.source, s.author, s.reasoning, s.error
            )
            with suppress(Conflict):  # An earlier try stored it.
                scores.add(tx, target_id, score)


@senders.post("/targets", response_model=wire.Uploaded)
def upload_targets(call: Caller, body: wire.Upload) -> Response:
    """All or nothing."""
    if body.queue is not None and not call.is_admin:
        raise Forbidden("Only an admin can add to a queue.")
    new_targets = [_new_target(sent) for sent in body.targets]
    with call.site.write() as tx:
        stored = targets.add(tx, new_targets)
        _add_scores(tx, body.targets, stored.ids)
        new_items, item_ids = 0, []
        if body.queue is not None:
            queue = call.queue(tx, body.queue)
            new_items = items.add(tx, queue, stored.ids, {"by": "upload", "user": call.user.name})
            item_of = items.of_targets(tx, queue.id, stored.ids)
            item_ids = [item_of[target_id] for target_id in stored.ids]
    return reply(
        wire.Uploaded(
            target_ids=stored.ids, item_ids=item_ids, new_targets=stored.new, new_items=new_items
        )
    )
