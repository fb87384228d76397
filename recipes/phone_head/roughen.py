"""Clean synthetic speech is made to sound recorded: other throats, rooms and microphones."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples


def roughen(rng: Generator, speech: Samples, others: Sequence[Samples]) -> Samples:
    """One random recording of `speech`. Babble is mixed from `others`."""
    # Resampling moves pitch and formants together, as a longer or shorter throat does.
    sound = signal.resample_poly(speech, rng.integers(34, 47), 40)
    sound = sound * _loudness(rng, len(sound))
    level = sound.std()
    margins = rng.exponential(0.15, size=2).clip(max=0.8) * SAMPLE_RATE
    sound = np.pad(sound, margins.astype(int))
    if rng.random() < 0.3:
        sound += _knocks(rng, len(sound), longest=0.02) * level * 10 ** rng.uniform(-1.2, 0.6)
    if rng.random() < 0.6:
        sound = _reverberate(rng, sound)
    if rng.random() < 0.15:
        babble = sum(
            np.roll(np.resize(others[i], len(sound)) / others[i].std(), rng.integers(len(sound)))
            for i in rng.integers(len(others), size=rng.integers(3, 7))
        )
        sound = _mix(sound, np.asarray(babble), level, rng.uniform(10, 28))
    if rng.random() < 0.9:
        sound = _mix(sound, _noise(rng, len(sound)), level, rng.uniform(6, 45))
    sound = _microphone(rng, sound)
    if rng.random() < 0.1:
        sound = np.tanh(sound / np.abs(sound).max() * rng.uniform(1, 4))
    return sound.astype(np.float32)


def no_speech(rng: Generator) -> Samples:
    """Noise, with knocks or a tone at times: sound in which the head must hear no phone."""
    sound = _noise(rng, int(rng.uniform(0.3, 3) * SAMPLE_RATE))
    time = np.arange(len(sound)) / SAMPLE_RATE
    if rng.random() < 0.4:
        sound += _knocks(rng, len(sound), longest=0.15) * rng.uniform(5, 100)
    if rng.random() < 0.3:
        wave = signal.sawtooth if rng.random() < 0.3 else np.sin
        sound += wave(2 * np.pi * 50 * 60 ** rng.random() * time) * 100 ** rng.random()
    return _microphone(rng, sound).astype(np.float32)


def slowed(rng: Generator, mel: np.ndarray) -> np.ndarray:
    """People draw out a single word, and more in some places than in others."""
    steps = mel.shape[1]
    if steps > 160 or rng.random() < 0.5:
        return mel
    pace = np.interp(np.arange(steps), np.linspace(0, steps, 5), rng.uniform(1, 1.9, 5)).cumsum()
    where = np.interp(np.arange(int(pace[-1]) // 2 * 2), pace, np.arange(steps))
    return np.array([np.interp(where, np.arange(steps), band) for band in mel], np.float32)


def _loudness(rng: Generator, length: int) -> np.ndarray:
    """A real voice swells and sinks, and often trails off."""
    decibels = rng.normal(0, 4, length // 3000 + 2)
    decibels[-2:] -= rng.exponential(5) * np.array([0.6, 1.4])
    return 10 ** (
        np.interp(np.arange(length), np.linspace(0, length, len(decibels)), decibels) / 20
    )


def _knocks(rng: Generator, length: int, longest: float) -> np.ndarray:
    time = np.arange(length) / SAMPLE_RATE
    envelope = sum(
        np.exp(-np.abs(time - start) / rng.uniform(0.002, longest)) * (time >= start)
        for start in rng.uniform(0, time[-1], size=rng.integers(1, 4))
    )
    return _noise(rng, length) * envelope


def _mix(sound: np.ndarray, noise: np.ndarray, level: float, snr: float) -> np.ndarray:
    return sound + noise * (level / noise.std() * 10 ** (-snr / 20))


def _noise(rng: Generator, length: int) -> np.ndarray:
    """White to brown, at unit power."""
    size = fft.next_fast_len(length, real=True)
    tilt = (fft.rfftfreq(size, 1 / SAMPLE_RATE) + 40) ** -rng.uniform(0, 1.1)
    noise = fft.irfft(fft.rfft(rng.standard_normal(size)) * tilt, size)[:length]
    return noise / noise.std()


def _reverberate(rng: Generator, sound: np.ndarray) -> np.ndarray:
    time = np.arange(int(rng.uniform(0.1, 0.8) * SAMPLE_RATE))
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / len(time))
    response[: rng.integers(30, 200)] = 0
    response *= 10 ** (-rng.uniform(-7, 13) / 20) / np.linalg.norm(response)
    response[0] = 1
    wet = signal.fftconvolve(sound, response)[: len(sound) + len(time) // 4]
    return wet * (sound.std() / wet.std())


def _microphone(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """An uneven response, and at times a narrow band."""
    size = fft.next_fast_len(len(sound) + 512, real=True)
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    bands = [0, 150, 400, 800, 1500, 2500, 4000, 8000]
    gain = 10 ** (np.interp(hertz, bands, rng.normal(0, 4.5, len(bands))) / 20)
    if rng.random() < 0.3:
        gain /= 1 + (hertz / rng.uniform(3200, 6000)) ** rng.integers(10, 60)
    if rng.random() < 0.25:
        gain /= 1 + (rng.uniform(80, 350) / (hertz + 1)) ** 4
    return fft.irfft(fft.rfft(sound, size) * gain, size)[: len(sound)]
