"""Arize Phoenix. It has no queues, so they are defined on this computer."""

from veri_desktop.remotes.phoenix.remote import Phoenix

__all__ = ["Phoenix"]
