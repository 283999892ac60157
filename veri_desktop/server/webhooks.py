"""Setting webhooks, and reading their delivery log."""

from typing import get_args

from fastapi import Response
from pydantic import Field

from veri_desktop.domain.webhooks import Delivery, Event, Webhook
from veri_desktop.domain.wire import Message, Reply
from veri_desktop.server.access import Caller
from veri_desktop.server.delivery import checked_url
from veri_desktop.server.routing import ADMINS, Limit, reply, router
from veri_desktop.store import webhooks

admins = router(ADMINS, "/v1/webhooks")


class NewWebhook(Message):
    url: str = Field(max_length=2000)
    events: tuple[Event, ...] = Field(default=get_args(Event), min_length=1)


class CreatedWebhook(Reply):
    id: str
    url: str
    events: tuple[Event, ...]
    secret: str  # Shown only here.


class WebhookList(Reply):
    data: list[Webhook]
    has_more: bool = False


class DeliveryPage(Reply):
    data: list[Delivery]
    has_more: bool


@admins.post("", response_model=CreatedWebhook)
def create_webhook(call: Caller, body: NewWebhook) -> Response:
    checked_url(body.url, allow_private=call.site.private_webhooks)
    with call.site.write() as tx:
        made, secret = webhooks.create(tx, body.url, body.events)
    return reply(CreatedWebhook(id=made.id, url=made.url, events=made.events, secret=secret))


@admins.get("", response_model=WebhookList)
def list_webhooks(call: Caller) -> Response:
    with call.site.read() as tx:
        return reply(WebhookList(data=webhooks.listing(tx)))


@admins.delete("/{webhook_id}")
def delete_webhook(call: Caller, webhook_id: str) -> Response:
    with call.site.write() as tx:
        webhooks.delete(tx, webhooks.get(tx, webhook_id).id)
    return reply({"id": webhook_id, "deleted": True})


@admins.get("/{webhook_id}/deliveries", response_model=DeliveryPage)
def list_deliveries(
    call: Caller, webhook_id: str, limit: Limit = 50, after: str | None = None
) -> Response:
    with call.site.read() as tx:
        found = webhooks.log(tx, webhooks.get(tx, webhook_id).id, after=after, limit=limit + 1)
    return reply(DeliveryPage(data=found[:limit], has_more=len(found) > limit))


@admins.post("/{webhook_id}/deliveries/{delivery_id}/retry")
def retry_delivery(call: Caller, webhook_id: str, delivery_id: str) -> Response:
    with call.site.write() as tx:
        webhooks.retry(tx, webhook_id, delivery_id)
    return reply({"id": delivery_id, "status": "pending"})
