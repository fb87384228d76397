"""A file of several takes becomes a clip for each, and a sentence with a pause in it stays whole.

What tells them apart is that takes sound like one another.
"""

from itertools import pairwise

import numpy as np

from ..audio.spans import Span
from ..recognizers.base import MAX_COMMAND_SECONDS
from ..transcript import Transcript

# Between phones, whose times reach a little way into the pause.
_SHORT_PAUSE, _LONG_PAUSE = 0.2, 0.7
_MOST_TRIALS = 12
# Chosen on the benchmarks' train splits: joined takes against sentences with pauses put in.
_ALIKE, _NEARLY_AS_ALIKE = 0.45, 0.05
_BAND = 0.34  # how far apart, as a share of their takes, two sounds may lie and still match
_SENTENCE_PHONES = 8
_MARGIN_SECONDS = 0.1


def find_takes(transcript: Transcript, centre: np.ndarray) -> list[Span]:
    """Two spans or more, or none for one take. `centre` is the mean evidence of all speech."""
    if (evidence := transcript.clear_evidence) is None or transcript.times is None:
        return []
    times = transcript.times[transcript.clear].astype(float)
    gaps = times[1:, 0] - times[:-1, 1]
    pauses = np.unique(gaps[gaps >= _SHORT_PAUSE])
    # The shipped recogniser's evidence is centred already, on more speech than one user has.
    sounds = evidence - (centre if transcript.frames is None else 0)
    sounds /= np.maximum(np.linalg.norm(sounds, axis=1, keepdims=True), 1e-9)

    def pieces(pause: float) -> list[slice]:
        edges = [0, *np.flatnonzero(gaps >= pause) + 1, len(times)]
        return [slice(first, end) for first, end in pairwise(edges)]

    def fit(cut: list[slice]) -> bool:
        return all(times[x.stop - 1, 1] - times[x.start, 0] <= MAX_COMMAND_SECONDS - 1 for x in cut)

    # The steps up in the length of the pauses are where those within takes may end.
    steps = np.argsort(-np.diff(np.log(pauses), prepend=-np.inf))[:_MOST_TRIALS]
    trials = list(filter(fit, map(pieces, np.sort(pauses[steps]))))
    scores = [np.mean([_similarity(sounds[a], sounds[b]) for a, b in pairwise(x)]) for x in trials]
    if max(scores, default=0) >= _ALIKE:
        cut = next(
            x for x, s in zip(trials, scores, strict=True) if s >= max(scores) - _NEARLY_AS_ALIKE
        )
    else:
        # Takes that are worded freely are unalike, but are many, whole sentences, far apart.
        cut = pieces(_LONG_PAUSE)
        sentences = len(cut) > 2 and min(x.stop - x.start for x in cut) >= _SENTENCE_PHONES
        if not fit(cut) or (not sentences and fit([slice(0, len(times))])):
            return []
    starts, ends = (times + np.array([-_MARGIN_SECONDS, _MARGIN_SECONDS])).clip(0).T.tolist()
    return [Span(starts[x.start], ends[x.stop - 1]) for x in cut]


def _similarity(first: np.ndarray, second: np.ndarray) -> float:
    """How well each sound is matched at about its own place in the other, on average."""
    places = [(np.arange(len(x)) + 0.5) / len(x) for x in (first, second)]
    near = np.abs(places[0][:, None] - places[1]) <= _BAND
    cosines = np.where(near, first @ second.T, 0)
    shorter, longer = sorted(map(len, places))
    return float(cosines.max(0).mean() + cosines.max(1).mean()) / 2 * (shorter / longer) ** 0.25


def take_of(transcript: Transcript, span: Span) -> Transcript:
    """As if the span had been a clip of its own."""
    return transcript.during(*span).shifted(-span.start)
