"""Samples become Whisper's log-mel features."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...audio.decoding import SAMPLE_RATE, Samples

MELS = 80
WINDOW = 400
HOP = 160
STEPS_PER_FRAME = 4
FRAME_SAMPLES = STEPS_PER_FRAME * HOP  # one frame of the encoder's output: 40 ms
# The convolutions read two steps before a frame's own, and one after.
MARGIN_STEPS = 3
START_PADDING = 2 * HOP + WINDOW // 2
LEVEL_BEHIND, LEVEL_AHEAD = 200, 20  # steps

_LOWEST_VOICE = 3  # the bands under this one hold hum and rumble
_SILENT = -12


def log_mel(samples: Samples, remove_offset: bool) -> NDArray[np.float32]:
    """A row for each whole window, in bels."""
    windows = sliding_window_view(samples, WINDOW)[::HOP]
    if remove_offset:
        windows = windows - windows.mean(axis=1, keepdims=True)
    spectrum = np.fft.rfft(windows * np.hanning(WINDOW + 1)[:-1].astype(np.float32))
    power = spectrum.real**2 + spectrum.imag**2
    # A sparse sum and not a matrix product: NumPy's BLAS threads would spin against the encoder's.
    bins, weights, starts = _mel_filters()
    return np.log10(np.maximum(np.add.reduceat(power[:, bins] * weights, starts, axis=1), 1e-20))


def levelled(log: NDArray[np.float32], earlier: int = 0) -> NDArray[np.float32]:
    """The rows after the `earlier` ones, each set against the loudest band around it.

    So the level of a recording does not matter, and a stream needs no end to be normalised.
    """
    peaks = np.maximum(log[:, _LOWEST_VOICE:].max(axis=1), _SILENT)
    padded = np.pad(peaks, (LEVEL_BEHIND, LEVEL_AHEAD), constant_values=_SILENT)[earlier:]
    level = sliding_window_view(padded, LEVEL_BEHIND + 1 + LEVEL_AHEAD).max(axis=1, keepdims=True)
    return ((log[earlier:] - level).clip(-8, 1) + 4.8) / 4  # in the range that Whisper knew


def end_padding(samples: int) -> int:
    """The zeros after this many samples that complete the last frame's windows."""
    return -samples % FRAME_SAMPLES + WINDOW // 2


def clip_features(samples: Samples) -> NDArray[np.float32]:
    """What `FrameStream` gives the encoder, for a whole clip at once."""
    return levelled(log_mel(np.pad(samples, (START_PADDING, end_padding(len(samples)))), True))


@functools.cache
def _mel_filters() -> tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.intp]]:
    """Slaney's triangles, as each one's bins and weights laid end to end, and where each starts."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, MELS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    filters, bins = np.nonzero(triangles > 0)
    weights = (triangles * 2 / (high - low))[filters, bins].astype(np.float32)
    return bins, weights, np.searchsorted(filters, np.arange(MELS))
