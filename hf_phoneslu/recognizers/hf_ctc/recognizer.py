"""Any `AutoModelForCTC` as a recogniser. Its tokens, whatever they are, serve as phones."""

import functools
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...artifacts.locating import hub_errors
from ...audio.decoding import Audio, Samples
from ...errors import ClipError, PhonesluError, explained
from ...transcript import Transcript
from ..base import Reader, Recognizer
from ..copies import COPY_FOLDER, content_name, find_copy
from ..ctc import no_phones, pool_frames

if TYPE_CHECKING:
    from .network import CtcNetwork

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

        with explained(
            f"{repo_id}: no such folder, and it cannot be fetched from the Hub", *hub_errors()
        ):
            commit = Path(hf_hub_download(repo_id, "config.json")).parent.name
        return cls(f"{repo_id}@{commit}", repo_id, commit)

    @classmethod
    def from_folder(cls, path: Path) -> "CtcRecognizer":
        if not (path / "config.json").is_file():
            raise PhonesluError(f"{path}: not a recogniser, as it has no config.json")
        return cls(content_name(p for p in path.iterdir() if p.suffix in _MODEL_SUFFIXES), path)

    @functools.cached_property
    def _network(self) -> "CtcNetwork":
        from .network import CtcNetwork

        # A stranger's checkpoint can fail in any way.
        with explained(f"{self._source}: cannot be loaded as an AutoModelForCTC", Exception):
            return CtcNetwork(self._source, self._revision, self.device)

    @property
    def sample_rate(self) -> int:
        return self._network.sample_rate

    def save(self, folder: Path) -> None:
        if self._copied:
            shutil.copytree(self._source, folder / COPY_FOLDER)
        elif not self._revision:
            self._network.save(folder / COPY_FOLDER)

    def _transcribe_all(
        self, read: Reader, clips: Iterable[Audio]
    ) -> Iterator[Transcript | ClipError]:
        """One at a time: torch uses every core, and many such models are changed by padding."""
        for clip in clips:
            yield from super()._transcribe_all(read, [clip])

    def recognize(self, samples: Samples) -> Transcript:
        network, seconds = self._network, len(samples) / self.sample_rate
        if seconds < _SHORTEST_SECONDS or samples.min() == samples.max():
            return no_phones(network.evidence_width)
        posteriors, evidence = network(samples)
        return pool_frames(posteriors, evidence, network.symbols, seconds / len(posteriors))
