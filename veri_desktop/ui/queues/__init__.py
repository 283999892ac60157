"""The queue list and the queue editor."""
