"""Models and pure rules, with no database, file or window."""
