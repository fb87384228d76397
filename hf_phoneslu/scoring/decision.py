"""From the scorers' logits to an answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..labels import NONE_LABEL
from .base import log_softmax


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
    eligible: bool = field(default=False, repr=False)
    """Whether it would be understood at a threshold of 0."""
    heard: bool = field(default=True, repr=False)
    """Whether it held any speech that the model could go by."""

    @property
    def best(self) -> str | None:
        """The likeliest intent, understood or not. A clip with no speech has none."""
        return next((x for x in self.scores if x != NONE_LABEL and self.heard), None)

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("intent", "score", "scores", "phones")}

    @classmethod
    def failed(cls, cause: str) -> "Prediction":
        return cls(None, 0.0, {}, "", cause)


def threshold_for(label_count: int, certainty: float = 0.5) -> float:
    """The score at this share of the way from chance to certainty."""
    return round(certainty + (1 - certainty) / label_count, 3)


def decide(
    logits: np.ndarray,
    in_domain: np.ndarray | None,
    labels: Sequence[str],
    threshold: float,
    phones: str,
    heard: bool,
) -> Prediction:
    """`heard` says whether the input held anything that the model could go by."""
    command = float(heard)
    if heard and in_domain is not None:
        best = max(x for x, label in zip(in_domain, labels, strict=True) if label != NONE_LABEL)
        command = (1 + math.tanh(best / 2)) / 2
    # The chance that it is no command is spread evenly. The labels keep their order all the same.
    command = max(command, 1e-6)
    probabilities = (command * np.exp(log_softmax(logits)) + (1 - command) / len(labels)).tolist()
    scores = {labels[index]: probabilities[index] for index in np.argsort(-logits, kind="stable")}
    top = next(iter(scores))
    score = next(p for label, p in scores.items() if label != NONE_LABEL)
    eligible = heard and top != NONE_LABEL
    intent = top if eligible and score >= threshold else None
    return Prediction(intent, score, scores, phones, eligible=eligible, heard=heard)
