"""The interface of a recogniser."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from ..audio import SAMPLE_RATE, Audio, Samples, stream_audio
from ..batching import windows
from ..errors import ClipError, PhonesluError
from ..phones import Transcript
from ..threads import map_in_threads
from .cutting import Part, parts
from .speech import could_be_speech

MAX_COMMAND_SECONDS = 30
MAX_RECORDING_SECONDS = 2 * 3600

# Clips are sorted into batches within this much decoded audio, which bounds memory.
_WINDOW_SECONDS = 400


class Recognizer(ABC):
    """Creating one is cheap: its network loads when it first has something to transcribe."""

    id: str
    """Names the recogniser exactly. Models, datasets and the cache record it."""
    device: Any = None
    """A torch device, to be set before first use. By default, the best that the machine has."""

    @property
    def sample_rate(self) -> int | None:
        """The rate to decode at, or None for each clip's own."""
        return SAMPLE_RATE

    @property
    def clip_by_clip(self) -> bool:
        """Whether it gains nothing by batches, and can be called from several threads."""
        return False

    def prepare(self, samples: Samples, rate: int) -> Samples:
        """Decoded samples, as `recognize` takes them."""
        return samples

    @abstractmethod
    def recognize(self, clips: Sequence[Samples]) -> list[Transcript]:
        """One transcript per clip of at most a command's length, whatever the other clips are."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Copy into a model or dataset what `load_recognizer` needs to find there."""

    def export(self, folder: Path) -> None:
        """As `save`, with all that it needs to run offline and without torch."""
        raise PhonesluError(f"{self.id}: only the built-in recogniser can be exported")

    def transcribe(
        self, clips: Iterable[Audio], sampling_rate: int | None = None, *, commands: bool = True
    ) -> Iterator[Transcript | ClipError]:
        """In order, a transcript for each clip or the reason that it has none.

        With `commands`, a clip too long to be one command is refused, and one that cannot be
        speech has no phones. Without, a long one is recognised in parts, and keeps no evidence.
        """
        if not self.clip_by_clip:
            return self._transcribe(clips, sampling_rate, commands)
        # Clips are read ahead, and a microphone's loop may fill the same array each time.
        copies = map(deepcopy, clips)
        return map_in_threads(
            lambda c: next(self._transcribe([c], sampling_rate, commands)), copies
        )

    def _transcribe(
        self, clips: Iterable[Audio], sampling_rate: int | None, commands: bool
    ) -> Iterator[Transcript | ClipError]:
        decoded = (
            (number, part)
            for number, clip in enumerate(clips)
            for part in self._decode(clip, sampling_rate, commands)
        )
        for _, group in groupby(self._hear(decoded), itemgetter(0)):
            yield _whole(heard for _, heard in group)

    def _decode(
        self, clip: Audio, sampling_rate: int | None, command: bool
    ) -> Iterator[Part | ClipError]:
        limit, advice = MAX_RECORDING_SECONDS, "split it"
        if command:
            limit, advice = MAX_COMMAND_SECONDS, "give one command per clip"
        try:
            pieces = stream_audio(clip, sampling_rate, limit, advice, self.sample_rate)
            # A command is decoded to its end first, so that one over the limit costs nothing more.
            for part in parts(list(pieces) if command else pieces, MAX_COMMAND_SECONDS):
                speech = not command or could_be_speech(part.samples, part.rate)
                yield replace(part, samples=self.prepare(part.samples, part.rate), speech=speech)
        except ClipError as error:
            yield error

    def _hear(
        self, decoded: Iterable[tuple[int, Part | ClipError]]
    ) -> Iterator[tuple[int, Transcript | ClipError]]:
        for window in windows(decoded, _WINDOW_SECONDS, lambda item: _seconds(item[1])):
            clips = [part.samples for _, part in window if isinstance(part, Part)]
            heard = iter(self.recognize(clips) if clips else ())
            for number, part in window:
                yield number, _placed(next(heard), part) if isinstance(part, Part) else part


def _seconds(part: Part | ClipError) -> int:
    return 1 if isinstance(part, ClipError) else 1 + len(part.samples) // SAMPLE_RATE


def _placed(transcript: Transcript, part: Part) -> Transcript:
    if not part.speech:
        return transcript.select(slice(0))
    if part.whole or transcript.times is None:
        return transcript
    return replace(transcript, times=transcript.times + part.start, evidence=None)


def _whole(heard: Iterable[Transcript | ClipError]) -> Transcript | ClipError:
    transcripts = []
    for part in heard:
        if isinstance(part, ClipError):
            return part
        transcripts.append(part)
    return transcripts[0] if len(transcripts) == 1 else Transcript.join(transcripts)
