"""A model's scorers together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..labels import NONE_LABEL
from ..transcript import Transcript
from .base import Scorer
from .ridge import fit_ridge
from .template_fitting import fit_templates

NETWORK, RIDGE, TEMPLATES = "network", "ridge", "templates"
# Chosen by cross-validation on the benchmarks' train splits: with few rows the network is the
# weakest, and the templates suffer least from noise.
PRIOR_WEIGHTS = {NETWORK: 0.4, RIDGE: 0.3, TEMPLATES: 0.7}


class ClassifierOutput(NamedTuple):
    scorer_logits: dict[str, np.ndarray]  # of each scorer that had something to go by
    in_domain: np.ndarray | None  # None where none of them can tell
    has_evidence: bool

    def logits(self, weights: Mapping[str, float], without_evidence: float = 1) -> np.ndarray:
        """Without evidence the network is alone, and a saved one is calibrated already."""
        factors = weights if self.has_evidence else dict.fromkeys(weights, without_evidence)
        return np.sum([x * factors[name] for name, x in self.scorer_logits.items()], 0, float)


def classify(scorers: Mapping[str, Scorer], transcript: Transcript) -> ClassifierOutput:
    scores = {name: s for name, scorer in scorers.items() if (s := scorer.score(transcript))}
    in_domain = next((s.in_domain for s in scores.values() if s.in_domain is not None), None)
    has_evidence = len(scores) > 1  # the others answer only then
    return ClassifierOutput({name: s.logits for name, s in scores.items()}, in_domain, has_evidence)


def fit_evidence_scorers(
    transcripts: Sequence[Transcript], targets: Sequence[int], labels: Sequence[str], seed: int
) -> dict[str, Scorer]:
    """Those that need no gradient descent. There are none where no row has evidence."""
    if all(transcript.clear_evidence is None for transcript in transcripts):
        return {}
    is_intent = [label != NONE_LABEL for label in labels]
    return {
        RIDGE: fit_ridge(transcripts, targets, len(labels)),
        TEMPLATES: fit_templates(transcripts, targets, is_intent, seed),
    }
