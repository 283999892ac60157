"""Starts the worker without loading it, or httpx, into the window's process."""

from typing import Any

LAST_SEND_SECONDS = 2


def work(*arguments: Any) -> None:
    from veri_desktop.sync import worker

    worker.work(*arguments)
