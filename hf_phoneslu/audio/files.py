"""Finding the clips in users' folders."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ..artifacts.folders import MANIFEST
from ..errors import ClipError, few
from .decoding import stream_audio

logger = logging.getLogger(__name__)


_CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini", "icon\r"}
# A file of one of these types is a clip, and is reported if it cannot be decoded.
SOUND_SUFFIXES = {
    ".wav", ".wave", ".mp3", ".m4a", ".aac", ".flac", ".ogg", ".oga", ".opus", ".webm", ".weba",
    ".wma", ".aif", ".aiff", ".aifc", ".caf", ".amr", ".3gp", ".3gpp", ".au", ".sph", ".mp4",
    ".mov", ".mkv", ".mka", ".avi", ".pcm", ".raw",
}  # fmt: skip
# These never are: documents, and editors' backups and projects, some of which FFmpeg would open.
_COMPANIONS = {
    ".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".textgrid", ".jpg", ".png", ".bak", ".tmp",
    ".part", ".crdownload", ".zip", ".tar", ".aup3", ".pk", ".pkf", ".sfk", ".asd", ".reapeaks",
}  # fmt: skip


def entries(folder: Path) -> list[Path]:
    """A folder's contents in order, without hidden files and what operating systems leave.

    Models and datasets that were saved among the recordings are left out too.
    """
    paths = (p for p in folder.iterdir() if not p.name.startswith((".", "~$")))
    kept = (p for p in paths if p.name.lower() not in _CLUTTER and not (p / MANIFEST).exists())
    return sorted((p for p in kept if not _is_audacity_data(p)), key=lambda path: path.name)


def files_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file at any depth. Links are followed, except those that lead in a circle."""
    real = folder.resolve()
    if real in above:
        return
    for path in entries(folder):
        if path.is_dir():
            yield from files_under(path, above | {real})
        else:
            yield path


def is_clip(path: Path) -> bool:
    """A file of an unknown type is one if it has sound in it."""
    suffix = path.suffix.lower()
    if suffix in SOUND_SUFFIXES:
        return True
    if suffix in _COMPANIONS or path.name.endswith("~") or not path.is_file():
        return False
    with suppress(ClipError), closing(stream_audio(path, None, float("inf"))) as pieces:
        return bool(next(pieces))
    return False


def _is_audacity_data(path: Path) -> bool:
    """Audacity 2 keeps a project's sound in scraps, in a folder beside it."""
    return path.name.endswith("_data") and path.with_name(f"{path.name[:-5]}.aup").exists()


def on_disk(path: Path) -> Path:
    """The path as it is stored: macOS decomposes accents, and people type them composed."""
    if path.exists() or path == path.parent:
        return path
    parent = on_disk(path.parent)
    names = (unicodedata.normalize(form, path.name) for form in ("NFC", "NFD"))
    return next((parent / name for name in names if (parent / name).exists()), parent / path.name)


def clips_under(folder: Path) -> list[Path]:
    files = {path: is_clip(path) for path in files_under(folder)}
    if others := [path for path in files if not files[path]]:
        logger.info("%s: not taken as audio: %s", folder, few(path.name for path in others))
    return [path for path in files if files[path]]
