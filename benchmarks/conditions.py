"""Clips in noise and on a poor line. The recogniser's recipe has heard none of these sounds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import signal

from hf_phoneslu.audio.cutting import frame_power
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.audio.noise import loudest
from hf_phoneslu.errors import ClipError
from hf_phoneslu.recognizers.base import MAX_COMMAND_SECONDS

from .files import write_audio
from .sets import clips

_TALKERS = 6
_TIGHT_DECIBELS = 25
_REFLECTIONS = 14  # along each axis, in each direction
_SPEED_OF_SOUND = 343


def cut_tight(clip: Samples) -> Samples:
    """With no margin around the speech, and through 8 kHz."""
    power = frame_power(clip, 160)
    loud = np.flatnonzero(power >= power.max() * 10 ** (-_TIGHT_DECIBELS / 10))
    narrow = signal.resample_poly(clip[loud[0] * 160 : (loud[-1] + 1) * 160], 1, 2)
    return signal.resample_poly(narrow, 2, 1).astype(np.float32)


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


def conditions(data: Path, decibels: int = 10) -> dict[str, Callable[[Samples], Samples]]:
    rng = np.random.default_rng(0)
    talk = [x / x.std() for x in map(load_audio, clips_under(data / "mandarin-read"))]
    kitchen = load_audio(data / "noise" / "kitchen.flac")

    def mixed(clip: Samples, sources: Sequence[Samples]) -> Samples:
        parts = [np.resize(np.roll(x, rng.integers(len(x))), len(clip)) for x in sources]
        noise = np.sum(parts, axis=0)
        return clip + noise * (loudest(clip) / loudest(noise) * 10 ** (-decibels / 20))

    return {
        "clean": lambda clip: clip,
        "kitchen": lambda clip: mixed(clip, [kitchen]),
        "babble": lambda clip: mixed(clip, [talk[i] for i in rng.choice(len(talk), _TALKERS)]),
        "reverberation": lambda clip: reverberation(rng, clip),
        "tight, 8 kHz": cut_tight,
    }


def in_conditions(data: Path, name: str, work: Path) -> Path:
    """A set's test clips as `<condition>/<label>/<clip>`, made once."""
    folder = work / "conditions" / name
    if not folder.exists():
        unfinished, changes = folder.with_suffix(".part"), conditions(data)
        for number, (path, label) in enumerate(clips(data / name, "test")):
            with suppress(ClipError):  # `twi-words` has files with no sound in them
                clip = load_audio(path, max_seconds=MAX_COMMAND_SECONDS)
                for title, change in changes.items():
                    (unfinished / title / label).mkdir(parents=True, exist_ok=True)
                    changed = change(clip) if clip.any() else clip
                    write_audio(unfinished / title / label / f"{number}.wav", changed, "pcm_f32le")
        unfinished.rename(folder)
    return folder
