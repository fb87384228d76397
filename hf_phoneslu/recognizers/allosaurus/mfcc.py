"""Allosaurus's input: Kaldi's MFCCs, standardised over the clip and stacked in threes."""

import functools
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, signal, sparse

from ...audio.decoding import Samples

_STACKED = 3
_PREEMPHASIS = 0.97
_INT16_SCALE = 2**15
# The windowed sinc of resampy's `kaiser_best`, which Allosaurus resamples with.
_ZEROS, _ROLLOFF, _BETA = 50, 0.917347, 12.9846


class Mfcc:
    def __init__(self, config: dict[str, Any]) -> None:
        """`config` is a model's `pm_config.json`."""
        kind = config["cmvn"], config["feature_window"], config["use_energy"]
        if kind != ("speaker", _STACKED, False):
            raise ValueError("its features are of another kind than the published model's")
        self._rate, self._count = config["sample_rate"], config["cep_size"]
        self._length, self._hop = round(0.025 * self._rate), round(0.01 * self._rate)
        self._size = 2 ** math.ceil(math.log2(self._length))
        self._window = np.hanning(self._length) ** 0.85  # Povey's
        self.frame_seconds = _STACKED * self._hop / self._rate

        low, high = _mel(np.array([config["low_freq"], config["high_freq"]]))
        edges, step = np.linspace(low, high, config["bank_size"] + 2, retstep=True)
        bins = _mel(fft.rfftfreq(self._size, 1 / self._rate))
        # Sparse, as NumPy's BLAS threads would spin against torch's.
        self._bank = sparse.csr_array((1 - np.abs(bins - edges[1:-1, None]) / step).clip(0))

    def resample(self, samples: Samples, rate: int) -> Samples:
        if rate == self._rate:
            return samples
        up, down = (r // math.gcd(rate, self._rate) for r in (self._rate, rate))
        taps = _low_pass(max(up, down))
        if up == 1:  # the same sums, in a quarter of the time
            resampled = signal.oaconvolve(samples.astype(float), taps, "same")[::down]
            # Digital silence must stay zero: the log of rounding errors is another feature.
            resampled[np.abs(resampled) < 1e-14] = 0
        else:
            resampled = signal.resample_poly(samples, up, down, window=taps)
        return resampled[: len(samples) * up // down].astype(np.float32)

    def __call__(self, samples: Samples) -> NDArray[np.float32]:
        """A row per frame. Silence, and a clip too short to standardise, have none."""
        if len(samples) < self._length + self._hop or samples.min() == samples.max():
            return np.empty((0, _STACKED * self._count), np.float32)
        frames = sliding_window_view(samples * _INT16_SCALE, self._length)[:: self._hop]
        frames = frames - frames.mean(axis=1, keepdims=True)
        frames = frames - _PREEMPHASIS * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
        spectrum = fft.rfft(frames * self._window, self._size)
        energies = (self._bank @ (spectrum.real**2 + spectrum.imag**2).T).T
        logs = np.log(np.where(energies > 0, energies, np.finfo(float).eps))
        # No liftering: it scales each coefficient, which standardising undoes. Only its sign stays.
        sign = np.sign(1 + 11 * np.sin(np.pi * np.arange(self._count) / 22))
        cepstra = fft.dct(logs, norm="ortho")[:, : self._count] * sign
        cepstra = (cepstra - cepstra.mean(axis=0)) / np.maximum(cepstra.std(axis=0), 1e-6)
        # The first and last frames are each other's neighbours.
        around = np.arange(0, len(cepstra), _STACKED)[:, None] + [-1, 0, 1]
        return cepstra[around % len(cepstra)].reshape(len(around), -1).astype(np.float32)


def _mel(hertz: np.ndarray) -> np.ndarray:
    return 1127 * np.log1p(hertz / 700)


@functools.lru_cache(maxsize=8)
def _low_pass(factor: int) -> NDArray[np.float64]:
    count = 2 * _ZEROS * factor + 1
    taps = signal.firwin(count, _ROLLOFF / factor, window=("kaiser", _BETA), scale=False)
    taps[[0, -1]] = 0  # as in resampy, which shows beside digital silence
    return taps
