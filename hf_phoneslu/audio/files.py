"""Finding the clips in users' folders."""

import logging
from collections.abc import Iterator
from pathlib import Path

from ..artifacts.folders import MANIFEST
from ..errors import few

logger = logging.getLogger(__name__)


_CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini", "icon\r"}
# What people keep beside recordings. Any other file is a clip, whatever its extension, so that
# one that cannot be decoded is reported and not passed over.
_COMPANIONS = {
    ".txt", ".md", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".html", ".pdf",
    ".doc", ".docx", ".xls", ".xlsx", ".ods", ".jpg", ".jpeg", ".png", ".gif", ".py", ".lab",
    ".textgrid", ".eaf", ".trn", ".srt", ".vtt", ".asd", ".pkf", ".reapeaks",
}  # fmt: skip


def entries(folder: Path) -> list[Path]:
    """A folder's contents in order, without hidden files and what operating systems leave.

    Models and datasets that were saved among the recordings are left out too.
    """
    paths = (p for p in folder.iterdir() if not p.name.startswith((".", "~$")))
    kept = (p for p in paths if p.name.lower() not in _CLUTTER and not (p / MANIFEST).exists())
    return sorted(kept, key=lambda path: path.name)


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
    return path.suffix.lower() not in _COMPANIONS and path.name.upper() not in ("README", "LICENSE")


def clips_under(folder: Path) -> list[Path]:
    files = list(files_under(folder))
    if others := [path for path in files if not is_clip(path)]:
        logger.info("%s: not taken as audio: %s", folder, few(path.name for path in others))
    return [path for path in files if is_clip(path)]
