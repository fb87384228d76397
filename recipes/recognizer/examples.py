"""The student's examples: a clip as a poor microphone hears it, with its clean clip's targets."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal

from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples
from hf_phoneslu.audio.noise import loudest
from hf_phoneslu.recognizers.builtin.features import (
    FRAME_SAMPLES,
    MARGIN_STEPS,
    STEPS_PER_FRAME,
    clip_features,
)
from hf_phoneslu.recognizers.builtin.inventory import PHONES

from . import channel, shards
from .noise import Noises, coloured, hiss, swells

# How often a source's clip is drawn. The two with few voices and long clips would take over.
_WEIGHTS = {"fillets": 0.6, "tux_paint": 0.6, "gcin": 0.7, "ktuberling": 1.3, "english": 1.2}
_WEIGHTS["piper"] = 1.8  # the only fluent English besides one telephone voice
_SYNTHETIC = "espeak", "festival", "piper"


@dataclass(frozen=True)
class Example:
    sound: np.ndarray  # samples, and at last the log-mel features
    targets: np.ndarray  # a row per frame: the teacher's unit vector, or zeros where nobody speaks
    phones: list[int] | None  # None where they are unknown


def _decibels(sound: Samples) -> np.ndarray:
    """Of each frame, under the loudest."""
    power = np.pad(sound, (0, -len(sound) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES).var(axis=1)
    return 10 * np.log10(power / power.max() + 1e-10)


def _rows_at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Linear interpolation between rows."""
    places = places.clip(0, len(rows) - 1)
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None]
    return rows[before] * (1 - share) + rows[np.minimum(before + 1, len(rows) - 1)] * share


class Examples:
    def __init__(self, work: Path) -> None:
        self.clips: list[Example] = []
        sources = []
        for path in sorted((work / "targets").glob("*.npz")):
            sounds, phones = shards.read(work / "speech" / path.name)
            for sound, targets, said in zip(sounds, shards.read(path)[0], phones, strict=True):
                labels = [PHONES.index(phone) + 1 for phone in said.split()]
                self.clips.append(Example(sound, targets, labels or None))
                sources.append(path.stem.partition("-")[0])
        self.sources = Counter(sources)
        self._chances = np.cumsum([_WEIGHTS.get(source, 1.0) for source in sources])
        real = [c.sound for c, s in zip(self.clips, sources, strict=True) if s not in _SYNTHETIC]
        # Talk is mostly sentences, and lone words have long pauses around them.
        talk = [sound for sound in real if len(sound) > 1.5 * SAMPLE_RATE]
        music, effects = (shards.read(work / "noise" / f"{x}.npz")[0] for x in ("music", "effects"))
        self._noises = Noises(talk, music, effects)

    def draw(self, rng: Generator) -> Example:
        clean = self._speech(rng)
        if rng.random() < 0.25:
            clean = self._cut_tight(rng, clean)
        else:
            if rng.random() < 0.12 and len(clean.sound) < 2 * SAMPLE_RATE:
                clean = self._joined(rng, self._spaced(rng, clean), self._speech(rng))
            clean = self._spaced(rng, clean)
        sound = channel.room(rng, clean.sound) if rng.random() < 0.35 else clean.sound
        if rng.random() < 0.03:
            sound, clean = self._noise(rng, len(sound))[0], Example(sound, clean.targets * 0, [])
        elif rng.random() < 0.93:
            noise, decibels = self._noise(rng, len(sound))
            sound = sound + noise * (loudest(sound) / loudest(noise) * 10 ** (-decibels / 20))
        return self._paced(rng, replace(clean, sound=clip_features(channel.recorded(rng, sound))))

    def _speech(self, rng: Generator) -> Example:
        """A clean clip, in whole frames, as from a longer or shorter throat."""
        clip = self.clips[np.searchsorted(self._chances, rng.random() * self._chances[-1])]
        sound = clip.sound.astype(np.float32)
        decibels = _decibels(sound)
        floor = np.clip(np.percentile(decibels, 10) + 6, -42, -28)
        # A stop's closure is silent, and still part of its word.
        speech = ndimage.grey_closing(((decibels - floor) / 8).clip(0, 1), 5)
        targets = clip.targets * np.maximum(speech, ndimage.uniform_filter1d(speech, 3))[:, None]
        up = int(rng.integers(17, 25))
        sound = signal.resample_poly(sound, up, 20)
        sound = np.pad(sound, (0, -len(sound) % FRAME_SAMPLES))
        places = (np.arange(len(sound) // FRAME_SAMPLES) + 0.25) * 20 / up - 0.25
        sound = sound * swells(rng, len(sound), 0.25, rng.uniform(0, 4))
        return Example(sound, _rows_at(targets.astype(np.float32), places), clip.phones)

    def _cut_tight(self, rng: Generator, clip: Example) -> Example:
        """With no margin, as many corpora are. At times only a syllable or two is left."""
        loud = np.flatnonzero(_decibels(clip.sound) > -rng.uniform(18, 35))
        first, end, phones = loud[0], loud[-1] + 1, clip.phones
        if end - first > 25 and rng.random() < 0.4:
            length = rng.integers(6, 20)
            first = min(rng.choice(loud), end - length)
            end, phones = first + length, None
        sound = clip.sound[first * FRAME_SAMPLES : end * FRAME_SAMPLES]
        return Example(sound, clip.targets[first:end], phones)

    def _spaced(self, rng: Generator, clip: Example) -> Example:
        before, after = (
            rng.exponential([12 if rng.random() < 0.3 else 2, 3]).astype(int).clip(0, 50)
        )
        sound = np.pad(clip.sound, (before * FRAME_SAMPLES, after * FRAME_SAMPLES))
        return Example(sound, np.pad(clip.targets, ((before, after), (0, 0))), clip.phones)

    def _joined(self, rng: Generator, first: Example, second: Example) -> Example:
        gain = loudest(first.sound) / loudest(second.sound) * 10 ** (rng.normal(0, 3) / 20)
        return Example(
            np.concatenate([first.sound, second.sound * gain]),
            np.concatenate([first.targets, second.targets]),
            first.phones + second.phones if first.phones and second.phones else None,
        )

    def _noise(self, rng: Generator, length: int) -> tuple[Samples, float]:
        """A bed of noise, and how many decibels under the speech it lies."""
        noises, kind = self._noises, rng.random()
        decibels = rng.triangular(1, 8, 26)
        if kind < 0.2:
            return coloured(rng, hiss(rng, length), 5), rng.uniform(25, 55)
        if kind < 0.55:
            noise, decibels = noises.babble(rng, length, int(rng.integers(4, 9))), decibels + 2
        elif kind < 0.6:
            noise, decibels = noises.babble(rng, length, int(rng.integers(2, 4))), decibels + 8
        elif kind < 0.67:
            noise = noises.music(rng, length)
        elif kind < 0.9:
            noise = noises.clatter(rng, length)
        else:
            noise = noises.machine(rng, length)
        if rng.random() < 0.2:
            other = (noises.clatter if rng.random() < 0.5 else noises.machine)(rng, length)
            noise = noise + other * (loudest(noise) / loudest(other) * rng.uniform(0.2, 1))
        noise = channel.room(rng, noise) if rng.random() < 0.4 else noise
        return coloured(rng, noise, 3), decibels

    def _paced(self, rng: Generator, clip: Example) -> Example:
        """People draw out a single word, at the same pitch."""
        frames = len(clip.targets)
        if frames > 60 or rng.random() < 0.7:
            return clip
        count = max(round(frames * rng.uniform(0.85, 1.5)), 1)
        steps = (np.arange(count * STEPS_PER_FRAME + MARGIN_STEPS) - 2) * frames / count + 2
        places = (np.arange(count) + 0.25) * frames / count - 0.25
        return Example(_rows_at(clip.sound, steps), _rows_at(clip.targets, places), clip.phones)
