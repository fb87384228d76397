"""Clips in noise and on a poor line. The recogniser's recipe has heard none of these sounds."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from hf_phoneslu.audio.cutting import frame_power
from hf_phoneslu.audio.decoding import Samples, load_audio
from hf_phoneslu.audio.files import clips_under

DECIBELS = 10
_TALKERS = 6
_PEAK_SAMPLES = 2048
_TIGHT_DECIBELS = 25


def loudest(sound: Samples) -> float:
    """The amplitude of the loudest 128 ms."""
    return float(ndimage.uniform_filter1d(sound**2, _PEAK_SAMPLES, mode="constant").max() ** 0.5)


def cut_tight(clip: Samples) -> Samples:
    """With no margin around the speech, and through 8 kHz."""
    power = frame_power(clip, 160)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-_TIGHT_DECIBELS / 10))
    narrow = signal.resample_poly(clip[loud[0] * 160 : (loud[-1] + 1) * 160], 1, 2)
    return signal.resample_poly(narrow, 2, 1).astype(np.float32)


def conditions(data: Path, seed: int = 0) -> dict[str, Callable[[Samples], Samples]]:
    rng = np.random.default_rng(seed)
    talk = [x / x.std() for x in map(load_audio, clips_under(data / "mandarin-read"))]
    kitchen = load_audio(data / "noise" / "kitchen.flac")

    def mixed(clip: Samples, sources: Sequence[Samples]) -> Samples:
        parts = [np.resize(np.roll(x, rng.integers(len(x))), len(clip)) for x in sources]
        noise = np.sum(parts, axis=0)
        return clip + noise * (loudest(clip) / loudest(noise) * 10 ** (-DECIBELS / 20))

    return {
        "clean": lambda clip: clip,
        "kitchen": lambda clip: mixed(clip, [kitchen]),
        "babble": lambda clip: mixed(clip, [talk[i] for i in rng.choice(len(talk), _TALKERS)]),
        "tight, 8 kHz": cut_tight,
    }
