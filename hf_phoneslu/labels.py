"""The one label that is not an intent, and a command's slots."""

from typing import Any, TypeAlias

Slots: TypeAlias = dict[str, Any]

SLOT_PREFIX = "slots."  # of a slot's column

NONE_LABEL = "_none"
"""Marks examples of what must not be understood: background, other talk."""
