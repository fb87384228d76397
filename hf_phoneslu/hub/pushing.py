"""Pushing artifacts to their repos."""

import json
import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import (
    CommitOperation,
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    get_token,
)
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from .. import __version__
from ..artifacts.folders import CARD, MANIFEST
from ..artifacts.locating import hub_errors
from ..errors import PhonesluError, explained, few
from .contents import Artifact

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Upload:
    url: str
    files: dict[str, int]
    """Each file's size, in bytes."""


def connect(repo_id: str, token: str | None, dry_run: bool = False) -> tuple[HfApi, str]:
    """The Hub's client, and the repo's id with its owner."""
    api = HfApi(token=token, library_name="hf-phoneslu", library_version=__version__)
    with explained(f"{repo_id}: not a repo id", ValueError):
        validate_repo_id(repo_id)
    if not dry_run and not (token or get_token()):
        raise PhonesluError("pushing needs a token: run `hf auth login`, or set HF_TOKEN")
    if not dry_run and "/" not in repo_id:
        with explained(f"{api.endpoint}: cannot be reached, or refused the token", *hub_errors()):
            repo_id = f"{api.whoami()['name']}/{repo_id}"
    return api, repo_id


def push(
    api: HfApi,
    parts: Sequence[Artifact],
    public: bool,
    evidence: bool = False,
    dry_run: bool = False,
) -> list[Upload]:
    with tempfile.TemporaryDirectory() as scratch:
        contents = [part.files(Path(tempfile.mkdtemp(dir=scratch)), evidence) for part in parts]
        staged = list(zip(parts, contents, strict=True))
        if not dry_run:
            # Every repo and card is checked before any is made, so that a refusal changes nothing.
            for part, files in staged:
                _remote_files(api, part, public)
                _validate_card(api, part, files)
            for part, files in staged:
                with explained(
                    f"{api.endpoint}/{part.address}: could not be pushed", *hub_errors()
                ):
                    api.create_repo(
                        part.repo_id,
                        repo_type=part.repo_type,
                        private=not public,
                        exist_ok=True,
                        space_sdk="gradio" if part.kind == "space" else None,
                    )
                    _commit(api, part, files, public)
        return [
            Upload(
                f"{api.endpoint}/{part.address}", {k: v.stat().st_size for k, v in files.items()}
            )
            for part, files in staged
        ]


def _validate_card(api: HfApi, part: Artifact, files: dict[str, Path]) -> None:
    """With the check that a commit runs, which by then would leave an empty repo behind."""
    with explained(f"{api.endpoint}: cannot be asked about {part.repo_id}", *hub_errors()):
        try:
            if CARD in files:
                api._validate_yaml(files[CARD].read_text("utf-8"), repo_type=part.repo_type)
        except ValueError as error:
            raise PhonesluError(f"{part.folder / CARD}: {' '.join(str(error).split())}") from error


def _remote_files(api: HfApi, part: Artifact, public: bool) -> tuple[set[str], bool]:
    """The files of a repo that may be pushed to, and whether it is private."""
    with explained(f"{api.endpoint}: cannot be asked about {part.repo_id}", *hub_errors()):
        try:
            info: Any = api.repo_info(
                part.repo_id, repo_type=part.repo_type, timeout=_TIMEOUT_SECONDS
            )
        except RepositoryNotFoundError:
            return set(), not public
    if not info.private and not public:
        raise PhonesluError(f"{part.repo_id}: is public, so pushing to it needs --public")
    return {file.rfilename for file in info.siblings or ()}, bool(info.private)


def _commit(api: HfApi, part: Artifact, files: dict[str, Path], public: bool) -> None:
    """One commit, which also removes what only an earlier push needed."""
    remote, private = _remote_files(api, part, public)
    ours = {CARD}
    if MANIFEST in remote:
        earlier = api.hf_hub_download(part.repo_id, MANIFEST, repo_type=part.repo_type)
        ours |= {MANIFEST, *json.loads(Path(str(earlier)).read_bytes())["files"]}
    if theirs := sorted((remote - ours) & files.keys()):
        raise PhonesluError(
            f"{part.repo_id}: holds files that phoneslu did not push ({few(theirs)}); "
            "choose another repo"
        )
    operations: list[CommitOperation] = [
        *(CommitOperationAdd(name, path) for name, path in files.items()),
        *(CommitOperationDelete(name) for name in sorted((remote & ours) - {CARD, *files})),
    ]
    message = f"Upload a {part.kind} with hf-phoneslu"
    api.create_commit(part.repo_id, operations, repo_type=part.repo_type, commit_message=message)
    if public and private:
        # Its history may hold what was never meant to be public.
        logger.warning("%s: was private, and stays so until you change its settings", part.repo_id)
