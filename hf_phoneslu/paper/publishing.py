"""The repos that the output of `reproduce` becomes."""

from dataclasses import dataclass
from pathlib import Path

from ..artifacts.cards import reproduction_card
from ..artifacts.folders import CARD, MANIFEST, copy_files, details_of, writing
from ..errors import PhonesluError
from ..hub.contents import Artifact, artifact

_REPORT_FILES = "tables.md", "results.json", *(f"figure-{number}.png" for number in range(1, 5))


@dataclass(frozen=True)
class _Report(Artifact):
    parts: tuple[Artifact, ...]

    @property
    def repo_type(self) -> str:
        return "dataset"

    def _staged(self, target: Path, evidence: bool) -> Path:
        with writing(target, self.kind, details_of(self.manifest)) as folder:
            copy_files({name: self.folder / name for name in _REPORT_FILES}, folder)
            tables = (folder / "tables.md").read_text(encoding="utf-8")
            links = {part.repo_id: f"/{part.address}" for part in self.parts}
            (folder / CARD).write_bytes(reproduction_card(tables, links))
        return target


def reproduction_artifacts(whole: Artifact) -> list[Artifact]:
    """Its datasets and models take the report's repo id as their prefix."""
    root = whole.folder
    if not all((root / name).is_file() for name in _REPORT_FILES):
        raise PhonesluError(f"{root}: is not finished; run `phoneslu reproduce` on it again")
    saved = (p for g in ("data", "models") for p in sorted(root.glob(f"{g}/[!.]*/{MANIFEST}")))
    parts = tuple(artifact(path.parent, f"{whole.repo_id}-{path.parent.name}") for path in saved)
    return [*parts, _Report(**vars(whole), parts=parts)]
