"""Imports beside the window what a coming action will need, so that it does not hold the window."""

import sys
from importlib import import_module
from threading import Thread

# Each takes up to a tenth of a second.
SERVER_WORK = ("sync.managing", "sync.connecting", "sync.results")
FILES = ("formats.packs", "formats.previewing")
JUDGING = ("judge.run",)
STATISTICS = ("store.calibration", "store.cases")


def preload(modules: tuple[str, ...]) -> None:
    names = [f"veri_desktop.{module}" for module in modules]
    if not all(name in sys.modules for name in names):
        Thread(target=lambda: list(map(import_module, names))).start()
