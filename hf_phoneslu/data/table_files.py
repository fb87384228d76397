"""Finding the tables in a folder, and the files that they list."""

import codecs
import logging
import os
from pathlib import Path
from typing import Any

from ..audio.files import entries, files_under, is_clip, on_disk
from ..errors import PhonesluError, few
from .tables import SUFFIXES, WORKBOOKS

logger = logging.getLogger(__name__)


def listed_file(folder: Path, name: str) -> Path:
    """Common Voice keeps the files in `clips/`."""
    places = [on_disk(base / name.replace("\\", "/")) for base in (folder, folder / "clips")]
    return next(filter(Path.exists, places), places[0])


def tables_in(folder: Path) -> list[Path]:
    """A workbook counts where no text table has its name, as one is often saved from the other."""
    files = [path for path in entries(folder) if path.is_file()]
    texts = [p for p in files if p.suffix.lower() in SUFFIXES or _is_unicode_text(p)]
    books = [path for path in files if path.suffix.lower() in WORKBOOKS]
    return texts + [book for book in books if book.stem not in {path.stem for path in texts}]


def _is_unicode_text(path: Path) -> bool:
    """Excel's name for tab-separated UTF-16, which it saves as `.txt`."""
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as file:
        return file.read(2) == codecs.BOM_UTF16_LE


def metadata_in(folder: Path) -> Path | None:
    found = [path for path in tables_in(folder) if path.stem.lower() == "metadata"]
    if len(found) > 1:
        raise PhonesluError(f"{folder}: has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def report_unlisted(folder: Path, table: Path, rows: list[dict[str, Any]]) -> None:
    listed = {os.path.normpath(row["audio"]) for row in rows if "audio" in row}
    others = (path for path in files_under(folder) if os.path.normpath(path) not in listed)
    if unlisted := [path.name for path in others if is_clip(path)]:
        logger.warning("%s: does not list, so these are not used: %s", table, few(unlisted))
