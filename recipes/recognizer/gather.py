"""Step 1: clean speech with its phones, and noise, in shards. A rerun skips finished ones."""

import csv
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from hf_phoneslu._support.batching import windows
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples
from hf_phoneslu.audio.speech import speech_span
from hf_phoneslu.errors import ClipError

from . import debian, espeak, festival, piper, shards
from .debian import Recording

Utterance = tuple[Samples, list[str]]

_SHARD_CLIPS = 250
_ESPEAK_SHARDS = 16
_LONGEST = 5 * SAMPLE_RATE
_SHORTEST = SAMPLE_RATE // 8
_MUSIC_SAMPLES = 90 * SAMPLE_RATE
_DEBIAN = (
    debian.asterisk, debian.fillets, debian.gcin, debian.klettres, debian.ktuberling,
    debian.tux_paint,
)  # fmt: skip


def read_english(folder: Path) -> Iterator[Recording]:
    with (folder / "metadata.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield Recording(folder / row["file_name"], "en-us", row["text"])


def recorded(recordings: Sequence[Recording]) -> Iterator[Utterance]:
    by_language = defaultdict(list)
    for recording in recordings:
        # espeak-ng would break a longer line in two.
        if len(recording.text) < 100 and any(map(str.isalnum, recording.text)):
            by_language[recording.language].append(recording)
    phones: dict[Recording, list[str] | None] = {}
    for language, group in by_language.items():
        phones |= dict(zip(group, espeak.pronounce([r.text for r in group], language), strict=True))
    for recording in recordings:
        try:
            yield recording.samples(), phones.get(recording) or []
        except ClipError as error:
            print("left out:", error)


def write_speech(path: Path, speak: Callable[[], Iterable[Utterance]]) -> None:
    clips, labels = [], []
    for samples, phones in speak():
        clip = samples[speech_span(samples)]
        if _SHORTEST < len(clip) < _LONGEST:
            clips.append(clip / np.abs(clip).max())
            labels.append(" ".join(phones))
    shards.write(path, clips, labels)
    print(path.stem, len(clips), "clips,", sum(map(len, clips)) // SAMPLE_RATE, "s", flush=True)


def gather(work: Path, english: Path) -> None:
    packages = work / "debian"
    for kind in (debian.music, debian.effects):
        if not (path := work / "noise" / f"{kind.__name__}.npz").exists():
            sounds = (recording.samples()[:_MUSIC_SAMPLES] for recording in kind(packages))
            shards.write(path, [sound / np.abs(sound).max() for sound in sounds if sound.any()])

    jobs: dict[str, Callable[[], Iterable[Utterance]]] = {}
    sources = {"english": read_english(english)} | {s.__name__: s(packages) for s in _DEBIAN}
    for source, recordings in sources.items():
        for number, group in enumerate(windows(recordings, _SHARD_CLIPS)):
            jobs[f"{source}-{number}"] = partial(recorded, group)
    for name in (f"espeak-{number}" for number in range(_ESPEAK_SHARDS)):
        jobs[name] = partial(espeak.utterances, random.Random(name), _SHARD_CLIPS)
    for voice in festival.VOICES:
        rng = random.Random(voice)
        jobs[f"festival-{voice}"] = partial(festival.utterances, voice, rng, _SHARD_CLIPS)
    for voice, number in product(piper.VOICES, range(2)):
        name = f"piper-{voice}-{number}"
        jobs[name] = partial(piper.utterances, voice, random.Random(name), _SHARD_CLIPS)
    paths = {work / "speech" / f"{name}.npz": job for name, job in jobs.items()}
    left = {path: job for path, job in paths.items() if not path.exists()}
    with ProcessPoolExecutor() as pool:
        list(pool.map(write_speech, left, left.values()))
