"""The Traces screen, and filling queues from it."""
