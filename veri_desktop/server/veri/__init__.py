"""The routes of Veri's own API."""
