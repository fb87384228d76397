"""The interface of a recogniser."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from .._support.threads import map_in_threads
from ..audio.cutting import Part, parts
from ..audio.decoding import SAMPLE_RATE, Audio, Samples, snapshot, stream_audio
from ..audio.speech import could_be_speech
from ..errors import ClipError, PhonesluError
from ..transcript import Transcript

if TYPE_CHECKING:
    from .builtin.encoder import Encoder

MAX_COMMAND_SECONDS = 30
MAX_RECORDING_SECONDS = 2 * 3600

Reader: TypeAlias = Callable[[Audio], Iterable[Part]]


class Recognizer(ABC):
    """Creating one is cheap: its network loads when it first has something to transcribe."""

    id: str
    """Names the recogniser exactly. Models, datasets and the cache record it."""
    device: Any = None
    """For one that runs in torch, to be set before first use. By default, the machine's best."""

    @property
    def sample_rate(self) -> int | None:
        """The rate to decode at, or None for each clip's own."""
        return SAMPLE_RATE

    @property
    def encoder(self) -> "Encoder | None":
        """The network that gives frames, and takes streams. Only the shipped recogniser has one."""
        return None

    def prepare(self, samples: Samples, rate: int) -> Samples:
        """Decoded samples, as `recognize` takes them."""
        return samples

    @abstractmethod
    def recognize(self, samples: Samples) -> Transcript:
        """Of at most a command's length, and perhaps of none."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write into a model or dataset what `load_recognizer` needs to find there."""

    def exported(self) -> "Recognizer":
        """A twin whose `save` writes all that it needs to run offline and without torch."""
        raise PhonesluError(f"{self.id}: only the built-in recogniser can be exported")

    def transcribe(
        self,
        clips: Iterable[Audio],
        sampling_rate: int | None = None,
        *,
        max_seconds: float = MAX_COMMAND_SECONDS,
    ) -> Iterator[Transcript | ClipError]:
        """In order, each clip's transcript or the reason that it has none."""
        return self._transcribe_all(partial(self._read, sampling_rate, max_seconds), clips)

    def _read(self, sampling_rate: int | None, max_seconds: float, clip: Audio) -> Iterator[Part]:
        """Decoded, in parts of a command's length at most. What cannot be speech is emptied."""
        advice = "split it" if max_seconds > MAX_COMMAND_SECONDS else "give one command per clip"
        pieces = stream_audio(clip, sampling_rate, max_seconds, advice, self.sample_rate)
        for part in parts(pieces, MAX_COMMAND_SECONDS + 1):
            if could_be_speech(part.samples, part.rate):
                yield replace(part, samples=self.prepare(part.samples, part.rate))
            else:
                yield replace(part, samples=part.samples[:0])

    def _transcribe_all(
        self, read: Reader, clips: Iterable[Audio]
    ) -> Iterator[Transcript | ClipError]:
        def transcribe(clip: Audio) -> Transcript | ClipError:
            try:
                parts = [self.recognize(part.samples).shifted(part.start) for part in read(clip)]
                return Transcript.join(parts)
            except ClipError as error:
                return error

        return map_in_threads(transcribe, map(snapshot, clips))
