"""Logistic regressions by which to choose the search's weights. It reads no test clip.

Commands are enrolled from a part of each train split, and sought in streams of the rest. Other
speech is the first half of the talk, the other sets' words, and commands that are cut or swapped.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression

from hf_phoneslu import load_recognizer, train
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples
from hf_phoneslu.audio.noise import in_noise, murmur
from hf_phoneslu.audio.speech import speech_span
from hf_phoneslu.recognizers.builtin.encoder import Frames
from hf_phoneslu.scoring.ensemble import SEARCH
from hf_phoneslu.scoring.search import commands as judging
from hf_phoneslu.scoring.search import spotter
from hf_phoneslu.scoring.search.averaging import Take
from hf_phoneslu.scoring.search.recorded import Signs
from hf_phoneslu.scoring.search.scorer import Search, fit_search
from hf_phoneslu.scoring.search.typed import TypedSigns

from . import streams
from .rejection import halves, swapped
from .sets import as_typed, clips, folders, print_header, print_row
from .streams import BEDS, Said

SETS = "wake-words", "mandarin-words", "arabic-commands", "twi-words"
# How much a false match of each kind weighs, against 600 for all of a model's commands.
COSTS = {"talk": 3, "other words": 1, "other words in noise": 0.6, "halves": 1, "swapped": 3}
_SHORT = "stop,next,pause,play,go back,lights on,lights off,louder,what time is it,cancel,help"
_OTHER_WORDS = 60
_RECOGNIZER = load_recognizer()
_RATE = 25  # frames a second


class Set(NamedTuple):
    takes: dict[str, list[Take]]
    streams: dict[str, tuple[Frames, list[Said]]]
    broken: dict[str, tuple[Frames, int]]


def frames_of(sound: Samples) -> Frames:
    assert _RECOGNIZER.encoder
    return _RECOGNIZER.encoder(sound)


def prepared(data: Path, name: str) -> Set:
    rows, recognizer = clips(data / name, "train"), _RECOGNIZER
    speakers = sorted({Path(path).name.split("_")[0] for path, _ in rows})
    apart = set(random.Random(0).sample(speakers, len(speakers) * 2 // 5))
    held = [row for row in rows if Path(row[0]).name.split("_")[0] in apart]
    pool, words = (
        [(x[speech_span(x)], label) for row in part for x, label in streams.loaded(row)]
        for part in ([row for row in rows if row not in held], held[::2])
    )
    rng, talk, takes = np.random.default_rng(0), murmur([x for x, _ in pool]), defaultdict(list)
    for clip, label in pool:
        copies = [recognizer.recognize(in_noise(rng, clip, talk, x)) for x in (True, False)]
        takes[label].append(Take(recognizer.recognize(clip), copies))
    broken = {
        "halves": [halves(x)[index % 2] for index, (x, _) in enumerate(words)],
        "swapped": [swapped(x) for x, _ in words],
    }
    beds = {bed: streams.stream(data, held, bed) for bed in BEDS}
    return Set(
        takes,
        {bed: (frames_of(sound), said) for bed, (sound, said) in beds.items()},
        {
            kind: (frames_of(np.concatenate([np.pad(x, SAMPLE_RATE // 2) for x in own])), len(own))
            for kind, own in broken.items()
            if name in SETS[1:3]  # the others have clips of junk, or long silences
        },
    )


def matches(
    search: Any, frames: Frames, end: float = np.inf
) -> list[tuple[spotter.Match, list[float]]]:
    """Each with its signs, and last the share of its context that is speech."""
    assert isinstance(search, Search)
    name, seen = "typed_odds" if search.commands.words else "recorded_odds", {}
    odds, count = getattr(judging, name), int(min(end * _RATE, len(frames.evidence)))

    def noted(signs: Sequence[float]) -> float:
        seen[odds(signs)] = signs
        return odds(signs)

    with patch.object(judging, name, noted):
        heard = spotter.Spotter(search.commands)
        found = heard.push(frames.evidence[:count], frames.posteriors[:count]) + heard.finish()
    return [(x, [*seen[x.alone], (x.alone - x.odds) / spotter.CONTEXT_COST]) for x in found]


def trials(
    search: Any, name: str, sets: dict[str, Set], talk: Frames | None
) -> Iterator[tuple[str, list[list[float]], float]]:
    """For each kind, the signs of its matches, and how many clips or hours it has."""
    if talk:
        yield "talk", [x for _, x in matches(search, talk)], len(talk.evidence) / _RATE / 3600
    for other, own in sets.items():
        for bed, (frames, said) in own.streams.items():
            if other != name:
                found = matches(search, frames, said[:_OTHER_WORDS][-1].end)
                kind = "other words" + " in noise" * (bed != "quiet")
                yield kind, [x for _, x in found], len(said[:_OTHER_WORDS])
                continue
            found, labels = matches(search, frames), sorted(own.takes)
            for start, end, label in said:
                over = [x for x in found if x[0].start < end * _RATE and x[0].end > start * _RATE]
                best = sorted(over, key=lambda x: -x[0].odds)[:1]
                yield bed, [signs for x, signs in best if labels[x.label] == label], 1
    for kind, (frames, count) in sets[name].broken.items() if name in sets else ():
        yield kind, [x for _, x in matches(search, frames)], count


def regress(
    models: dict[str, list[tuple[str, list[list[float]], float]]], fields: Sequence[str]
) -> None:
    rows = []
    for found in models.values():
        commands = sum(len(signs) for kind, signs, _ in found if kind in BEDS)
        rows += [
            (x, kind in BEDS, COSTS.get(kind) or 600 / commands)
            for kind, signs, _ in found
            for x in signs
        ]
    signs, truth, costs = map(np.array, zip(*rows, strict=True))
    fit = LogisticRegression(max_iter=1000).fit(signs / signs.std(axis=0), truth, costs)
    weights, bias = fit.coef_[0] / signs.std(axis=0), fit.intercept_[0]
    print(
        dict(
            zip(
                [*fields, "context", "bias"],
                np.append(weights, bias).round(1).tolist(),
                strict=True,
            )
        )
    )
    print_header("Accepted (talk: per hour)", *BEDS, *COSTS)
    for title, found in models.items():
        accepted, totals = defaultdict[str, int](int), defaultdict[str, float](float)
        for kind, own, size in found:
            accepted[kind] += sum(np.dot(x, weights) + bias > 0 for x in own)
            totals[kind] += size
        print_row(title, *(accepted[x] / totals[x] if x in totals else "" for x in (*BEDS, *COSTS)))


def main() -> None:
    data, work = folders(__doc__)
    sets, talk = {name: prepared(data, name) for name in SETS}, frames_of(streams.talk(data, True))
    recorded = {}
    for name, own in sets.items():
        for shots in (40 if name == "twi-words" else 5, 2):
            rng = random.Random(0)
            takes = [rng.sample(x, min(shots, len(x))) for _, x in sorted(own.takes.items())]
            found = trials(fit_search(takes), name, sets, talk if shots > 2 else None)
            recorded[f"`{name}`, {shots} clips"] = list(found)
    regress(recorded, Signs._fields)

    files: dict[str, Path] = {"coffee-orders": data / "coffee-orders" / "sentences.yaml"}
    for name, language in (("wake-words", "en"), ("mandarin-words", "zh"), ("short", "en")):
        labels = list(sets[name].takes) if name in sets else _SHORT.split(",")
        files[name] = work / f"choosing-{name}.yaml"
        files[name].write_text(json.dumps(as_typed(language, labels)))
    searches = {
        name: train(file, work / "choosing").scorers[SEARCH] for name, file in files.items()
    }
    typed = {name: list(trials(search, name, sets, talk)) for name, search in searches.items()}
    for path, _ in clips(data / "coffee-orders", "train")[::3]:
        for bed in ("quiet", "kitchen"):
            heard = matches(
                searches["coffee-orders"], frames_of(streams.stream(data, [(path, "")], bed)[0])
            )
            typed["coffee-orders"].append(
                (bed, [x for _, x in sorted(heard, key=lambda x: -x[0].odds)[:1]], 1)
            )
    regress(typed, TypedSigns._fields)


if __name__ == "__main__":
    main()
