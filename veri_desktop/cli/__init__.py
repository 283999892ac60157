"""The `veri-desktop` commands."""
