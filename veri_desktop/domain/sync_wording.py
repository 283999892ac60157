"""What the window and the commands both say about servers."""

from datetime import UTC, datetime, timedelta

from veri_desktop.domain.queues import Queue
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.wording import counted

LONGEST_TRIP_MINUTES = 30 * 24 * 60


def moment(when: datetime) -> str:
    """In this computer's time, as briefly as is clear."""
    local, now = when.astimezone(), datetime.now(UTC).astimezone()
    if local.date() == now.date():
        return f"{local:%H:%M}"
    if abs(local - now) < timedelta(days=6):
        return f"{local:%a %H:%M}"
    return f"{local.day} {local:%b %H:%M}"


def length(minutes: int) -> str:
    for unit, size in (("day", 1440), ("hour", 60)):
        if minutes % size == 0:
            return counted(minutes // size, unit)
    return counted(minutes, "minute")


def trip_warning(server: Connection, queue: Queue, minutes: int) -> str:
    """What to know before taking items away for that long. Empty if they will be held."""
    if not server.can("holds"):
        skips = "" if server.can("skip") else " Skips stay on this computer."
        return f"{server.name} cannot hold items, so others may review the same ones.{skips}"
    hold = queue.settings.reservation_minutes
    if server.can("long_holds") or hold >= minutes:
        return ""
    return (
        f"{server.name} holds an item for only {length(hold)}, which is less than your "
        f"{length(minutes)} away. After that others can take it. A review that comes too late is "
        "kept under Needs attention."
    )


def taken(asked: int, granted: int, held_until: datetime | None, *, repeated: bool) -> str:
    why = "This server gives a person one at a time" if repeated else "No more are free"
    if not granted:
        return f"No items were taken. {why}."
    held = f", held until {moment(held_until)}" if held_until else ""
    fewer = f" You asked for {asked:,}. {why}." if granted < asked else ""
    return f"{counted(granted, 'item is', 'items are')} on this computer{held}.{fewer}"


def holding(count: int, held_until: datetime | None, now: datetime) -> str:
    what = counted(count, "item")
    if held_until is None:
        return f"{what} here to review"
    if held_until <= now:
        return f"{what} here; the hold ran out {moment(held_until)}"
    return f"{what} held until {moment(held_until)}"
