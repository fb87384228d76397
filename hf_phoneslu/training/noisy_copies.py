"""Each training clip in babble and in clatter, as the recogniser hears it."""

from collections.abc import Sequence

import numpy as np
from datasets import Dataset

from .._support.threads import map_in_threads
from ..audio.decoding import Samples
from ..audio.noise import in_noise, murmur
from ..audio.speech import speech_span
from ..data.arrow import as_table
from ..data.clips import row_samples
from ..recognizers import Recognizer
from ..transcript import Transcript

_SECONDS = 1800  # of speech; past that, only some rows get copies


def noisy_copies(
    dataset: Dataset, heard: Sequence[Transcript], recognizer: Recognizer | None, seed: int
) -> list[list[Transcript]]:
    """For each row. There are none without its audio, or for a slower recogniser."""
    copies: list[list[Transcript]] = [[] for _ in heard]
    if not (recognizer and (encoder := recognizer.encoder) and "audio" in dataset.column_names):
        return copies
    order = [
        row for row in np.random.default_rng(seed).permutation(len(heard)) if heard[row].phones
    ]
    seconds = np.cumsum([np.size(heard[row].frame_times) for row in order]) * encoder.frame_seconds
    chosen = sorted(map(int, order[: np.searchsorted(seconds, _SECONDS)]))
    clips = {row: x[speech_span(x)] for row, x in row_samples(as_table(dataset), chosen) if x.any()}
    if not clips:
        return copies
    talk = murmur(list(clips.values()))

    def copied(row: int) -> list[Transcript]:
        rng = np.random.default_rng([seed, row])
        noisy: list[Samples] = [in_noise(rng, clips[row], talk, x) for x in (True, False)]
        return list(map(recognizer.recognize, noisy))

    for row, own in zip(clips, map_in_threads(copied, clips), strict=True):
        copies[row] = own
    return copies
