"""Keeps the workspace in step with its servers."""
