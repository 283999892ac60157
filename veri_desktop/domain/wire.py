"""What our team server adds to Veri's API, in the shapes that server and client share.

Content, corrections and dataset rows travel as JSON text inside strings, so no parser on the way
can change them. Write a message with `model_dump(mode="json")` and read it with `model_validate`.
"""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import Model, Name
from veri_desktop.domain.filters import Sample, TraceFilter
from veri_desktop.domain.queues import Counts, ItemStatus, Queue, QueueSettings
from veri_desktop.domain.reviews import Comment, Outcome, Review, Reviewer, Score
from veri_desktop.domain.score_configs import ConfigSpec, ScoreConfig
from veri_desktop.domain.selection import Instant, Ordinal
from veri_desktop.domain.sync_wording import LONGEST_TRIP_MINUTES
from veri_desktop.domain.targets import Content, TargetKind
from veri_desktop.domain.users import Role, User

CAPABILITIES_PATH = "/v1/capabilities"
PREFIX = "/v1/desktop"
PROTOCOL = 1

MAX_BATCH = 1000
MAX_REQUEST_BYTES = 64_000_000

Feature = Literal[
    "checkout",
    "submit",
    "amend",
    "comments",
    "dataset_rows",
    "manage",
    "results",
    "users",
    "fill",
    "targets",
    "otlp",
]
ClientId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")]
ItemIds = Annotated[list[str], Field(max_length=MAX_BATCH)]
Minutes = Annotated[int, Field(ge=1, le=LONGEST_TRIP_MINUTES)]


class Message(Model):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns about a deferred model.


class Reply(Message):
    """A newer server may say more than this client knows."""

    model_config = ConfigDict(extra="ignore")


class Timed(Reply):
    now: datetime  # The server's clock, against which its expiry times are to be read.


class Capabilities(Timed):
    protocol: int
    version: str
    features: list[str]
    workspace_id: str
    user: User


# Queues and score configs


class QueueView(Reply):
    queue: Queue
    counts: Counts
    reviewers: list[Reviewer]  # Nobody means that it is open to all.


class QueueList(Timed):
    queues: list[QueueView]


class QueueChange(Message):
    settings: QueueSettings
    pins: list[str] = Field(max_length=MAX_BATCH)  # Each a config's id or name, perhaps with @N.
    reviewers: list[str] | None = Field(default=None, max_length=MAX_BATCH)  # None leaves them.
    archived: bool | None = None


class Assignment(Message):
    reviewers: list[str] = Field(max_length=MAX_BATCH)  # Users' ids or names.


class ConfigList(Reply):
    configs: list[ScoreConfig]  # Every version of each.


class NewConfig(Message):
    name: Name
    spec: ConfigSpec


class ConfigChange(Message):
    spec: ConfigSpec | None = None  # Becomes the next version, unless it equals the latest.
    archived: bool | None = None


class UserList(Reply):
    users: list[User]


class NewUser(Message):
    name: str
    role: Role = "reviewer"


class AddedUser(Reply):
    user: User
    key: str  # Shown only here.


class Filling(Message):
    """The same filter and seed choose the same targets, so sending it again adds nothing."""

    filter: TraceFilter = Field(default_factory=TraceFilter)
    sample: Sample | None = None  # Otherwise every match.
    only_count: bool = False


class Filled(Reply):
    matching: int
    added: int  # Or would be.
    already_present: int


# Taking items away


class PackedContent(Message):
    source: str
    layout: str

    @classmethod
    def of(cls, content: Content) -> Self:
        return cls(source=content.source, layout=exact_json.dumps(content.layout))

    @property
    def has_verdicts(self) -> bool:
        return bool(self.unpacked().layout.get("withheld"))

    def unpacked(self) -> Content:
        return Content(self.source, exact_json.DECODER.decode(self.layout))


class TargetView(Reply):
    id: str
    kind: TargetKind
    application: str
    external_id: str
    digest: str  # Of the whole content, whatever is withheld.
    preview: str
    occurred_at: datetime | None
    thread_id: str | None
    parent_id: str | None
    content: PackedContent | None  # None once deleted. A blind queue withholds verdicts from it.


class ItemView(Reply):
    id: str
    position: int
    status: ItemStatus
    held_until: datetime | None  # By the caller.
    target: TargetView
    comments: list[Comment]
    verdicts: list[Score]  # Other people's and judges'. Empty in a blind queue.


class Items(Timed):
    queue: QueueView
    items: list[ItemView]
    cut_short: bool  # The reply grew too large, so ask again for the rest.


class Checkout(Message):
    """Asking again with the same `id` gives the same items, so a lost reply strands none."""

    id: ClientId
    count: int = Field(default=1, ge=1, le=MAX_BATCH)
    item_ids: ItemIds | None = None  # Those of these that are free, rather than the next `count`.
    minutes: Minutes | None = None  # Default: the queue's reservation time.


class Renewal(Message):
    item_ids: ItemIds
    minutes: Minutes | None = None


class Release(Message):
    item_ids: ItemIds


class Holds(Timed):
    held: dict[str, datetime]  # Until when, by item id.
    lost: dict[str, ItemStatus | Literal["gone"]] = Field(default_factory=dict)


class Verdicts(Reply):
    scores: list[Score]
    content: PackedContent | None  # With nothing withheld.


# Sending work back


class _AboutAnItem(Message):
    queue_id: str
    item_id: str


class ReviewEntry(_AboutAnItem):
    """A `Review` by the caller. A later revision amends it, or with its outcome retracts it."""

    kind: Literal["review"] = "review"
    id: ClientId
    revision: Ordinal = 1
    outcome: Outcome = "completed"
    answers: dict[str, Any] = Field(default_factory=dict)  # By config version id.
    note: str | None = None
    correction: str | None = None
    dataset: str | None = None
    seconds: float = 0.0
    verdict_seen: bool = False
    completed_at: Instant | None = None

    @classmethod
    def of(cls, review: Review, queue_id: str, **in_server_ids: Any) -> Self:
        fields = asdict(review) | in_server_ids
        del fields["reviewer_id"]
        return cls(queue_id=queue_id, **fields)

    def review_by(self, reviewer_id: str) -> Review:
        fields = {name: value for name, value in self if name not in ("kind", "queue_id")}
        return Review(reviewer_id=reviewer_id, **fields)


class CommentEntry(_AboutAnItem):
    kind: Literal["comment"] = "comment"
    id: ClientId
    body: str


class RowEntry(_AboutAnItem):
    """An eval row that is part of no review. The server names the queue and reviewer in it."""

    kind: Literal["row"] = "row"
    id: ClientId
    dataset: str
    row: str


class ReleaseEntry(_AboutAnItem):
    kind: Literal["release"] = "release"


Entry = ReviewEntry | CommentEntry | RowEntry | ReleaseEntry


class Submission(Message):
    entries: list[Annotated[Entry, Field(discriminator="kind")]] = Field(max_length=MAX_BATCH)


class Problem(Reply):
    code: str
    message: str


class Result(Reply):
    refused: Problem | None = None  # Otherwise it is recorded, now or by an earlier try.
    second_opinion: bool = False  # Others had finished the item; this is kept beside their work.


class Results(Timed):
    results: list[Result]  # One for each entry, in order.


class ReviewPage(Reply):
    reviews: list[Review]  # The latest revision of each, retractions included.
    cursor: int  # As `after`, it gives what has been recorded since.
    has_more: bool


# The whole team's work


class ReviewedItem(Reply):
    id: str
    target: TargetView  # With nothing withheld.
    revisions: list[Review]  # Everyone's, as they were recorded.
    scores: list[Score]  # Those that are part of no review, such as a judge's.
    comments: list[Comment]


class ResultPage(Reply):
    items: list[ReviewedItem]
    configs: list[ScoreConfig]  # Every version that an answer can be for.
    others: dict[str, str]  # The names of all but the caller, by reviewer id.
    has_more: bool  # After the last item's id.


# Publishing


class UploadedScore(Message):
    pin: str
    answer: Any = None
    source: Literal["judge", "api"] = "judge"
    author: str = Field(min_length=1, max_length=200)
    reasoning: str | None = None
    error: str | None = None


class UploadedTarget(Message):
    """Either `content`, or any of `input`, `output` and `expected`."""

    external_id: str = Field(min_length=1, max_length=400)
    kind: TargetKind = "trace"
    application: str = Field(default="", max_length=200)
    content: PackedContent | None = None
    input: Any = None
    output: Any = None
    expected: Any = None
    digest: str | None = Field(default=None, pattern=r"^[0-9a-f]{8,64}$")
    preview: str | None = None
    occurred_at: Instant | None = None
    thread_id: str | None = Field(default=None, max_length=400)
    parent_id: str | None = Field(default=None, max_length=400)
    # What filters go by.
    name: str | None = None
    status: Literal["ok", "error"] | None = None
    latency_ms: float | None = None
    cost: float | None = None
    tokens: int | None = Field(default=None, ge=0, lt=2**63)
    metadata: str = ""  # As `fields.metadata_text` writes it.
    scores: list[UploadedScore] = Field(default_factory=list, max_length=MAX_BATCH)


class Upload(Message):
    """Sending it again adds nothing. Leave out unset fields: a null `output` is an output."""

    targets: list[UploadedTarget] = Field(min_length=1, max_length=MAX_BATCH)
    queue: str | None = None  # Takes them as items too.


class Uploaded(Reply):
    target_ids: list[str]  # In the order sent.
    item_ids: list[str]  # Likewise, or empty if no queue was named.
    new_targets: int
    new_items: int
