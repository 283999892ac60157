"""Runs a judge's prompt against a model endpoint."""
