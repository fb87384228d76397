"""From the scorers' logits to an answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..labels import NONE_LABEL, Slots
from .base import log_softmax
from .ensemble import SEARCH, ClassifierOutput

NO_SPEECH, NO_COMMAND, SEVERAL, DOUBT = "no speech", "no command", "several commands", "doubt"

_JSON_KEYS = "intent", "reason", "slots", "text", "score", "scores", "phones"


@dataclass(frozen=True)
class Prediction:
    intent: str | None
    """None when the clip was not understood."""
    score: float
    """The probability of `best`."""
    scores: dict[str, float] = field(repr=False)
    """Each label's probability, highest first."""
    phones: str
    error: str | None = None
    """Why a clip of a batch could not be used."""
    reason: str | None = None
    """Why it was not understood."""
    slots: Slots = field(default_factory=dict)
    text: str | None = None
    """The typed sentence that matched."""
    eligible: bool = field(default=False, repr=False)
    """Whether it would be understood at a threshold of 0."""

    @property
    def heard(self) -> bool:
        return self.reason != NO_SPEECH

    @property
    def best(self) -> str | None:
        """The likeliest intent, understood or not. A clip with no speech has none."""
        return next((x for x in self.scores if x != NONE_LABEL and self.heard), None)

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _JSON_KEYS}

    @classmethod
    def failed(cls, cause: str) -> "Prediction":
        return cls(None, 0.0, {}, "", cause)


def threshold_for(label_count: int, certainty: float = 0.5) -> float:
    """The score at this share of the way from chance to certainty."""
    return round(certainty + (1 - certainty) * _chance(label_count), 3)


def _chance(label_count: int) -> float:
    """A lone intent has no rival to share the doubt with."""
    return 1 / label_count if label_count > 1 else 0


def decide(
    output: ClassifierOutput,
    logits: np.ndarray,
    labels: Sequence[str],
    threshold: float,
    phones: str,
    heard: bool,
) -> Prediction:
    """`heard` says whether the input held anything that the model could go by."""
    order = np.argsort(-logits, kind="stable")
    best = next(int(index) for index in order if labels[index] != NONE_LABEL)
    odds = output.in_domain(best, labels)
    command = float(heard) if odds is None or not heard else (1 + math.tanh(odds / 2)) / 2
    # The chance that it is no command is spread evenly. The labels keep their order all the same.
    command = max(command, 1e-6)
    probabilities = command * np.exp(log_softmax(logits)) + (1 - command) * _chance(len(labels))
    scores = {labels[index]: float(probabilities[index]) for index in order}
    score, found = scores[labels[best]], output.scores.get(SEARCH)
    searched = (
        found is not None and found.in_domain is not None and not np.isnan(found.in_domain[best])
    )
    if not heard:
        return Prediction(None, score, scores, phones, reason=NO_SPEECH)
    if found and searched and found.several:
        return Prediction(None, score, scores, phones, reason=SEVERAL)
    if order[0] != best:
        return Prediction(None, score, scores, phones, reason=NO_COMMAND)
    if score < threshold:
        reason = NO_COMMAND if command < 0.5 else DOUBT
        return Prediction(None, score, scores, phones, reason=reason, eligible=True)
    slots, text = (found.slots or {}, found.text) if found and searched else ({}, None)
    return Prediction(labels[best], score, scores, phones, slots=slots, text=text, eligible=True)
