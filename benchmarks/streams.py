"""Long streams of commands, and of talk that holds none, over an unbroken bed of noise."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hf_phoneslu._support.threads import map_in_threads
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.audio.noise import loudest
from hf_phoneslu.audio.spans import Span
from hf_phoneslu.audio.speech import speech_span
from hf_phoneslu.errors import ClipError
from hf_phoneslu.evaluation.recordings import tally

from .sets import Rows

BEDS = {"quiet": ("kitchen", 30), "kitchen": ("kitchen", 10), "babble": ("babble", 10)}
MARGIN_SECONDS = 0.2  # that a span has around its speech
_TALKERS = 6
_LEVEL = 0.1


class Said(NamedTuple):
    start: float
    end: float
    label: str


def bed(data: Path, kind: str, length: int, rng: Generator) -> Samples:
    if kind == "kitchen":
        return np.resize(load_audio(data / "noise" / "kitchen.flac"), length)
    talk = [x / x.std() for x in map(load_audio, clips_under(data / "mandarin-read"))]
    orders = (rng.permutation(len(talk)) for _ in range(_TALKERS))
    return sum(np.resize(np.concatenate([talk[i] for i in x]), length) for x in orders)  # type: ignore[return-value]


def stream(
    data: Path, rows: Rows, condition: str, gaps: tuple[float, float] = (1.5, 3)
) -> tuple[Samples, list[Said]]:
    """Each clip is set against the loudest 128 ms of the noise under it."""
    rng, (kind, decibels) = np.random.default_rng(0), BEDS[condition]
    shuffled = [rows[i] for i in rng.permutation(len(rows))]
    clips = [x for found in map_in_threads(loaded, shuffled) for x in found]
    pauses = (rng.uniform(*gaps, len(clips) + 1) * SAMPLE_RATE).astype(int)
    sound = bed(data, kind, sum(len(clip) for clip, _ in clips) + pauses.sum(), rng)
    sound *= _LEVEL * 10 ** (-decibels / 20) / loudest(sound[: 60 * SAMPLE_RATE])
    place, said = pauses[0], []
    for (clip, label), pause in zip(clips, pauses[1:], strict=True):
        under = sound[place : place + len(clip)]
        under += clip * (loudest(under) / loudest(clip) * 10 ** (decibels / 20))
        span = speech_span(clip)
        start, end = ((place + x) / SAMPLE_RATE for x in (span.start, span.stop))
        said.append(Said(start, end, label))
        place += len(clip) + pause
    return sound / max(np.abs(sound).max(), 1), said


def loaded(row: tuple[str, str]) -> list[tuple[Samples, str]]:
    with suppress(ClipError):  # `twi-words` has files with no sound in them
        if (clip := load_audio(row[0], max_seconds=30)).any():
            return [(clip, row[1])]
    return []


def talk_files(data: Path, choosing: bool = False) -> list[Path]:
    """The first half of each set was for choosing the settings, and the second is for measuring."""
    sets = map(clips_under, (data / "english-read" / "test", data / "mboshi-read"))
    return [x for s in sets for x in (s[: len(s) // 2] if choosing else s[len(s) // 2 :])]


def talk(data: Path, choosing: bool = False) -> Samples:
    return stream(data, [(str(x), "") for x in talk_files(data, choosing)], "quiet", (0.1, 0.6))[0]


def found(said: Sequence[Said], events: Iterable[Said]) -> float:
    """The share of the commands that exactly one event overlaps, which is right."""
    marks, heard = ([(Span(x.start, x.end), x.label) for x in own] for own in (said, events))
    return tally(marks, heard)[0] / len(marks)
