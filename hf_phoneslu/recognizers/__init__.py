"""Audio to transcripts."""

import os
from pathlib import Path

from ..artifacts.locating import could_be_hub_id
from ..errors import PhonesluError
from .allosaurus.recognizer import AllosaurusRecognizer
from .base import Recognizer
from .builtin.recognizer import BuiltinRecognizer
from .hf_ctc.recognizer import CtcRecognizer

__all__ = ["Recognizer", "load_recognizer"]


def load_recognizer(
    name: str | os.PathLike[str] | None = None,
    folder: Path | None = None,
    *,
    lang: str | None = None,
) -> Recognizer:
    """A recogniser: `builtin`, `allosaurus`, an Allosaurus model's folder, or the hub id or folder
    of an `AutoModelForCTC`. `lang` holds Allosaurus to one language's phones.

    `name` may also be the `id` that the model or dataset in `folder` recorded.
    """
    name = os.fspath(name or "builtin")
    kind, _, version = name.partition(":")
    path = Path(name).expanduser()
    if kind == "allosaurus":
        return AllosaurusRecognizer.named(version, folder, lang)
    if kind not in ("builtin", "ctc") and (path / "am_config.json").is_file():
        return AllosaurusRecognizer.from_folder(path, lang)
    if lang:
        raise PhonesluError(f"--lang needs --recognizer allosaurus: {name} has no languages")
    if kind == "builtin":
        return BuiltinRecognizer(version, folder)
    if kind == "ctc" and version:
        return CtcRecognizer.named(version, folder)
    if path.is_dir():
        return CtcRecognizer.from_folder(path)
    if could_be_hub_id(name):
        return CtcRecognizer.from_hub(name)
    raise PhonesluError(
        f"{name}: not a recogniser; give builtin, allosaurus, or a model's hub id or folder"
    )
