"""Veri Desktop: review what an LLM did."""

__version__ = "0.1.0"
