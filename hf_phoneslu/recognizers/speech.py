"""What cannot be speech, whatever phones a recogniser would hear in it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..audio import Samples

_BIN_HERTZ = 50  # so a frame is 20 ms
_BANDS = slice(5, 24), slice(24, 80)  # 250 to 1,200 Hz, and on to 4,000
_SHORTEST = 6  # frames of sound
_SMOOTHING = 5
_LEAST_SWELL = 10 ** (4.5 / 10)


def could_be_speech(samples: Samples, rate: int) -> bool:
    """Not if it is silent, a click, or as steady as a hiss, a rumble, a hum or a tone."""
    size = rate // _BIN_HERTZ
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    loudness = frames.var(axis=1, dtype=np.float64)
    frames = frames[loudness > loudness.max(initial=0) * 1e-7]
    if len(frames) < _SHORTEST:
        return False
    frames = frames - frames.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32))).astype(float) ** 2
    bands = np.stack([power[:, band].sum(axis=1) for band in _BANDS])
    # A band that holds only what leaks from another must not count.
    levels = sliding_window_view(bands, _SMOOTHING, axis=1).mean(axis=2) + power.mean() * 1e-2
    return bool((levels.max(axis=1) > _LEAST_SWELL * np.percentile(levels, 15, axis=1)).any())
