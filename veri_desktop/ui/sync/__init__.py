"""Servers in the window: their state, their dialogs, and Needs attention."""
