"""From the classifier's logits to an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..labels import NONE_LABEL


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

    @property
    def best(self) -> str | None:
        """The likeliest intent, understood or not."""
        return next((label for label in self.scores if label != NONE_LABEL), None)

    def as_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("intent", "score", "scores", "phones")}

    @classmethod
    def failed(cls, cause: str) -> "Prediction":
        return cls(None, 0.0, {}, "", cause)


def decide(logits: np.ndarray, labels: Sequence[str], phones: str, heard: bool) -> Prediction:
    """`heard` says whether the input held anything that the model could go by."""
    # With nothing to go by, the labels keep their order but none may look likely.
    odds = np.exp((logits.astype(np.float64) - logits.max()) * (1 if heard else 1e-3))
    probabilities = (odds / odds.sum()).tolist()
    scores = dict(sorted(zip(labels, probabilities, strict=True), key=lambda pair: -pair[1]))
    top = next(iter(scores))
    score = next(p for label, p in scores.items() if label != NONE_LABEL)
    return Prediction(top if heard and top != NONE_LABEL else None, score, scores, phones)
