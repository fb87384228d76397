"""A saved folder, by its path or its hub id."""

import os
from pathlib import Path
from typing import Any

from ..errors import PhonesluError, explained
from .folders import MANIFEST, recover


def could_be_hub_id(name: str | os.PathLike[str]) -> bool:
    """A mistyped path must not be sent to the Hub."""
    if not isinstance(name, str) or len(Path(name).parts) != 2:
        return False
    return name[0].isalnum() and not Path(name).parent.exists()


def local_or_hub(name: str | os.PathLike[str], repo_type: str, **options: Any) -> Path:
    """A path that exists, or else the downloaded copy of the Hub repository with that id."""
    path = Path(name).expanduser()
    recover(path)
    if os.fspath(name) and path.exists():
        return path
    if not could_be_hub_id(name):
        raise PhonesluError(f"{name}: no such file or folder")

    from huggingface_hub import hf_hub_download, snapshot_download

    with explained(
        f"{name}: no such file or folder, and it cannot be fetched from the Hub", *hub_errors()
    ):
        if repo_type == "model":
            # Someone else's model is refused here, before its gigabytes are fetched.
            manifest = hf_hub_download(str(name), MANIFEST, **options)
            options["revision"] = Path(str(manifest)).parent.name
        return Path(snapshot_download(str(name), repo_type=repo_type, **options))


def hub_errors() -> tuple[type[Exception], ...]:
    """What the Hub's client raises for a refusal, a bad id, a full disk or no network."""
    from httpx2 import HTTPError

    return OSError, ValueError, HTTPError
