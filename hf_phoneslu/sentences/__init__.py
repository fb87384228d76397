"""Typed sentences, in Home Assistant's format, become paths of phones."""

from ..errors import MissingExtra

try:
    import espeakng_loader  # noqa: F401
    import hassil  # noqa: F401
except ImportError as error:
    raise MissingExtra("training from sentences", "typed", error) from error
