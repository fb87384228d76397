"""Where speech is, and what cannot be speech, whatever phones a recogniser would hear in it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .cutting import frame_power
from .decoding import SAMPLE_RATE, Samples

_BIN_HERTZ = 50  # so a frame is 20 ms
_FRAME_SAMPLES = SAMPLE_RATE // _BIN_HERTZ
_MARGIN_FRAMES = 10
_BANDS = slice(5, 24), slice(24, 80)  # 250 to 1,200 Hz, and on to 4,000
_SHORTEST = 6  # frames of sound
_SMOOTHING = 5
_FLOOR = 0.15  # the quantile that a swell is measured from
_LEAST_SWELL = 10 ** (4.5 / 10)


def could_be_speech(samples: Samples, rate: int) -> bool:
    """Not if it is silent, a click, or as steady as a hiss, a rumble, a hum or a tone."""
    size = rate // _BIN_HERTZ
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames /= max(np.abs(frames).max(initial=0), 1e-20)
    loudness = np.einsum("fs,fs->f", frames, frames)
    frames = frames[loudness > loudness.max(initial=0) * 1e-7]
    if len(frames) < _SHORTEST:
        return False
    spectrum = np.fft.rfft(frames * np.hanning(size).astype(np.float32))
    power = spectrum.real**2 + spectrum.imag**2
    bands = np.stack([power[:, band].sum(axis=1) for band in _BANDS])
    # A band that holds only what leaks from another must not count.
    levels = sliding_window_view(bands, _SMOOTHING, axis=1).mean(axis=2) + power.mean() * 1e-2
    levels.sort()
    return bool((levels[:, -1] > _LEAST_SWELL * levels[:, int(levels.shape[1] * _FLOOR)]).any())


def speech_span(samples: Samples) -> slice:
    """The clip without the silence or room tone at its ends, in whole frames."""
    power = frame_power(samples, _FRAME_SAMPLES)
    if not power.any():
        return slice(0, 0)
    decibels = 10 * np.log10(np.maximum(power / power.max(), 1e-12))
    # Digital silence is left out of the floor, so that padding a clip does not move its span.
    floor = np.percentile(decibels[decibels > -80], 15)
    loud = np.flatnonzero(decibels > np.clip(floor + 10, -45, -25))
    first, last = max(loud[0] - _MARGIN_FRAMES, 0), min(loud[-1] + 1 + _MARGIN_FRAMES, len(power))
    return slice(int(first) * _FRAME_SAMPLES, int(last) * _FRAME_SAMPLES)
