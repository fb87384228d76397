"""Audio to transcripts."""

from pathlib import Path

from ..errors import PhonesluError
from .base import Recognizer
from .builtin import BuiltinRecognizer

__all__ = ["Recognizer", "load_recognizer"]


def load_recognizer(name: str | None = None, folder: Path | None = None) -> Recognizer:
    """A recogniser by its name, or by the `id` that the model or dataset in `folder` recorded."""
    kind, _, version = (name or "builtin").partition(":")
    if kind == "builtin":
        return BuiltinRecognizer(version, folder)
    raise PhonesluError(f"{name}: not a recogniser; the choices are: builtin")
