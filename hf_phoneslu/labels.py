"""The one label that is not an intent."""

NONE_LABEL = "_none"
"""Marks examples of what must not be understood: background, other talk."""
