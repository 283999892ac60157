"""Opening a file as a queue."""
