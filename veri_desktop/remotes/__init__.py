"""Clients for the servers that queues come from, behind one protocol."""
