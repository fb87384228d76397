"""Files from the web, kept in the user's cache."""

import logging
import os
from pathlib import Path

from ..errors import MissingExtra, PhonesluError

TIMEOUT_SECONDS = 30


def cache_folder() -> Path:
    from huggingface_hub.constants import HF_HOME

    return Path(os.environ.get("PHONESLU_CACHE") or Path(HF_HOME, "phoneslu")).expanduser()


def download(url: str, checksum: str, target: Path, advice: str) -> None:
    """Fetch the file unless it is there. A failure gives its cause, and then `advice`."""
    try:
        import pooch
    except ImportError as error:
        raise MissingExtra(f"downloading {url}", "paper", error) from error

    pooch.get_logger().setLevel(logging.WARNING)
    try:
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT_SECONDS)
        pooch.retrieve(url, checksum, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise PhonesluError(f"{url}: could not be downloaded ({error}); {advice}") from error
