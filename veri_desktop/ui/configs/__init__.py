"""The score config list and editor."""
