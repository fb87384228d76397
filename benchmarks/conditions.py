"""Another room or another microphone, in forms that the phone head's recipe does not use."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy import signal

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples

_TALKERS = 6
_BABBLE_DECIBELS = 15
_REFLECTIONS = 14  # along each axis, in each direction
_SPEED_OF_SOUND = 343


def babble(rng: Generator, clip: Samples, talk: Sequence[Samples]) -> Samples:
    """Real voices, all at once, 15 dB under the clip's mean power."""
    voices = (talk[i] / talk[i].std() for i in rng.choice(len(talk), _TALKERS))
    noise = np.sum([np.resize(np.roll(v, rng.integers(len(v))), len(clip)) for v in voices], axis=0)
    return clip + noise * (clip.std() / noise.std() * 10 ** (-_BABBLE_DECIBELS / 20))


def reverberation(rng: Generator, clip: Samples) -> Samples:
    """A box of a room with hard walls, by the image method: about half a second of decay."""
    size = rng.uniform([4, 3, 2.5], [7, 5, 3])
    mouth, microphone = rng.uniform(0.15, 0.85, (2, 3)) * size
    bounces = np.array(list(product(range(-_REFLECTIONS, _REFLECTIONS + 1), repeat=3)))
    images = bounces * size + np.where(bounces % 2, size - mouth, mouth)
    metres = np.linalg.norm(images - microphone, axis=1)
    delays = ((metres - metres.min()) / _SPEED_OF_SOUND * SAMPLE_RATE).astype(int)
    response = np.bincount(delays, (-0.87) ** np.abs(bounces).sum(axis=1) / metres)
    heard = signal.fftconvolve(clip, response[: SAMPLE_RATE // 2])
    return (heard * (clip.std() / heard.std())).astype(np.float32)


def telephone(clip: Samples) -> Samples:
    """300 to 3,400 Hz, at 8 kHz, in 8 bits of mu-law."""
    band = signal.ellip(6, 0.5, 60, [300, 3400], "bandpass", fs=SAMPLE_RATE, output="sos")
    line = signal.sosfilt(band, clip)[::2]
    line /= np.abs(line).max()
    levels = np.round(np.log1p(255 * np.abs(line)) / np.log(256) * 127) / 127
    return signal.resample_poly(np.sign(line) * (256**levels - 1) / 510, 2, 1).astype(np.float32)
