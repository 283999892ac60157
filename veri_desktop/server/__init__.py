"""The team server: the store behind HTTP. It needs the `server` extra."""
