"""A page to speak to a model and to teach it, and HTTP. It needs the extra "app"."""

from ..errors import MissingExtra

try:
    import fastapi  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError as error:
    raise MissingExtra("the page", "app", error) from error
