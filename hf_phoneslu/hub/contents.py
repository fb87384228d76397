"""The repo that a saved folder becomes, and the files that go into it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..artifacts.cards import PLACE, Origin, tokenizer_card
from ..artifacts.folders import (
    CARD,
    FORMAT_VERSIONS,
    copy_files,
    own_files,
    read_manifest,
    recover,
    writing,
)
from ..errors import PhonesluError
from .space import write_space

_REPO_TYPES = {"dataset": "dataset", "space": "space"}
_TOKENIZER_FILES = "tokenizer.json", "tokenizer_config.json"


@dataclass(frozen=True)
class Artifact:
    repo_id: str
    kind: str
    folder: Path
    manifest: dict[str, Any]

    @property
    def repo_type(self) -> str:
        return _REPO_TYPES.get(self.kind, "model")

    @property
    def address(self) -> str:
        """Its path on the Hub."""
        return self.repo_id if self.repo_type == "model" else f"{self.repo_type}s/{self.repo_id}"

    def files(self, scratch: Path, evidence: bool) -> dict[str, Path]:
        """By their names in the repo. Those that must differ from the folder's go in `scratch`."""
        folder = self._staged(scratch / "staged", evidence)
        files = own_files(folder)
        if CARD in files:
            card = files[CARD].read_bytes().replace(PLACE.encode(), self.repo_id.encode())
            files[CARD] = scratch / CARD
            files[CARD].write_bytes(card)
        return files

    def _staged(self, target: Path, evidence: bool) -> Path:
        if self.kind == "dataset" and not evidence:
            from ..data.saving import without_evidence

            return without_evidence(self.folder, target)
        if self.kind not in ("space", "tokenizer"):
            return self.folder
        with writing(target, self.kind, {}) as folder:
            if self.kind == "space":
                write_space(folder, self.folder, self.manifest)
            else:
                copy_files({name: self.folder / name for name in _TOKENIZER_FILES}, folder)
                (folder / CARD).write_bytes(tokenizer_card(Origin(self.manifest["recognizer"])))
        return target


def artifact(folder: Path, repo_id: str, tokenizer: bool = False, space: bool = False) -> Artifact:
    recover(folder)
    if not folder.is_dir():
        raise PhonesluError(f"{folder}: no such folder")
    if space:
        manifest = read_manifest(folder, "model", "exported model")
        if tokenizer or not manifest["recognizer"]:
            raise PhonesluError(f"{folder}: a Space needs a whole model that takes audio")
        return Artifact(repo_id, "space", folder, manifest)
    if tokenizer:
        manifest = read_manifest(folder, "model", "language model")
        if not (folder / _TOKENIZER_FILES[0]).exists():
            raise PhonesluError(f"{folder}: has no network, and so no tokenizer")
        return Artifact(repo_id, "tokenizer", folder, manifest)
    manifest = read_manifest(folder, *FORMAT_VERSIONS)
    return Artifact(repo_id, manifest["kind"], folder, manifest)
