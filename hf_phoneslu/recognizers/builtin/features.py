"""Samples become Whisper's log-mel features, at the clip's true length."""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...audio.cutting import frame_power, quiet_cut
from ...audio.decoding import SAMPLE_RATE, Samples

MELS = 80
FRAME_SAMPLES = 320  # one frame of the encoder's output: 20 ms
_WINDOW = 400
_HOP = 160
_MARGIN_FRAMES = 10
# The head was trained on clips of up to about this length.
_CHUNK_FRAMES = 500


def speech_span(samples: Samples) -> slice:
    """The clip without the silence or room tone at its ends, in whole frames."""
    power = frame_power(samples, FRAME_SAMPLES)
    if not power.any():
        return slice(0, 0)
    decibels = 10 * np.log10(np.maximum(power / power.max(), 1e-12))
    # Digital silence is left out of the floor, so that padding a clip does not move its span.
    floor = np.percentile(decibels[decibels > -80], 15)
    loud = np.flatnonzero(decibels > np.clip(floor + 10, -45, -25))
    first, last = max(loud[0] - _MARGIN_FRAMES, 0), min(loud[-1] + 1 + _MARGIN_FRAMES, len(power))
    return slice(int(first) * FRAME_SAMPLES, int(last) * FRAME_SAMPLES)


def speech_chunks(samples: Samples) -> Iterator[slice]:
    """The stretches to recognise. A long clip is cut where it is quietest."""
    whole, size = speech_span(samples), _CHUNK_FRAMES * FRAME_SAMPLES
    start, stop = whole.start, whole.stop
    if 0 < stop - start <= size:
        yield whole
        return
    while start < stop:
        end = stop
        if stop - start > size:
            end = start + quiet_cut(samples[start:], size, FRAME_SAMPLES)
        span = speech_span(samples[start:end])
        if span.stop:
            yield slice(start + span.start, start + span.stop)
        start = end


def normalized(samples: Samples) -> Samples:
    """The same sound at one level, since Whisper's features depend on it."""
    centred = samples - samples.mean()
    return centred * (0.5 / max(float(np.abs(centred).max()), 1e-20))


def log_mel(samples: Samples) -> NDArray[np.float32]:
    """Shape (mels, 2 * frames)."""
    steps = len(samples) // FRAME_SAMPLES * 2
    padded = np.pad(samples, _WINDOW // 2, mode="reflect")
    windows = sliding_window_view(padded, _WINDOW)[::_HOP][:steps]
    spectrum = np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1].astype(np.float32))
    power = spectrum.real**2 + spectrum.imag**2
    # A sparse sum and not a matrix product: NumPy's BLAS threads would spin against torch's.
    bins, weights, starts = _mel_filters()
    log = np.log10(np.maximum(np.add.reduceat(power[:, bins] * weights, starts, axis=1), 1e-10))
    return ((np.maximum(log, log.max() - 8) + 4) / 4).T


@functools.cache
def _mel_filters() -> tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.intp]]:
    """Slaney's triangles, as each one's bins and weights laid end to end, and where each starts."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    filters, bins = np.nonzero(triangles > 0)
    weights = (triangles * 2 / (high - low))[filters, bins].astype(np.float32)
    return bins, weights, np.searchsorted(filters, np.arange(MELS))
