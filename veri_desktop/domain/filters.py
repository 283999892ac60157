"""Which traces to list, and how to draw a sample of them."""

import hashlib
from collections.abc import Mapping
from datetime import datetime, time

from pydantic import Field

from veri_desktop.domain.base import Model
from veri_desktop.domain.errors import Invalid
from veri_desktop.domain.selection import Instant, ScoreFilter
from veri_desktop.domain.targets import TargetKind


class TraceFilter(Model):
    """Every condition given must hold. Bounds are inclusive."""

    kinds: tuple[TargetKind, ...] = ("trace",)
    application: str | None = None
    search: str = Field(default="", max_length=1000)  # See `text_search.Query`.
    since: Instant | None = None  # By the record's own time, or else when it was imported.
    until: Instant | None = None
    status: str | None = Field(default=None, pattern="^(ok|error)$")
    name: str | None = None  # Any part of it.
    metadata: dict[str, str] = Field(default_factory=dict)  # Whole values, in any letter case.
    min_latency_ms: float | None = None
    max_latency_ms: float | None = None
    min_cost: float | None = None
    max_cost: float | None = None
    score: ScoreFilter | None = None


class Sample(Model):
    size: int = Field(ge=1)
    seed: int = 0
    # status, name, application, day, score:CONFIG, or the name of a metadata field.
    stratify_by: str | None = None
    equal: bool = False  # The same number from each stratum, rather than its share.

    def rank(self, identity: str) -> bytes:
        """A random order that the seed fixes, in any workspace that holds the same records."""
        return hashlib.blake2b(f"{self.seed} {identity}".encode(), digest_size=8).digest()

    def shares(self, populations: Mapping[str, int]) -> dict[str, int]:
        """How many to draw from each stratum: at least one, and up to `size` in all."""
        if len(populations) > self.size:
            raise Invalid(
                f"“{self.stratify_by}” has {len(populations):,} different values, so a sample of "
                f"{self.size:,} cannot hold one of each."
            )
        left = min(self.size, sum(populations.values()))
        shares = {}
        # Smallest first, so that what a small stratum cannot give passes to the larger ones.
        waiting = sorted(populations.items(), key=lambda entry: (entry[1], entry[0]))
        rest = sum(populations.values())
        for place, (stratum, population) in enumerate(waiting):
            others = len(waiting) - place - 1
            fair = left // (others + 1) if self.equal else round(left * population / rest)
            rest -= population
            shares[stratum] = min(max(fair, 1, left - rest), population, left - others)
            left -= shares[stratum]
        return shares


def typed_time(text: str | None, of_day: time) -> datetime | None:
    """A time that a person typed, local unless it names a zone. A bare day takes `of_day`."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        is_day = len(text.strip()) <= len("2026-03-31")
        return (datetime.combine(moment, of_day) if is_day else moment).astimezone()
    except ValueError, OverflowError, OSError:
        raise Invalid(f"“{text}” is not a time such as 2026-03-31 or 2026-03-31T14:00.") from None
