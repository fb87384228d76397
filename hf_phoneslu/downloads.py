"""Files from the web, kept in the user's cache."""

import os
import shutil
import tempfile
from pathlib import Path
from urllib.request import urlopen

from tqdm.auto import tqdm

from .errors import PhonesluError
from .storage import sha256

TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    from huggingface_hub.constants import HF_HOME

    return Path(os.environ.get("PHONESLU_CACHE") or Path(HF_HOME, "phoneslu")).expanduser()


def download(url: str, target: Path, advice: str, checksum: str | None = None) -> None:
    """`target` appears whole or not at all. A failure gives its cause, and then `advice`."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            part = Path(scratch, target.name)
            _fetch(url, part)
            if checksum and sha256(part) != checksum:
                raise ValueError("its SHA-256 is not the expected one")
            part.replace(target)
    except Exception as error:
        raise PhonesluError(f"{url}: could not be downloaded ({error}); {advice}") from error


def _fetch(url: str, path: Path) -> None:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as file:
        size = response.length
        with tqdm.wrapattr(file, "write", total=size, desc=f"Downloading {path.name}") as counted:
            shutil.copyfileobj(response, counted)
        if size and file.tell() != size:
            raise ValueError(f"it stopped after {file.tell()} of {size} bytes")
