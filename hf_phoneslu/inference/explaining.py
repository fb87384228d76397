"""Which phones an answer rests on."""

import math
from dataclasses import dataclass

import numpy as np

from ..audio.decoding import Audio
from ..errors import ClipError
from ..scoring.decision import Prediction
from ..transcript import Segment
from .model import IntentModel

_MOST_TRIALS = 24  # past this many phones, neighbours are left out together
_SUREST = 1 - 1e-12


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    segments: list[Segment]
    influence: list[float]
    """For each segment, how far the log odds of the best intent fall without it."""


def explain(model: IntentModel, audio: Audio, sampling_rate: int | None = None) -> Explanation:
    (heard,) = model.require_recognizer().transcribe([audio], sampling_rate)
    if isinstance(heard, ClipError):
        raise heard
    clear = np.flatnonzero(heard.clear)
    groups = np.array_split(clear, min(len(clear), _MOST_TRIALS)) if len(clear) else []
    times = heard.times
    assert times is not None
    trials = [heard.during(times[x[0], 0], times[x[-1], 1], inside=False) for x in groups]
    whole, *others = model.predict_transcripts([heard, *trials])
    odds = [_log_odds(answer.scores.get(whole.best or "", 0)) for answer in (whole, *others)]
    influence = [odds[0] - x for x, group in zip(odds[1:], groups, strict=True) for _ in group]
    return Explanation(whole, heard.segments, influence)


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1 - _SUREST), _SUREST)
    return math.log(probability / (1 - probability))
