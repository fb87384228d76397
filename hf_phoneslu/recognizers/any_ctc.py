"""Any `AutoModelForCTC` as a recogniser. Its tokens, whatever they are, serve as phones."""

import functools
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..audio import Samples
from ..errors import PhonesluError, explained
from ..phones import Transcript
from .base import Recognizer
from .copies import COPY_FOLDER, content_name, find_copy
from .ctc import no_phones, pool_frames

if TYPE_CHECKING:
    from .any_ctc_network import CtcNetwork

_MODEL_SUFFIXES = (".json", ".txt", ".model", ".safetensors", ".bin")
# Convolutional front ends fail on less.
_SHORTEST_SECONDS = 0.1


class CtcRecognizer(Recognizer):
    def __init__(
        self, version: str, source: str | Path, revision: str | None = None, *, copied: bool = False
    ) -> None:
        self.id = f"ctc:{version}"
        self._source, self._revision, self._copied = source, revision, copied

    @classmethod
    def named(cls, version: str, folder: Path | None) -> "CtcRecognizer":
        repo_id, pinned, commit = version.partition("@")
        if pinned:
            return cls(version, repo_id, commit)
        return cls(version, find_copy(f"ctc:{version}", folder), copied=True)

    @classmethod
    def from_hub(cls, repo_id: str) -> "CtcRecognizer":
        """Pinned to today's commit, so that a later upload cannot change a model's answers."""
        from huggingface_hub import hf_hub_download

        with explained(f"{repo_id}: no such folder, and it cannot be fetched from the Hub"):
            commit = Path(hf_hub_download(repo_id, "config.json")).parent.name
        return cls(f"{repo_id}@{commit}", repo_id, commit)

    @classmethod
    def from_folder(cls, path: Path) -> "CtcRecognizer":
        if not (path / "config.json").is_file():
            raise PhonesluError(f"{path}: not a recogniser, as it has no config.json")
        return cls(content_name(p for p in path.iterdir() if p.suffix in _MODEL_SUFFIXES), path)

    @functools.cached_property
    def _network(self) -> "CtcNetwork":
        from .any_ctc_network import CtcNetwork

        with explained(f"{self._source}: cannot be loaded as an AutoModelForCTC"):
            return CtcNetwork(self._source, self._revision, self.device)

    @property
    def sample_rate(self) -> int:
        return self._network.sample_rate

    def save(self, folder: Path) -> None:
        if self._copied:
            shutil.copytree(self._source, folder / COPY_FOLDER)
        elif not self._revision:
            self._network.save(folder / COPY_FOLDER)

    def recognize(self, clips: Sequence[Samples]) -> list[Transcript]:
        # One at a time: many such models normalise over time, padding included.
        return [self._recognize(clip) for clip in clips]

    def _recognize(self, clip: Samples) -> Transcript:
        network, seconds = self._network, len(clip) / self.sample_rate
        if seconds < _SHORTEST_SECONDS or clip.min() == clip.max():
            return no_phones(network.evidence_width)
        posteriors, evidence = network(clip)
        return pool_frames(posteriors, evidence, network.symbols, seconds / len(posteriors))
