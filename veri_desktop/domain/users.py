"""The people and programs that hold a key to the team server."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

# An app sends traces and scores, and reads nothing.
Role = Literal["admin", "reviewer", "app"]


@dataclass(frozen=True, slots=True)
class User:
    id: str  # Also their id as a reviewer.
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None
