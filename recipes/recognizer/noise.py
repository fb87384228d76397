"""What a microphone hears besides the speaker: talk, music, clatter, water and machines."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples

_TALK_CLIPS = 6000
_IMPACTS = 600


def coloured(rng: Generator, sound: Samples, decibels: float) -> Samples:
    """Through a random smooth filter, whose gains have this spread."""
    size = fft.next_fast_len(len(sound) + 256, real=True)
    bands = [0, 150, 400, 800, 1500, 2500, 4000, 6000, 8000]
    gains = 10 ** (rng.normal(0, decibels, len(bands)) / 20)
    response = np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), bands, gains).astype(np.float32)
    return fft.irfft(fft.rfft(sound, size) * response, size)[: len(sound)]


def swells(rng: Generator, length: int, seconds: float, decibels: float) -> Samples:
    """A gain that wanders."""
    gains = 10 ** (rng.normal(0, decibels, int(length / SAMPLE_RATE / seconds) + 2) / 20)
    wandering = np.interp(np.arange(length), np.linspace(0, length, len(gains)), gains)
    return wandering.astype(np.float32)


def hiss(rng: Generator, length: int) -> Samples:
    """White to brown, at unit power."""
    size = fft.next_fast_len(length, real=True)
    tilt = ((fft.rfftfreq(size, 1 / SAMPLE_RATE) + 60) ** -rng.uniform(0, 1.1)).astype(np.float32)
    noise = fft.irfft(fft.rfft(rng.standard_normal(size, np.float32)) * tilt, size)[:length]
    return noise / noise.std()


def _impact(rng: Generator) -> Samples:
    """A plate, a spoon or a door: a burst, and a few modes that ring on."""
    ring = 0.004 * 40 ** rng.random()
    time = np.arange(int(5 * ring * SAMPLE_RATE)) / SAMPLE_RATE
    burst = coloured(rng, hiss(rng, len(time)), 8) * np.exp(-time / (ring * rng.uniform(0.05, 1)))
    pitches = rng.uniform(rng.choice([80, 600, 1800]), 7800, (rng.integers(2, 14), 1))
    decay = np.exp(-time / (ring * rng.uniform(0.2, 1, pitches.shape)))
    modes = (np.sin(2 * np.pi * pitches * time) * decay * rng.random(pitches.shape)).sum(axis=0)
    sound = burst + modes * rng.choice([0, 1, 4])
    return (sound / np.abs(sound).max()).astype(np.float32)


def _excerpt(rng: Generator, sound: np.ndarray, length: int) -> Samples:
    start = rng.integers(max(len(sound) - length, 1))
    return np.resize(sound[start : start + length], length).astype(np.float32)


class Noises:
    def __init__(
        self,
        speech: Sequence[np.ndarray],
        music: Sequence[np.ndarray],
        effects: Sequence[np.ndarray],
    ) -> None:
        rng = np.random.default_rng(0)
        clips = (speech[i].astype(np.float32) for i in rng.integers(len(speech), size=_TALK_CLIPS))
        self._talk = np.concatenate([(clip / clip.std()).astype(np.float16) for clip in clips])
        self._music, self._effects = np.concatenate(music), effects
        self._impacts = [_impact(rng) for _ in range(_IMPACTS)]

    def babble(self, rng: Generator, length: int, talkers: int) -> Samples:
        gains = 10 ** (rng.normal(0, 2, talkers) / 20)
        return np.sum([_excerpt(rng, self._talk, length) * float(gain) for gain in gains], axis=0)

    def music(self, rng: Generator, length: int) -> Samples:
        return _excerpt(rng, self._music, length)

    def clatter(self, rng: Generator, length: int) -> Samples:
        """From a lone knock to running water, over the room's own hiss."""
        sound = hiss(rng, length) * swells(rng, length, 0.3, 3) * 10 ** rng.uniform(-2.5, -0.7)
        for _ in range(1 + rng.poisson(length / SAMPLE_RATE * 20 ** rng.random())):
            bank = self._effects if rng.random() < 0.2 else self._impacts
            event = bank[int(rng.integers(len(bank)))]
            start = rng.integers(length)
            heard = event[: length - start].astype(np.float32)
            sound[start : start + len(heard)] += heard * 10 ** rng.uniform(-1, 0)
        return sound

    def machine(self, rng: Generator, length: int) -> Samples:
        sound = hiss(rng, length) * swells(
            rng, length, 0.02 * 50 ** rng.random(), rng.uniform(0, 4)
        )
        if rng.random() < 0.3:
            wave = signal.sawtooth if rng.random() < 0.5 else np.sin
            phase = 2 * np.pi * 50 * 60 ** rng.random() * np.arange(length) / SAMPLE_RATE
            sound += wave(phase) * 10 ** rng.uniform(-0.5, 1)
        return coloured(rng, sound, 6)
