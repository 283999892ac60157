"""What passes between this workspace and a server of any kind. Ids here are the server's."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.queues import Counts, QueueSettings
from veri_desktop.domain.reviews import Comment, Review, Source
from veri_desktop.domain.score_configs import Answer, ConfigSpec
from veri_desktop.domain.targets import NewTarget
from veri_desktop.domain.wording import shortened

# JSON that a remote keeps in the workspace for its own use. Nothing else looks inside.
Memo = dict[str, Any]

Ability = Literal[
    "holds",  # An item that is taken is kept from other people, for a time.
    "long_holds",  # That time can be chosen, and extended.
    "skip",  # Without it, a skip stays on this computer.
    "amend",  # A review that has been sent can be changed or taken back.
    "comments",  # Without it, a comment stays on this computer.
    "verdicts",  # Other people's scores are not sent with an item, but can be asked for.
    "manage_queues",
    "manage_configs",
    "all_settings",  # Queues have every one of our settings, and their rubric can change.
    "any_scope",  # A question can be asked of any kind of target.
    "assign",
    "publish",
    "results",  # Everyone's reviews can be read.
    "users",  # Keys can be given and revoked.
    "fill",  # A queue can be filled from the server's own traces.
]


@dataclass(frozen=True, slots=True)
class QueueField:
    """Something more that a person must say to define a queue, where the server has none."""

    name: str
    label: str
    hint: str = ""
    choices: dict[str, str] = field(default_factory=dict)  # Labels by value. Empty for free text.

    def chosen(self, definition: dict[str, str]) -> str:
        """A choice can be given by its label."""
        given = definition.get(self.name, "").strip()
        if not self.choices or given in self.choices:
            return given
        for value, label in self.choices.items():
            if label == given:
                return value
        among = shortened(", ".join(self.choices.values()), 300)
        raise Invalid(f"{self.label}: choose from {among}.")


@dataclass(frozen=True, slots=True)
class Account:
    id: str  # Of the workspace and the person. Work is never sent under another.
    name: str
    abilities: frozenset[Ability]
    queue_fields: tuple[QueueField, ...] = ()
    people: tuple[str, ...] = ()  # Who can be assigned to a queue.


@dataclass(frozen=True, slots=True)
class RemoteConfig:
    id: str
    name: str
    spec: ConfigSpec
    version: int | None = None  # Where the server has none, each change becomes one here.
    archived: bool = False
    ref: Memo = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class RemoteQueue:
    id: str
    settings: QueueSettings  # Unchecked, if need be: a name is made to fit when it is stored.
    pins: tuple[RemoteConfig, ...]
    counts: Counts | None = None
    archived: bool = False
    reviewers: tuple[str, ...] = ()  # Nobody means that it is open to all.
    definition: dict[str, str] = field(default_factory=dict)  # By `QueueField.name`.
    created_at: datetime | None = field(default=None, kw_only=True)
    # The sync engine fills these in. `memo` is saved once what a call gave has been stored.
    memo: Memo = field(default_factory=dict)
    here: Container[str] = frozenset()  # The ids of its items that are on this computer.


@dataclass(frozen=True, slots=True)
class RemoteScore:
    config: RemoteConfig
    answer: Answer | None
    source: Source
    author: str  # A name.
    reasoning: str | None = None
    error: str | None = None
    review_id: str | None = None  # If it was sent from a workspace, which may be this one.
    verdict_seen: bool = False


class RemoteReview(NamedTuple):
    review: Review
    configs: dict[str, RemoteConfig]  # By the keys of its answers.
    author: str | None = None  # A name, unless it is the key's owner.


@dataclass(frozen=True, slots=True)
class ItemRef:
    id: str
    ref: Memo = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class RemoteItem:
    id: str
    target: NewTarget
    ref: Memo = field(default_factory=dict)
    held_for: timedelta | None = None  # A length, since the two clocks may differ.
    deleted: bool = False  # Its content is gone from the server.
    comments: tuple[Comment, ...] = ()  # Their `target_id` is not read.
    scores: tuple[RemoteScore, ...] = ()  # Judges' and other people's.
    reviews: tuple[RemoteReview, ...] = ()  # Every revision in order, where they are asked for.


@dataclass(frozen=True, slots=True)
class Taken:
    items: list[RemoteItem]
    more: bool  # Asking again may give more.


# How much longer an item is held, or what has become of it. "reserved" is by someone else.
Standing = timedelta | Literal["reserved", "completed", "skipped", "gone"]
EntryKind = Literal["review", "comment", "row", "release"]


@dataclass(slots=True, kw_only=True)
class Entry:
    """One piece of work to send."""

    kind: EntryKind
    id: str  # The same on every try, and for every revision of a review.
    queue: RemoteQueue
    item: ItemRef
    author: str
    created_at: datetime
    sequence: int = 0
    tried: bool = False  # An earlier try may have arrived, so look before sending again.
    amends: bool = False  # An earlier revision of this review may be on the server.
    held: bool = False  # The item's hold has not run out.
    memo: Memo = field(default_factory=dict)  # Kept across tries and revisions.
    review: Review | None = None
    answers: tuple[tuple[RemoteConfig, Answer], ...] = ()  # Each config as it was answered.
    text: str = ""  # A comment's.
    dataset: str | None = None
    row: str | None = None  # The eval row for `dataset`, as JSON text. A review can have one too.


@dataclass(frozen=True, slots=True)
class Delivered:
    """It is on the server, by this try or an earlier one."""


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """Sent, but not yet seen there. It is pushed again after a while, with `tried` set."""

    seconds: float = 5


Cause = Literal["finished", "late", "gone", "rubric", "dataset", "forbidden", "unsure", "other"]


@dataclass(frozen=True, slots=True)
class Refused:
    """Trying again will not help until someone acts, so it goes to Needs attention."""

    cause: Cause
    detail: str = ""  # The server's own words, or more about the cause.
    partly: bool = False  # Some of it is, or may be, on the server.


Result = Delivered | Unconfirmed | Refused

CAUSES: dict[Cause, str] = {
    "finished": "This item had already been finished on the server.",
    "late": "Your hold ran out, and the server would not take this late.",
    "gone": "The item or its queue is no longer on the server.",
    "rubric": "The answers no longer fit the queue’s questions.",
    "dataset": "The dataset refused it.",
    "forbidden": "Your key is no longer allowed to do this.",
    "unsure": "It is not certain that all of this arrived.",
    "other": "The server refused it.",
}

State = Literal["online", "offline", "signed_out"]


@dataclass(frozen=True, slots=True)
class Connection:
    """A server as this workspace remembers it. Its key is never here."""

    id: str
    name: str
    kind: str
    url: str
    key_place: str
    account: Account
    state: State
    problem: str
    synced_at: datetime | None

    def can(self, ability: Ability) -> bool:
        return ability in self.account.abilities
