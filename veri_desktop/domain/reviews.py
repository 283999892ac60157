"""Drafts, reviews and scores."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from veri_desktop.domain import exact_json
from veri_desktop.domain.base import new_id
from veri_desktop.domain.score_configs import Answer, ScoreConfig

Outcome = Literal["completed", "skipped", "retracted"]
Source = Literal["human", "judge", "api"]


@dataclass(frozen=True, slots=True)
class Reviewer:
    id: str
    name: str


@dataclass(slots=True)
class Draft:
    """Unfinished work, as typed: a number or a JSON correction here may not be valid yet."""

    answers: dict[str, Answer] = field(default_factory=dict)  # By config version id.
    note: str = ""
    correction: str | None = None
    correction_is_json: bool = False
    dataset: str | None = None
    comment: str = ""
    seconds: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Review:
    """One revision of one person's work on an item. `id` and `revision` make a retry harmless."""

    id: str = field(default_factory=new_id)
    revision: int = 1
    item_id: str
    reviewer_id: str
    outcome: Outcome = "completed"
    answers: dict[str, Answer] = field(default_factory=dict)  # By config version id.
    note: str | None = None
    correction: str | None = None  # JSON text, so a correction of `null` is not None.
    dataset: str | None = None  # Takes an eval row for this review.
    seconds: float = 0.0
    verdict_seen: bool = False
    completed_at: datetime | None = None  # None means now.

    def as_draft(self) -> Draft:
        draft = Draft(dict(self.answers), self.note or "", dataset=self.dataset)
        draft.seconds = self.seconds
        if self.correction is not None:
            value = exact_json.loads(self.correction)
            draft.correction = exact_json.as_text(value)
            draft.correction_is_json = not isinstance(value, str)
        return draft


def correction_text(correction: str) -> str:
    """A review's correction, which is kept as JSON, as a person reads it."""
    return exact_json.as_text(exact_json.loads(correction))


@dataclass(frozen=True, slots=True)
class NewScore:
    """A score on its way in. With an `error` it records that no verdict could be had."""

    config: ScoreConfig
    answer: Answer | None
    source: Source
    author: str  # A reviewer's id for a human score; otherwise the judge's or program's name.
    reasoning: str | None = None
    error: str | None = None
    verdict_seen: bool = False  # A person gave it after seeing someone else's, so it is not blind.


@dataclass(frozen=True, slots=True)
class Score:
    id: str
    target_id: str
    config: ScoreConfig
    answer: Answer | None
    source: Source
    author: str
    author_name: str
    reasoning: str | None
    error: str | None
    created_at: datetime
    verdict_seen: bool


@dataclass(frozen=True, slots=True)
class Comment:
    id: str
    target_id: str
    author: Reviewer
    body: str
    created_at: datetime
