"""What the sync engine asks of a server. Subclass `Remote`, and add a `Kind` in `kinds`.

A remote keeps nothing that must outlive it, except in the memos that it is handed. Any method may
raise the errors of `remotes.http`, and the engine then waits, pauses or tries again.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from veri_desktop.domain.errors import Forbidden
from veri_desktop.domain.remote import (
    Account,
    Entry,
    ItemRef,
    RemoteConfig,
    RemoteQueue,
    RemoteReview,
    RemoteScore,
    Result,
    Standing,
    Taken,
)
from veri_desktop.domain.targets import Content
from veri_desktop.remotes.http import Http

_CANNOT = "This server cannot do that."


class Remote(Protocol):
    http: Http
    batch_size: int  # The most entries that `push` takes at once.

    def __init__(self, http: Http, credentials: dict[str, str]) -> None:
        """Puts the credentials on `http`, and sends nothing."""

    def hello(self) -> Account:
        """Checks the address and key. It comes first, and again before a refusal is believed."""

    def queues(self, known: Sequence[RemoteQueue]) -> list[RemoteQueue]:
        """Every queue. One of `known` that is left out has gone.

        Where queues are defined on this computer, give `known` back, brought up to date.
        """

    def take(self, queue: RemoteQueue, count: int, minutes: int | None, request_id: str) -> Taken:
        """Up to `count` open items with all their content, held for `minutes` if that can be.

        Without holds, leave out those in `queue.here`. After a lost reply, `request_id` is the
        same again.
        """

    def push(self, entries: Sequence[Entry], remember: Callable[[], None]) -> list[Result]:
        """A result for each entry, in order. No two are about the same item.

        `remember` puts the entries' memos on disk, for what must be fixed before a write. They
        are also saved afterwards, whatever happens. If this raises after any write, all of the
        entries come again with `tried` set. Only what the abilities allow is ever pushed.
        """

    def renew(
        self, queue: RemoteQueue, items: Sequence[ItemRef], minutes: int | None
    ) -> dict[str, Standing]:
        """Extends holds, and says which items have been lost. It can leave any item out."""
        return {}

    def configs(self) -> list[RemoteConfig]:
        """All that a queue could pin. Asked only of a remote that can manage queues."""
        return []

    def datasets(self) -> list[str]:
        """The names of those that can take eval rows."""
        return []

    def my_reviews(self, queue: RemoteQueue) -> list[RemoteReview]:
        """Those recorded since the last call."""
        return []

    def verdicts(
        self, queue: RemoteQueue, item: ItemRef
    ) -> tuple[list[RemoteScore], Content | None]:
        """Others' scores on a finished item, and its content with nothing withheld."""
        raise Forbidden(_CANNOT)

    def save_queue(self, queue: RemoteQueue) -> RemoteQueue:
        """Changes it, or with an empty id makes it. A queue defined here is only checked."""
        raise Forbidden(_CANNOT)

    def save_config(self, config: RemoteConfig) -> RemoteConfig:
        """Revises or archives it, or with an empty id makes it."""
        raise Forbidden(_CANNOT)
