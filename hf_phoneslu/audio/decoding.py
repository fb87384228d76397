"""A file, bytes or an array becomes mono samples, by default at 16 kHz."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np
from numpy.typing import NDArray

from ..errors import ClipError

SAMPLE_RATE = 16_000

Samples: TypeAlias = NDArray[np.float32]
# A dict is as in `datasets` and `transformers`: `array` and `sampling_rate`, `bytes` or `path`.
Audio: TypeAlias = str | os.PathLike[str] | bytes | np.ndarray | Mapping[str, Any]

_MAX_CHANNELS = 32


def name_of(audio: Audio) -> str:
    """How messages refer to a clip."""
    if isinstance(audio, str | os.PathLike):
        return os.fspath(audio)
    return "<bytes>" if isinstance(audio, bytes) else "<array>"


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
) -> Iterator[tuple[Samples, int]]:
    """A clip in pieces, each with its rate: `rate`, or with None the clip's own.

    As soon as the clip passes `max_seconds`, decoding stops with an error that gives `advice`.
    """
    if isinstance(audio, Mapping):
        sampling_rate = audio.get("sampling_rate", sampling_rate)
        audio = _unwrapped(audio)
    if not isinstance(audio, str | os.PathLike | bytes | np.ndarray):
        raise TypeError(f"a clip is a path, bytes or a NumPy array, not {type(audio).__name__}")
    try:
        if isinstance(audio, np.ndarray):
            yield from _pieces(_array_frames(audio, sampling_rate), rate, max_seconds, advice)
            return
        with io.BytesIO(audio) if isinstance(audio, bytes) else _open_unnamed(audio) as stream:
            yield from _pieces(_file_frames(stream), rate, max_seconds, advice)
    except av.FFmpegError as error:
        raise ClipError(name_of(audio), f"not audio, or damaged ({error.strerror})") from error
    except OSError as error:
        raise ClipError(name_of(audio), error.strerror or str(error)) from error
    except ValueError as error:
        raise ClipError(name_of(audio), str(error)) from error


def _unwrapped(cell: Mapping[str, Any]) -> Audio:
    if (samples := cell.get("array", cell.get("raw"))) is not None:
        return np.asarray(samples)
    if "bytes" not in cell and "path" not in cell:
        raise TypeError(f'a clip as a dict needs "array", "bytes" or "path", not {list(cell)}')
    return cell.get("bytes") or cell.get("path") or b""


def _open_unnamed(path: str | os.PathLike[str]) -> BinaryIO:
    """Without a name, FFmpeg goes by content, so a wrong extension changes nothing."""
    file = io.FileIO(path)
    file.name = ""
    return io.BufferedReader(file)


def _file_frames(stream: BinaryIO) -> Iterator[av.AudioFrame]:
    if not (start := stream.read(12)):
        raise ValueError("the file is empty")
    stream.seek(0)
    # With no protocol allowed, a playlist cannot make FFmpeg open another file or address.
    options = {"protocol_whitelist": "none"}
    if start.endswith(b"WAVE"):
        # Searching plain samples for a hidden codec takes ten times as long as decoding them.
        options["max_probe_packets"] = "1"
    with av.open(stream, "r", options=options) as container:
        if not container.streams.audio:
            raise ValueError("the file has no audio stream")
        yield from container.decode(audio=0)


def _array_frames(array: np.ndarray, sampling_rate: int | None) -> Iterator[av.AudioFrame]:
    if not sampling_rate or sampling_rate < 1000:
        raise ValueError("an array needs its sampling_rate, in hertz")
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise ValueError(f"expected samples in 1 or 2 dimensions, not {array.dtype}{array.shape}")
    if not array.size:
        return
    if array.ndim == 2 and min(array.shape) > _MAX_CHANNELS:
        raise ValueError(f"shape {array.shape} has too many channels; pass several clips as a list")
    samples = array.astype(np.float32)
    if array.dtype.kind != "f":
        half = 2.0 ** (8 * array.itemsize - 1)
        samples = samples / half - (array.dtype.kind == "u")
    if samples.ndim == 2:
        samples = _mono(samples.T if len(samples) < samples.shape[1] else samples)
    yield _mono_frame(samples, int(sampling_rate))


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
    frames: Iterable[av.AudioFrame], rate: int | None, max_seconds: float, advice: str
) -> Iterator[tuple[Samples, int]]:
    length = 0
    # A stream may change its rate or channels midway, and a resampler may not.
    runs = groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name, frame.format.name))
    for (own_rate, *_), run in runs:
        rate = rate or own_rate
        resampler = av.AudioResampler("flt", rate=rate, frame_size=rate)
        for piece in chain.from_iterable(map(resampler.resample, chain(run, [None]))):
            length += piece.samples
            if length > max_seconds * rate:
                raise ValueError(f"longer than the limit of {max_seconds:g} seconds; {advice}")
            samples = _mono(piece.to_ndarray().reshape(piece.samples, -1))
            if not np.isfinite(samples).all():
                raise ValueError("holds samples that are not finite numbers")
            yield samples, rate
    if not length:
        raise ValueError("holds no samples")
