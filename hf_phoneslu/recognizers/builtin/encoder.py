"""The shipped encoder, in ONNX Runtime, for clips and for streams."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support.onnx_session import Session
from ...audio.decoding import SAMPLE_RATE, Samples
from ...audio.speech import speech_span
from .features import (
    FRAME_SAMPLES,
    HOP,
    LEVEL_AHEAD,
    LEVEL_BEHIND,
    MARGIN_STEPS,
    MELS,
    START_PADDING,
    STEPS_PER_FRAME,
    WINDOW,
    end_padding,
    levelled,
    log_mel,
)

_BLOCK_FRAMES = 250  # so that most commands take one call


class Frames(NamedTuple):
    posteriors: NDArray[np.float32]  # (frames, 1 + phones), with the blank first
    evidence: NDArray[np.float32]  # (frames, width)


class Encoder:
    frame_seconds = FRAME_SAMPLES / SAMPLE_RATE

    def __init__(self, graph: bytes) -> None:
        self.session = Session(graph)
        self.config = json.loads(self.session.metadata["config"])
        self.phones: list[str] = self.config["phones"]
        self.width: int = self.config["width"]

    def __call__(self, samples: Samples) -> Frames:
        stream = FrameStream(self)
        blocks = [*stream.push(samples), *stream.finish()]
        return Frames(*map(np.concatenate, zip(*blocks, strict=True)))

    def spans(self, samples: Samples) -> Iterator[slice]:
        """The stretch to encode, if there is any sound."""
        if (span := speech_span(samples)).stop:
            yield span


class FrameStream:
    """Takes 16 kHz samples in chunks of any size, and gives the same blocks of frames for all.

    A block comes once the frames that it looks ahead to are in. Only those are encoded twice:
    the keys and values of the frames behind it are kept.
    """

    def __init__(self, encoder: Encoder, block_frames: int = _BLOCK_FRAMES) -> None:
        self._session, self._block, config = encoder.session, block_frames, encoder.config
        self._behind, self._ahead = config["behind"], config["ahead"] * config["layers"]
        self._cache = np.zeros((2 * config["layers"], 0, config["hidden"]), np.float32)
        self._samples, self._count = np.zeros(START_PADDING, np.float32), 0
        self._log = np.zeros((0, MELS), np.float32)
        self._earlier = 0  # the rows of `_log` that are kept only for their level

    def push(self, samples: Samples) -> list[Frames]:
        self._count += len(samples)
        self._take(samples)
        blocks = []
        while self._waiting(spare=LEVEL_AHEAD) >= self._block + self._ahead:
            blocks.append(self._encode(self._block, self._ahead))
        return blocks

    def finish(self) -> list[Frames]:
        """The frames that are left, when the stream has ended."""
        self._take(np.zeros(end_padding(self._count), np.float32))
        return [self._encode(self._waiting(), 0)] if self._waiting() > 0 else []

    def _take(self, samples: Samples) -> None:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        if len(self._samples) >= WINDOW:
            rows = log_mel(self._samples, remove_offset=True)
            self._log = np.concatenate([self._log, rows])
            self._samples = self._samples[len(rows) * HOP :]

    def _waiting(self, spare: int = 0) -> int:
        return (len(self._log) - self._earlier - MARGIN_STEPS - spare) // STEPS_PER_FRAME

    def _encode(self, frames: int, ahead: int) -> Frames:
        steps = (frames + ahead) * STEPS_PER_FRAME + MARGIN_STEPS
        mel = levelled(self._log[: self._earlier + steps + LEVEL_AHEAD], self._earlier)[:steps]
        posteriors, evidence, cache = self._session({"mel": mel[None], "cache": self._cache})
        self._cache = cache[:, : cache.shape[1] - ahead][:, -self._behind :]
        done = self._earlier + frames * STEPS_PER_FRAME
        self._earlier = min(done, LEVEL_BEHIND)
        self._log = self._log[done - self._earlier :]
        return Frames(posteriors[0, :frames], evidence[0, :frames])
