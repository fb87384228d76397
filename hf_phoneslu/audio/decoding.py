"""A file, a pipe, bytes or an array becomes mono samples, by default at 16 kHz."""

import io
import os
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np
from numpy.typing import NDArray

from ..errors import ClipError
from .containers import file_frames

SAMPLE_RATE = 16_000

Samples: TypeAlias = NDArray[np.float32]
# A dict is as in `datasets` and `transformers`: `array` and `sampling_rate`, `bytes` or `path`.
Audio: TypeAlias = str | os.PathLike[str] | bytes | BinaryIO | np.ndarray | Mapping[str, Any]

STDIN = "-"

MAX_CHANNELS = 32
_RATES = 1000, 768_000
_CODEC_PADDING_SECONDS = 0.5  # lossy codecs lengthen a clip, and most at low rates


def name_of(audio: Audio) -> str:
    """How messages refer to a clip."""
    if isinstance(audio, str | os.PathLike):
        return os.fspath(audio)
    if hasattr(audio, "read"):
        return str(getattr(audio, "name", "<file>"))
    return "<bytes>" if isinstance(audio, bytes) else "<array>"


def is_one_clip(value: object) -> bool:
    """As against a collection of clips."""
    kinds = str | os.PathLike | bytes | Mapping
    return isinstance(value, kinds) or hasattr(value, "read") or hasattr(value, "__dlpack__")


def snapshot(audio: Audio) -> Audio:
    """The clip as it is now: a microphone's loop may fill the same array again."""
    if isinstance(audio, Mapping):
        return {key: snapshot(value) for key, value in audio.items()}
    return as_array(audio).copy() if hasattr(audio, "__dlpack__") else audio


def as_array(samples: Any) -> np.ndarray:
    if hasattr(samples, "detach"):  # torch's, perhaps on a GPU or in bfloat16
        samples = samples.detach().cpu()
        samples = samples.float() if samples.is_floating_point() else samples
    return np.asarray(samples)


def opened(audio: Any) -> AbstractContextManager[BinaryIO]:
    if isinstance(audio, io.TextIOBase):
        raise ValueError('it is open as text; open it with "rb"')
    if hasattr(audio, "read"):
        return nullcontext(audio)
    if isinstance(audio, bytes):
        return io.BytesIO(audio)
    return nullcontext(sys.stdin.buffer) if audio == STDIN else Path(audio).open("rb")


def load_audio(
    audio: Audio, sampling_rate: int | None = None, max_seconds: float = float("inf")
) -> Samples:
    """Decode a whole clip. An array needs its `sampling_rate`; files and bytes know their own."""
    return np.concatenate([piece for piece, _ in stream_audio(audio, sampling_rate, max_seconds)])


def stream_audio(
    audio: Audio,
    sampling_rate: int | None,
    max_seconds: float,
    advice: str = "split it",
    rate: int | None = SAMPLE_RATE,
    piece_seconds: float = 1,
) -> Generator[tuple[Samples, int], None, None]:
    """A clip in pieces, each with its rate: `rate`, or with None the clip's own.

    As soon as the clip passes `max_seconds`, decoding stops with an error that gives `advice`.
    """
    if isinstance(audio, Mapping):
        sampling_rate = audio.get("sampling_rate", sampling_rate)
        audio = _unwrapped(audio)
    if not is_one_clip(audio):
        raise TypeError(f"a clip is a path, a file, bytes or an array, not {type(audio).__name__}")
    try:
        if hasattr(audio, "__dlpack__"):
            frames = array_frames(as_array(audio), sampling_rate)
            yield from _pieces(frames, rate, max_seconds, advice, piece_seconds)
            return
        with opened(audio) as stream, closing(file_frames(stream, name_of(audio))) as decoded:
            yield from _pieces(decoded, rate, max_seconds, advice, piece_seconds)
    except av.FFmpegError as error:
        raise ClipError(name_of(audio), f"not audio, or damaged ({error.strerror})") from error
    except OSError as error:
        raise ClipError(name_of(audio), error.strerror or str(error)) from error
    except ValueError as error:
        raise ClipError(name_of(audio), str(error)) from error


def _unwrapped(cell: Mapping[str, Any]) -> Audio:
    if (samples := cell.get("array", cell.get("raw"))) is not None:
        return as_array(samples)
    if "bytes" not in cell and "path" not in cell:
        raise TypeError(f'a clip as a dict needs "array", "bytes" or "path", not {list(cell)}')
    return cell.get("bytes") or cell.get("path") or b""


def array_frames(array: np.ndarray, sampling_rate: int | None) -> Iterator[av.AudioFrame]:
    if not sampling_rate:
        raise ValueError("an array needs its sampling_rate, in hertz")
    _check_rate(sampling_rate)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise ValueError(f"expected samples in 1 or 2 dimensions, not {array.dtype}{array.shape}")
    if not array.size:
        return
    if array.ndim == 2 and min(array.shape) > MAX_CHANNELS:
        raise ValueError(f"shape {array.shape} has too many channels; pass several clips as a list")
    samples = array.astype(np.float32)
    if array.dtype.kind != "f":
        half = 2.0 ** (8 * array.itemsize - 1)
        samples = samples / half - (array.dtype.kind == "u")
    if samples.ndim == 2:
        samples = _mono(samples.T if len(samples) < samples.shape[1] else samples)
    step = 10 * int(sampling_rate)  # so that one over the limit is not resampled whole
    for start in range(0, len(samples), step):
        yield _mono_frame(samples[start : start + step], int(sampling_rate))


def _check_rate(rate: float) -> None:
    if not _RATES[0] <= rate <= _RATES[1]:
        raise ValueError(f"its sampling rate of {rate} Hz is not from {_RATES[0]} to {_RATES[1]}")


def _mono(channels: np.ndarray) -> Samples:
    """The mean of the columns. FFmpeg's own downmix drops some, and the voice may be in any."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    # A channel that is wired the other way round would cancel the voice.
    centred = channels - channels.mean(axis=0)
    products = np.einsum("si,sj->ij", centred, centred)
    loudest = products.diagonal().argmax()
    opposed = products[loudest] < -0.5 * products[loudest, loudest]
    return np.where(opposed, -channels, channels).mean(axis=1)


def _mono_frame(samples: Samples, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "flt", "mono")
    frame.sample_rate = rate
    return frame


def _pieces(
    frames: Iterable[av.AudioFrame],
    rate: int | None,
    max_seconds: float,
    advice: str,
    piece_seconds: float,
) -> Iterator[tuple[Samples, int]]:
    length = 0
    # A stream may change its rate or channels midway, and a resampler may not.
    runs = groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name))
    for (own_rate, *_), run in runs:
        _check_rate(own_rate)
        rate = rate or own_rate
        resampler = av.AudioResampler("flt", rate=rate, frame_size=int(rate * piece_seconds))
        for piece in chain.from_iterable(map(resampler.resample, chain(run, [None]))):
            length += piece.samples
            if length > (max_seconds + _CODEC_PADDING_SECONDS) * rate:
                raise ValueError(f"longer than the limit of {max_seconds:g} seconds; {advice}")
            samples = _mono(piece.to_ndarray().reshape(piece.samples, -1))
            if not np.isfinite(samples).all():
                raise ValueError("holds samples that are not finite numbers")
            yield samples, rate
    if not length:
        raise ValueError("holds no samples")
