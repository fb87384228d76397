"""The interface of a recogniser."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..audio import SAMPLE_RATE, Audio, Samples, load_audio
from ..batching import windows
from ..errors import ClipError
from ..phones import Transcript

MAX_COMMAND_SECONDS = 30
MAX_RECORDING_SECONDS = 2 * 3600

# Clips are sorted into batches within this much decoded audio, which bounds memory.
_WINDOW_SAMPLES = 400 * SAMPLE_RATE


class Recognizer(ABC):
    """Creating one is cheap: its network loads when it first has something to transcribe."""

    id: str
    """Names the recogniser exactly. Models, datasets and the cache record it."""

    @abstractmethod
    def recognize(self, clips: Sequence[Samples]) -> list[Transcript]:
        """One transcript per clip, whatever the other clips are."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Copy into a model or dataset what `load_recognizer` needs to find there."""

    def transcribe(
        self, clips: Iterable[Audio], sampling_rate: int | None = None, *, commands: bool = True
    ) -> Iterator[Transcript | ClipError]:
        """In order, a transcript for each clip or the reason that it has none.

        With `commands`, a clip too long to be one command is refused.
        """
        decoded = (_decode(clip, sampling_rate, commands) for clip in clips)
        for window in windows(decoded, _WINDOW_SAMPLES, _size):
            heard = iter(self.recognize([c for c in window if not isinstance(c, ClipError)]))
            yield from (clip if isinstance(clip, ClipError) else next(heard) for clip in window)


def _decode(clip: Audio, sampling_rate: int | None, command: bool) -> Samples | ClipError:
    try:
        if command:
            return load_audio(clip, sampling_rate, MAX_COMMAND_SECONDS, "give one command per clip")
        return load_audio(clip, sampling_rate, MAX_RECORDING_SECONDS)
    except ClipError as error:
        return error


def _size(clip: Samples | ClipError) -> int:
    return SAMPLE_RATE if isinstance(clip, ClipError) else max(len(clip), SAMPLE_RATE)
