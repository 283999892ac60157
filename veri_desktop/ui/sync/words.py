"""How the window describes its servers."""

from collections.abc import Sequence
from datetime import datetime

from veri_desktop.domain import sync_wording
from veri_desktop.domain.remote import Connection
from veri_desktop.domain.wording import counted
from veri_desktop.store.sync_status import Status

_STATES = {"online": "Online", "offline": "Offline", "signed_out": "Key needed"}


def state(connection: Connection, heard: set[str]) -> str:
    """What the last run left says nothing about now."""
    return _STATES[connection.state] if connection.id in heard else "Connecting"


def overall_state(statuses: Sequence[Status], heard: set[str]) -> str:
    states = [state(status.connection, heard) for status in statuses]
    worst = min(states, key=("Key needed", "Offline", "Connecting", "Online").index)
    if len(set(states)) == 1:
        return worst
    return f"{worst}: {statuses[states.index(worst)].connection.name}"


def work(statuses: Sequence[Status], heard: set[str]) -> str:
    waiting = [status for status in statuses if status.waiting]
    unconfirmed = sum(status.unconfirmed for status in statuses)
    parts = []
    if waiting:
        noun = "review" if all(status.only_reviews for status in waiting) else "change"
        what = counted(sum(status.waiting for status in waiting), noun)
        states = {state(status.connection, heard) for status in waiting}
        when = "you give the key" if "Key needed" in states else "you reconnect"
        online = states <= {"Online", "Connecting"}
        parts.append(f"{what} to send" if online else f"{what} saved here, sent when {when}")
        if online and any(status.failing for status in waiting):
            parts.append("The server failed; trying again")
    if unconfirmed:
        parts.append(f"{unconfirmed:,} sent, not yet confirmed")
    if not any(status.unsent for status in statuses):
        parts.append("Nothing to send")
    times = [status.connection.synced_at for status in statuses if status.connection.synced_at]
    if times:
        parts.append(f"Last sync {sync_wording.moment(min(times))}")
    return " · ".join(parts)


def holds(statuses: Sequence[Status], now: datetime) -> str:
    taken = [offline for status in statuses for offline in status.offline.values()]
    until = min((offline.held_until for offline in taken if offline.held_until), default=None)
    return sync_wording.holding(sum(t.count for t in taken), until, now) if taken else ""
