"""Webhooks: which events there are, how a message is signed, and when it is tried again."""

import base64
import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from veri_desktop.domain.reviews import Outcome

Event = Literal["annotation.completed", "annotation.amended", "annotation.retracted"]
DeliveryStatus = Literal["pending", "delivered", "failed"]

_SECRET_PREFIX = "whsec_"
_WAITS = tuple(
    timedelta(seconds=seconds)
    for seconds in (2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 86_400, 86_400)
)


@dataclass(frozen=True, slots=True)
class Webhook:
    id: str
    url: str
    events: tuple[Event, ...]
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Attempt:
    at: datetime
    status_code: int | None
    error: str | None  # None means delivered.


@dataclass(frozen=True, slots=True)
class Delivery:
    id: str
    event: Event
    review_id: str
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: tuple[Attempt, ...]
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Message:
    """A delivery that is due, with all that it takes to send it."""

    id: str
    url: str
    secret: str
    body: str

    def headers(self, now: datetime) -> dict[str, str]:
        """As the Standard Webhooks specification has them."""
        timestamp = str(int(now.timestamp()))
        key = base64.b64decode(self.secret.removeprefix(_SECRET_PREFIX))
        digest = hmac.digest(key, f"{self.id}.{timestamp}.{self.body}".encode(), "sha256")
        return {
            "content-type": "application/json",
            "webhook-id": self.id,
            "webhook-timestamp": timestamp,
            "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
        }


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def event_for(earlier: list[Outcome], outcome: Outcome) -> Event | None:
    """`earlier` is what the review's previous revisions said, oldest first."""
    if outcome == "completed":
        return "annotation.amended" if "completed" in earlier else "annotation.completed"
    return "annotation.retracted" if earlier[-1:] == ["completed"] else None


def wait_after(failures: int) -> timedelta | None:
    """None once it is time to give up."""
    return _WAITS[failures - 1] if failures <= len(_WAITS) else None
