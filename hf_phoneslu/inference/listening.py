"""A stream in, and each command out once, as soon as it has ended.

Every step goes by the samples alone, and never by how they were chunked.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..audio.decoding import Audio, Samples
from ..audio.microphone import microphone_chunks
from ..audio.streams import chunks_of
from ..errors import PhonesluError, few
from ..labels import NONE_LABEL, Slots
from ..recognizers.builtin.encoder import Frames, FrameStream
from ..scoring.ensemble import SEARCH, TEMPLATES, ClassifierOutput, classify
from ..scoring.search.frames import activity
from ..scoring.search.recent import RecentFrames
from ..scoring.search.scorer import Search, scores_of
from ..scoring.search.spotter import Match, Spotter
from ..scoring.search.utterances import Utterances
from .model import IntentModel

WAKE_SECONDS = 5

# In frames. The look-ahead was chosen on the train splits: more gains little, and costs delay.
# Where nobody speaks, nothing can end soon, so larger blocks save work.
_AHEAD, _BLOCK, _IDLE_BLOCK = 5, 4, 12
_MARGIN = 3  # around a match, for the other scorers
_HOPELESS = -6  # log odds


@dataclass(frozen=True)
class Command:
    start: float
    """In seconds from the start of the stream."""
    end: float
    intent: str
    slots: Slots
    text: str | None
    """The typed sentence that matched."""
    score: float
    phones: str


def can_listen(model: IntentModel) -> bool:
    return bool(model.require_recognizer().encoder and model.scorers.keys() & {SEARCH, TEMPLATES})


class Listener:
    def __init__(self, model: IntentModel, wake: str | None = None, waking: bool = False) -> None:
        """When `waking` something else, every command is a wake word that speech may follow."""
        encoder, labels = model.require_recognizer().encoder, model.settings.labels
        search = model.scorers.get(SEARCH)
        if not encoder or not can_listen(model):
            raise PhonesluError(
                "this model cannot listen; train it again from audio, with the built-in recogniser"
            )
        if wake is not None and wake not in model.intents:
            raise PhonesluError(f"{wake!r} cannot wake a model of {few(map(repr, model.intents))}")
        self._model, self._encoder, self._wake = model, encoder, wake
        self._others = {name: x for name, x in model.scorers.items() if name != SEARCH}
        self._stream, self._recent = FrameStream(encoder, _AHEAD), RecentFrames()
        leading = [index for index, label in enumerate(labels) if waking or label == wake]
        self._spotter = Spotter(search.commands, leading) if isinstance(search, Search) else None
        fixed = {labels[x] for x in search.commands.labels} if isinstance(search, Search) else set()
        self._free = {*labels} - fixed - {NONE_LABEL}
        self._utterances = Utterances() if self._free else None
        self._waiting: list[Samples] = []
        self._block, self._lacking = _IDLE_BLOCK, 0
        self._taken, self._woken = 0, -np.inf  # the last command's end, and the last wake word's

    def hear(
        self, source: Audio | Iterable[Any] | None, sampling_rate: int | None = None
    ) -> Iterator[Command]:
        for chunk in microphone_chunks() if source is None else chunks_of(source, sampling_rate):
            yield from self.push(chunk)
        yield from self.finish()

    def push(self, samples: Samples) -> list[Command]:
        """Of 16 kHz samples."""
        self._waiting.append(samples)
        self._lacking -= len(samples)
        if self._lacking > 0:
            return []
        commands = []
        self._stream.push(np.concatenate(self._waiting))
        while block := self._stream.pull(self._block):
            commands += self._take(block)
        self._waiting, self._lacking = [], self._stream.lacking(self._block)
        return commands

    def finish(self) -> list[Command]:
        self._stream.push(np.concatenate([np.zeros(0, np.float32), *self._waiting]))
        return self._take(self._encoder.joined(self._stream.finish()), last=True)

    def _take(self, block: Frames, last: bool = False) -> list[Command]:
        self._recent.add(*block)
        speech, found = activity(block.evidence), []
        if self._spotter:
            matches = self._spotter.push(block.evidence, block.posteriors)
            matches += self._spotter.finish() if last else []
            found += [self._judge(x.start, x.end, x) for x in matches if x.odds > _HOPELESS]
        if self._utterances:
            for start, end in self._utterances.push(speech, last):
                if self._taken <= start or self._taken == self._woken < end:
                    found.append(self._judge(max(start, self._taken), end, None))
        busy = speech[-_BLOCK:].max(initial=0) > 0.5 or (self._spotter and self._spotter.busy)
        self._block = _BLOCK if busy else _IDLE_BLOCK
        return list(filter(None, found))

    def _judge(self, start: int, end: int, match: Match | None) -> Command | None:
        """A match of the search, or else an utterance that may be worded freely."""
        heard = self._encoder.transcript(
            Frames(*self._recent.between(start - _MARGIN, end + _MARGIN))
        )
        if match:
            output = ClassifierOutput(
                classify(self._others, heard).scores | {SEARCH: scores_of(match)}
            )
        else:
            output = classify(self._model.scorers, heard)
        answer, step = self._model.decide(output, heard), self._encoder.frame_seconds
        if answer.intent is None or (answer.intent in self._free) == bool(match):
            return None
        self._taken = end
        if answer.intent == self._wake:
            self._woken = end
        elif self._wake is not None and (start - self._woken) * step > WAKE_SECONDS:
            return None
        times = round(float(start * step), 2), round(float(end * step), 2)
        return Command(
            *times, answer.intent, answer.slots, answer.text, answer.score, answer.phones
        )
