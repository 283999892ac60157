"""Langfuse's annotation queues, on v3 and v4 servers."""

from veri_desktop.remotes.langfuse.remote import Langfuse

__all__ = ["Langfuse"]
