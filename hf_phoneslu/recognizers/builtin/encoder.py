"""The shipped encoder, in ONNX Runtime, for clips and for streams."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._support.onnx_session import Session
from ...audio.decoding import SAMPLE_RATE, Samples
from ...transcript import NO_PHONE, Transcript
from ..ctc import no_phones, pool_frames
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
        stream.push(samples)
        return self.joined([*iter(lambda: stream.pull(_BLOCK_FRAMES), None), *stream.finish()])

    def joined(self, blocks: Iterable[Frames]) -> Frames:
        none = [np.zeros((0, size), np.float32) for size in (1 + len(self.phones), self.width)]
        return Frames(*map(np.concatenate, zip(none, *blocks, strict=True)))

    def transcript(self, frames: Frames) -> Transcript:
        count, symbols = len(frames.evidence), [NO_PHONE, *self.phones]
        return replace(
            pool_frames(*frames, symbols, self.frame_seconds) if count else no_phones(self.width),
            frames=frames.evidence.astype(np.float16),
            posteriors=frames.posteriors.astype(np.float16),
            frame_times=np.arange(0.5, count, dtype=np.float32)[:, None] * self.frame_seconds,
        )


class FrameStream:
    """Takes 16 kHz samples in chunks of any size, and gives the same blocks of frames for all.

    A block comes once the frames that it looks ahead to are in. Only those are encoded twice:
    the keys and values of the frames behind it are kept.
    """

    def __init__(self, encoder: Encoder, ahead: int | None = None) -> None:
        """With less `ahead` than the layers reach, frames come sooner and differ a little."""
        self._session, config = encoder.session, encoder.config
        self._behind = config["behind"]
        self._ahead = config["ahead"] * config["layers"] if ahead is None else ahead
        self._spare = LEVEL_AHEAD if ahead is None else 0
        self._cache = np.zeros((2 * config["layers"], 0, config["hidden"]), np.float32)
        self._samples, self._count = np.zeros(START_PADDING, np.float32), 0
        self._log = np.zeros((0, MELS), np.float32)
        self._earlier = 0  # the rows of `_log` that are kept only for their level

    def push(self, samples: Samples) -> None:
        self._count += len(samples)
        self._take(samples)

    def lacking(self, frames: int) -> int:
        """How many more samples a block of this size needs."""
        steps = self._steps(frames + self._ahead) - len(self._log)
        return 0 if steps <= 0 else (steps - 1) * HOP + WINDOW - len(self._samples)

    def pull(self, frames: int) -> Frames | None:
        return None if self.lacking(frames) else self._encode(frames, self._ahead)

    def finish(self) -> list[Frames]:
        """The frames that are left, when the stream has ended."""
        self._take(np.zeros(end_padding(self._count), np.float32))
        waiting = (len(self._log) - self._earlier - MARGIN_STEPS) // STEPS_PER_FRAME
        return [self._encode(waiting, 0)] if waiting > 0 else []

    def _take(self, samples: Samples) -> None:
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        if len(self._samples) >= WINDOW:
            rows = log_mel(self._samples, remove_offset=True)
            self._log = np.concatenate([self._log, rows])
            self._samples = self._samples[len(rows) * HOP :]

    def _steps(self, frames: int) -> int:
        return self._earlier + frames * STEPS_PER_FRAME + MARGIN_STEPS + self._spare

    def _encode(self, frames: int, ahead: int) -> Frames:
        steps = (frames + ahead) * STEPS_PER_FRAME + MARGIN_STEPS
        mel = levelled(self._log[: self._steps(frames + ahead)], self._earlier)[:steps]
        inputs = {"mel": mel[None], "cache": self._cache}
        posteriors, evidence, cache = self._session(inputs, one_core=not self._spare)
        self._cache = cache[:, : cache.shape[1] - ahead][:, -self._behind :]
        done = self._earlier + frames * STEPS_PER_FRAME
        self._earlier = min(done, LEVEL_BEHIND)
        self._log = self._log[done - self._earlier :]
        return Frames(posteriors[0, :frames], evidence[0, :frames])
