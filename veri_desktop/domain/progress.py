"""How long work says where it has got to, and learns that it should stop."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    fraction: float  # From 0 to 1.
    message: str


# Called often. It raises `Cancelled` to stop the work, which then leaves nothing behind.
Report = Callable[[Progress], None]


def silently(progress: Progress) -> None:
    """The report of work that nobody is watching."""
