"""A model as a Wyoming service, for Home Assistant. It needs the extra "serve"."""

from ..errors import MissingExtra

try:
    import wyoming  # noqa: F401
except ImportError as error:
    raise MissingExtra("phoneslu serve", "serve", error) from error
