"""Noisy copies of a user's clips, from which a model learns how they sound in a busy room."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from .decoding import SAMPLE_RATE, Samples

_PEAK_SAMPLES = 2048
_TALKERS = 6
_DECIBELS = 5, 15
_BURSTS_PER_SECOND = 4
_LEAD = SAMPLE_RATE // 4  # of noise alone, as a stream has before a command


def loudest(sound: Samples) -> float:
    """The amplitude of the loudest 128 ms, by which signal to noise is measured."""
    sums = np.cumsum(np.pad(sound, (_PEAK_SAMPLES, 0)) ** 2, dtype=np.float64)
    return (
        float(np.sqrt((sums[_PEAK_SAMPLES:] - sums[:-_PEAK_SAMPLES]).max() / _PEAK_SAMPLES)) + 1e-9
    )


def murmur(speech: Sequence[Samples]) -> Samples:
    """Played backwards, so that babble made of commands holds none."""
    return np.concatenate([clip[::-1] / loudest(clip) for clip in speech])


def in_noise(rng: Generator, clip: Samples, talk: Samples, babble: bool) -> Samples:
    """In the babble of `talk`, or else in clatter."""
    clip = np.pad(clip, (_LEAD, _LEAD // 2))
    if babble:
        starts = rng.integers(len(talk), size=(_TALKERS, 1))
        noise = talk.take(starts + np.arange(len(clip)), mode="wrap").sum(axis=0)
    else:
        noise = _clatter(rng, len(clip))
    gain = loudest(clip) / loudest(noise) * 10 ** (-rng.uniform(*_DECIBELS) / 20)
    return (clip + noise * gain).astype(np.float32)


def _clatter(rng: Generator, length: int) -> Samples:
    level = np.full(length, rng.uniform(0.2, 1))
    for start in rng.integers(length, size=1 + _BURSTS_PER_SECOND * length // SAMPLE_RATE):
        fading = np.exp(-np.arange(min(length - start, SAMPLE_RATE // 4)) / rng.uniform(80, 1000))
        level[start : start + len(fading)] += fading * rng.uniform(0.5, 3)
    spectrum = np.fft.rfft(rng.standard_normal(1 << length.bit_length(), np.float32))
    tilt = np.linspace(0.02, 1, len(spectrum), dtype=np.float32) ** -rng.uniform(0, 0.8)
    return (np.fft.irfft(spectrum * tilt)[:length] * level).astype(np.float32)
