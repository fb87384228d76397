"""Finding the clips in users' folders."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .errors import PhonesluError, explained

logger = logging.getLogger(__name__)

MANIFEST = "phoneslu.json"  # marks a folder as this package's own output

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


def could_be_hub_id(name: str | os.PathLike[str]) -> bool:
    """A mistyped path must not be sent to the Hub."""
    if not isinstance(name, str) or len(Path(name).parts) != 2:
        return False
    return name[0].isalnum() and not Path(name).parent.exists()


def local_or_hub(name: str | os.PathLike[str], repo_type: str, **options: Any) -> Path:
    """A path that exists, or else the downloaded copy of the Hub repository with that id."""
    path = Path(name).expanduser()
    if os.fspath(name) and path.exists():
        return path
    if not could_be_hub_id(name):
        raise PhonesluError(f"{name}: no such file or folder")

    from huggingface_hub import hf_hub_download, snapshot_download

    with explained(f"{name}: no such file or folder, and it cannot be fetched from the Hub"):
        if repo_type == "model":
            # Someone else's model is refused here, before its gigabytes are fetched.
            manifest = hf_hub_download(str(name), MANIFEST, **options)
            options["revision"] = Path(str(manifest)).parent.name
        return Path(snapshot_download(str(name), repo_type=repo_type, **options))


def few(names: Iterable[str], limit: int = 5) -> str:
    """The first names, and how many more there are."""
    listed = list(names)
    more = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more
