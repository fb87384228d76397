"""Which repos a saved folder becomes, and which files go into each."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cards import CARD, PLACE, Origin, write_reproduction_card, write_tokenizer_card
from ..errors import PhonesluError
from ..files import MANIFEST
from ..storage import FORMAT_VERSIONS, details_of, own_files, read_manifest, writing
from .space import write_space

_REPO_TYPES = {"dataset": "dataset", "reproduction": "dataset", "space": "space"}
_TOKENIZER_FILES = "tokenizer.json", "tokenizer_config.json"
_REPORT_FILES = "tables.md", "results.json", *(f"figure-{number}.png" for number in range(1, 5))


@dataclass(frozen=True)
class Artifact:
    repo_id: str
    kind: str
    folder: Path
    manifest: dict[str, Any]
    parts: tuple["Artifact", ...] = ()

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
        if self.kind == "space":
            with writing(target, self.kind, {}) as folder:
                write_space(folder, self.folder, self.manifest)
            return target
        if self.kind not in ("tokenizer", "reproduction"):
            return self.folder
        details = details_of(self.manifest) if self.parts else {}
        with writing(target, self.kind, details) as folder:
            for name in _REPORT_FILES if self.parts else _TOKENIZER_FILES:
                shutil.copyfile(self.folder / name, folder / name)
            if self.parts:
                tables = (folder / "tables.md").read_text(encoding="utf-8")
                links = {part.repo_id: f"/{part.address}" for part in self.parts}
                write_reproduction_card(folder, tables, links)
            else:
                write_tokenizer_card(folder, Origin(self.manifest["recognizer"]))
        return target


def artifacts(
    folder: Path, repo_id: str, tokenizer: bool = False, space: bool = False
) -> list[Artifact]:
    """One, but for a reproduction: its datasets and models take `repo_id` as their prefix."""
    if not folder.is_dir():
        raise PhonesluError(f"{folder}: no such folder")
    if space:
        manifest = read_manifest(folder, "model", "exported model")
        if tokenizer or not manifest["recognizer"]:
            raise PhonesluError(f"{folder}: a Space needs a whole model that takes audio")
        return [Artifact(repo_id, "space", folder, manifest)]
    if tokenizer:
        manifest = read_manifest(folder, "model", "language model")
        return [Artifact(repo_id, "tokenizer", folder, manifest)]
    manifest = read_manifest(folder, *FORMAT_VERSIONS)
    parts: list[Artifact] = []
    if manifest["kind"] == "reproduction":
        if not all((folder / name).is_file() for name in _REPORT_FILES):
            raise PhonesluError(f"{folder}: is not finished; run `phoneslu reproduce` on it again")
        for group in ("data", "models"):
            for saved in sorted(folder.glob(f"{group}/[!.]*/{MANIFEST}")):
                parts += artifacts(saved.parent, f"{repo_id}-{saved.parent.name}")
    return [*parts, Artifact(repo_id, manifest["kind"], folder, manifest, tuple(parts))]
