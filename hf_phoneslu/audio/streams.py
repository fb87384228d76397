"""Sound that has no end in sight becomes chunks of 16 kHz samples."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import av
import numpy as np

from ..errors import ClipError
from .decoding import (
    MAX_CHANNELS,
    SAMPLE_RATE,
    Audio,
    Samples,
    array_frames,
    as_array,
    is_one_clip,
    name_of,
    opened,
    stream_audio,
)

_PIECE_SECONDS = 0.04
_READ_BYTES = 1 << 16


class Resampler:
    """For chunks of any size, which are arrays, or bytes of little-endian integers."""

    def __init__(self, rate: int | None, channels: int = 1, width: int = 2) -> None:
        self._rate, self._channels, self._width = rate, channels, width
        self._resampler = av.AudioResampler("flt", rate=SAMPLE_RATE)
        self._odd = b""  # a chunk may end inside a sample

    def push(self, chunk: Any) -> Samples:
        samples = (
            self._from_bytes(chunk)
            if isinstance(chunk, bytes | bytearray | memoryview)
            else as_array(chunk)
        )
        if samples.ndim == 2 and len(samples) <= samples.shape[1] <= MAX_CHANNELS:
            samples = samples.mean(axis=1).astype(samples.dtype)  # too short to tell by its shape
        try:
            if samples.dtype.kind == "f" and not np.isfinite(samples).all():
                raise ValueError("holds samples that are not finite numbers")
            return self._resampled(array_frames(samples, self._rate))
        except ValueError as error:
            raise ClipError("<stream>", str(error)) from error

    def finish(self) -> Samples:
        return self._resampled([None])

    def _from_bytes(self, chunk: bytes | bytearray | memoryview) -> np.ndarray:
        content, width = self._odd + bytes(chunk), self._width
        whole = len(content) - len(content) % (width * self._channels)
        self._odd, samples = content[whole:], np.frombuffer(content[:whole], np.uint8)
        if width > 1:  # the two highest bytes are enough
            samples = np.ascontiguousarray(samples.reshape(-1, width)[:, -2:]).view("<i2")
        return samples.reshape(-1, self._channels)

    def _resampled(self, frames: Iterable[av.AudioFrame | None]) -> Samples:
        pieces = [x.to_ndarray()[0] for frame in frames for x in self._resampler.resample(frame)]
        return np.concatenate([np.zeros(0, np.float32), *pieces])


def chunks_of(source: Audio | Iterable[Any], sampling_rate: int | None) -> Iterator[Samples]:
    if is_one_clip(source):
        pieces = stream_audio(source, sampling_rate, math.inf, piece_seconds=_PIECE_SECONDS)  # type: ignore[arg-type]
        yield from (piece for piece, _ in pieces)
        return
    resampler = Resampler(sampling_rate)
    yield from map(resampler.push, source)  # type: ignore[arg-type]
    yield resampler.finish()


def raw_chunks(file: Audio) -> Iterator[bytes]:
    """The bytes of a file or a pipe with no header, as they come."""
    try:
        with opened(file) as stream:
            yield from iter(lambda: stream.read1(_READ_BYTES), b"")  # type: ignore[attr-defined]
    except OSError as error:
        raise ClipError(name_of(file), error.strerror or str(error)) from error
