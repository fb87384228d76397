"""A model's scorers together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..labels import NONE_LABEL
from ..transcript import Transcript
from .base import Scorer, Scores

NETWORK, RIDGE, TEMPLATES, SEARCH = "network", "ridge", "templates", "search"
# Chosen on the benchmarks' train splits, where few rows leave the network the weakest.
PRIOR_WEIGHTS = {NETWORK: 0.4, RIDGE: 0.2, TEMPLATES: 0.35, SEARCH: 0.2}


class ClassifierOutput(NamedTuple):
    scores: dict[str, Scores]  # of each scorer that had something to go by

    @property
    def scorer_logits(self) -> dict[str, np.ndarray]:
        return {name: scores.logits for name, scores in self.scores.items()}

    @property
    def has_evidence(self) -> bool:
        return bool(self.scores.keys() - {NETWORK})

    def logits(self, weights: Mapping[str, float], without_evidence: float = 1) -> np.ndarray:
        """Without evidence the network is alone, and a saved one is calibrated already."""
        factors = weights if self.has_evidence else dict.fromkeys(weights, without_evidence)
        return np.sum([x * factors[name] for name, x in self.scorer_logits.items()], 0, float)

    def in_domain(self, label: int, labels: Sequence[str]) -> float | None:
        """The log odds of a command: by the search, or for free wording by the templates."""
        found = {k: x.in_domain for k, x in self.scores.items() if x.in_domain is not None}
        searched = found.pop(SEARCH, np.full(len(labels), np.nan))
        if not np.isnan(searched[label]):
            return float(searched[label])
        free = np.isnan(searched) & [name != NONE_LABEL for name in labels]
        return next((float(odds[free].max()) for odds in found.values()), None)


def classify(scorers: Mapping[str, Scorer], transcript: Transcript) -> ClassifierOutput:
    return ClassifierOutput(
        {k: s for k, scorer in scorers.items() if (s := scorer.score(transcript))}
    )
