"""A recogniser from a local folder is named by its content, and travels with what it transcribed.

So a model does not depend on a path, and gives none away.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..artifacts.folders import sha256
from ..errors import PhonesluError

COPY_FOLDER = "recognizer"


def content_name(files: Iterable[Path]) -> str:
    return hashlib.sha256("".join(map(sha256, sorted(files))).encode()).hexdigest()[:12]


def find_copy(recognizer_id: str, folder: Path | None) -> Path:
    if folder is None or not (folder / COPY_FOLDER).is_dir():
        raise PhonesluError(
            f"{recognizer_id}: this recogniser made the phones, and no copy lies beside them; "
            "give its folder as --recognizer"
        )
    return folder / COPY_FOLDER
