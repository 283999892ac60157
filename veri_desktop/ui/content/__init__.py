"""Views of what a model was given and what it said."""
