"""One client's events, and the answers to them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, Detection, NotDetected

from ..audio.decoding import MAX_CHANNELS, SAMPLE_RATE, Samples
from ..audio.streams import Resampler
from ..errors import PhonesluError, few
from ..inference.listening import Command, Listener
from ..inference.model import IntentModel
from ..recognizers.base import MAX_COMMAND_SECONDS


@dataclass(frozen=True)
class Service:
    model: IntentModel
    info: Info
    wake_words: Sequence[str]
    turn: threading.Lock = field(default_factory=threading.Lock)  # not every recogniser can share


class Conversation:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._wanted: Sequence[str] | None = None  # wake words; None while it transcribes
        self._reset()

    def _reset(self) -> None:
        self._resampler: tuple[tuple[int, int, int], Resampler] | None = None
        self._listener: Listener | None = None
        self._held: list[Samples] = []
        self._samples, self._answered = 0, False

    def answer(self, event: Event) -> list[Event]:
        if Describe.is_type(event.type):
            return [self._service.info.event()]
        if Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text).event()]
        if AudioChunk.is_type(event.type):
            return self._chunk(AudioChunk.from_event(event))
        if AudioStop.is_type(event.type):
            return self._stop()
        if Transcribe.is_type(event.type):
            self._wanted = None
        elif Detect.is_type(event.type):
            offered = self._service.wake_words
            self._wanted = [x for x in Detect.from_event(event).names or offered if x in offered]
            if not self._wanted:
                raise PhonesluError(f"no such wake word; there are: {few(offered) or 'none'}")
        elif not AudioStart.is_type(event.type):
            return []
        self._reset()
        return []

    def _chunk(self, chunk: AudioChunk) -> list[Event]:
        form = chunk.rate, chunk.channels, chunk.width
        if chunk.width not in (1, 2, 3, 4) or chunk.channels not in range(1, MAX_CHANNELS + 1):
            raise PhonesluError(f"cannot take {chunk.channels} channels of {chunk.width} bytes")
        if self._wanted is None and self._answered:
            return []
        if not self._resampler or self._resampler[0] != form:
            self._resampler = form, Resampler(*form)
        samples = self._resampler[1].push(chunk.audio)
        if self._wanted is not None:
            self._listener = self._listener or Listener(self._service.model, waking=True)
            return self._detections(self._listener.push(samples), chunk.timestamp)
        self._samples += len(samples)
        self._held += [samples] * bool(len(samples))
        if self._samples <= MAX_COMMAND_SECONDS * SAMPLE_RATE:
            return []
        # It is no command, and may never end.
        self._held, self._answered = [], True
        return [Transcript("").event()]

    def _detections(self, commands: Sequence[Command], timestamp: int | None) -> list[Event]:
        """A client's own timestamps need not start at zero, so they are handed back."""
        woken = [command for command in commands if command.intent in (self._wanted or ())]
        self._answered |= bool(woken)
        return [Detection(x.intent, timestamp or round(1000 * x.end)).event() for x in woken]

    def _stop(self) -> list[Event]:
        if self._wanted is not None:
            events = self._detections(self._listener.finish() if self._listener else [], None)
            events += [] if self._answered else [NotDetected().event()]
        else:
            events = [] if self._answered else [Transcript(self._text()).event()]
        self._reset()
        return events

    def _text(self) -> str:
        if not self._held:
            return ""
        with self._service.turn:
            answer = self._service.model.predict(np.concatenate(self._held), SAMPLE_RATE)
        return answer.text or answer.intent or ""
