"""What `predict` accepts that it should not, with the defaults and no `_none` clips."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from hf_phoneslu import IntentModel
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.audio.speech import speech_span

from .sets import WORDS, clips, folders, print_header, print_row, trained

_MARGIN = 2400  # samples of silence that a span has at each end, and a little less


def accepted(folder: Path, sounds: Sequence[Any]) -> float:
    answers = IntentModel.from_pretrained(folder).predict(list(sounds), SAMPLE_RATE)
    return fmean(answer.intent is not None for answer in answers if not answer.error)


def halves(clip: Samples) -> list[Samples]:
    """Cut in the middle of its sound."""
    sums = np.cumsum(np.abs(clip) ** 0.5)
    return np.split(clip, [np.searchsorted(sums, sums[-1] / 2)])


def swapped(clip: Samples) -> Samples:
    first, second = halves(clip)
    return np.append(second[:-_MARGIN], first[_MARGIN:])


def main() -> None:
    data, work = folders(__doc__)

    def paths(name: str) -> list[str]:
        return [path for path, _ in clips(data / name, "test")]

    print_header("Model", "Clips", "Accepted")
    sentences, noises = clips_under(data / "mandarin-read"), clips_under(data / "noise" / "events")
    for name in WORDS:
        words = [(x := load_audio(path))[speech_span(x)] for path in paths(name)]
        others = np.random.default_rng(0).permutation(len(words))
        groups: dict[str, Sequence[Any]] = {
            "its own": words,
            "two commands in a row": [
                np.append(x, words[i]) for x, i in zip(words, others, strict=True)
            ],
            "halves swapped": list(map(swapped, words)),
            "half a command": [halves(word)[index % 2] for index, word in enumerate(words)],
            "Mandarin sentences and noises": sentences + noises,
        }
        for title, sounds in groups.items():
            print_row(f"`{name}`", title, accepted(trained(work, name, data / name), sounds))

    twi, rows = trained(work, "twi-words", data / "twi-words"), clips(data / "twi-words", "train")
    print_row("`twi-words`", "Mandarin sentences and noises", accepted(twi, sentences + noises))
    print_row("`twi-words`", "Arabic words", accepted(twi, paths("arabic-commands")))
    shares = [
        accepted(
            trained(work, f"twi-without-{word}", [row for row in rows if row[1] != word]),
            [path for path, label in clips(data / "twi-words", "test") if label == word],
        )
        for word in sorted({label for _, label in rows})
    ]
    print_row("Three Twi words", "the fourth, mean of the four", fmean(shares))


if __name__ == "__main__":
    main()
