"""Allosaurus (Li et al. 2020), the paper's recogniser, through its own package."""

import functools
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ..._support.batching import length_batches, windows
from ..._support.threads import map_in_threads
from ...artifacts.downloads import cache_folder, download
from ...audio.cutting import Part
from ...audio.decoding import SAMPLE_RATE, Audio, Samples
from ...errors import ClipError, MissingExtra, PhonesluError, explained
from ...transcript import Transcript
from ..base import Reader, Recognizer
from ..copies import COPY_FOLDER, content_name, find_copy
from ..ctc import no_phones, pool_frames

if TYPE_CHECKING:
    from .network import AllosaurusNetwork

_PUBLISHED = "uni2005"
PUBLISHED_ID = f"allosaurus:{_PUBLISHED}"
URL = f"https://github.com/xinjli/allosaurus/releases/download/v1.0/{_PUBLISHED}.tar.gz"
CHECKSUM = "7dc4f20802012f64ac07deb04ade263f199c839521e58eae83c99d79028fc4de"

_BATCH_FRAMES = 2200
# Clips are sorted into batches within this much decoded audio, which bounds memory.
_WINDOW_SECONDS = 400


class AllosaurusRecognizer(Recognizer):
    def __init__(self, weights: str, path: Path | None, lang: str | None) -> None:
        """With no `path`, the weights are the published ones, fetched at first use."""
        lang = (lang or "ipa").strip().lower()
        self._path, self._lang = path, None if lang == "ipa" else lang
        self.id = ":".join(filter(None, ["allosaurus", weights, self._lang]))

    @classmethod
    def named(cls, version: str, folder: Path | None, lang: str | None) -> "AllosaurusRecognizer":
        weights, _, recorded_lang = (version or _PUBLISHED).partition(":")
        path = None if weights == _PUBLISHED else find_copy(f"allosaurus:{version}", folder)
        return cls(weights, path, lang or recorded_lang)

    @classmethod
    def from_folder(cls, path: Path, lang: str | None) -> "AllosaurusRecognizer":
        patterns = "model.*", "*_config.json", "phone.txt", "inventory/updated_*"
        files = [file for pattern in patterns for file in path.glob(pattern)]
        if not any(file.stem == "model" for file in files):
            raise PhonesluError(f"{path}: has no model.pt, which holds Allosaurus's weights")
        return cls(content_name(files), path, lang)

    @functools.cached_property
    def _network(self) -> "AllosaurusNetwork":
        try:
            from .network import AllosaurusNetwork
        except ImportError as error:
            raise MissingExtra("Allosaurus", "paper", error) from error

        path = self._path or published_model()
        # Its loader asserts and unpickles, so a wrong file can raise anything.
        with explained(f"{path}: not a whole Allosaurus model", Exception):
            return AllosaurusNetwork(path, self._lang, self.device)

    @property
    def sample_rate(self) -> None:
        return None  # its features are sensitive to how they were resampled

    def prepare(self, samples: Samples, rate: int) -> Samples:
        return self._network.features.resample(samples, rate)

    def save(self, folder: Path) -> None:
        if self._path:
            self._network.save(folder / COPY_FOLDER)

    def recognize(self, samples: Samples) -> Transcript:
        return self._recognize_batch([samples])[0]

    def _transcribe_all(
        self, read: Reader, clips: Iterable[Audio]
    ) -> Iterator[Transcript | ClipError]:
        """In batches across clips, as one clip leaves its LSTM waiting for memory."""

        def decoded() -> Iterator[tuple[int, Part | ClipError]]:
            for number, clip in enumerate(clips):
                try:
                    yield from ((number, part) for part in read(clip))
                except ClipError as error:
                    yield number, error

        def recognized() -> Iterator[tuple[int, Transcript | ClipError]]:
            for window in windows(decoded(), _WINDOW_SECONDS, lambda item: _seconds(item[1])):
                sounds = [part.samples for _, part in window if isinstance(part, Part)]
                heard = iter(self._recognize_batch(sounds) if sounds else ())
                for number, part in window:
                    yield (
                        number,
                        next(heard).shifted(part.start) if isinstance(part, Part) else part,
                    )

        for _, group in groupby(recognized(), itemgetter(0)):
            *earlier, last = (heard for _, heard in group)
            whole = [heard for heard in (*earlier, last) if isinstance(heard, Transcript)]
            yield last if isinstance(last, ClipError) else Transcript.join(whole)

    def _recognize_batch(self, clips: Sequence[Samples]) -> list[Transcript]:
        network = self._network
        frames = list(map_in_threads(network.features, clips))
        spoken = [index for index, rows in enumerate(frames) if len(rows)]
        outputs: dict[int, tuple[Samples, Samples]] = {}
        for batch in length_batches([len(frames[index]) for index in spoken], _BATCH_FRAMES):
            chosen = [spoken[place] for place in batch]
            outputs.update(zip(chosen, network([frames[i] for i in chosen]), strict=True))

        def transcript(index: int) -> Transcript:
            if index not in outputs:
                return no_phones(network.evidence_width)
            logits, evidence = outputs[index]
            step, posteriors = network.features.frame_seconds, network.posteriors(logits)
            return pool_frames(posteriors, evidence, network.symbols, step, merge_repeats=True)

        return list(map_in_threads(transcript, range(len(clips))))


def _seconds(part: Part | ClipError) -> int:
    return 1 if isinstance(part, ClipError) else 1 + len(part.samples) // SAMPLE_RATE


def published_model() -> Path:
    """The folder of the published model in the user's cache, which appears whole or not at all."""
    target = cache_folder() / "allosaurus" / _PUBLISHED
    if target.exists():
        return target
    advice = f"fetch it another way, and unpack it so that there is a {target / 'model.pt'}"
    with explained(f"{target}: Allosaurus could not be unpacked there", OSError, tarfile.TarError):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
            download(URL, CHECKSUM, archive := Path(scratch, "model.tar.gz"), advice)
            shutil.unpack_archive(archive, scratch, filter="data")
            weights = Path(scratch, _PUBLISHED, "model.pt").resolve(strict=True)
            with suppress(OSError):  # another run may have got there first
                weights.parent.rename(target)
        return target.resolve(strict=True)
