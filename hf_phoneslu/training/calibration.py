"""How far to trust each of a classifier's voices, measured on rows that it has not learnt from."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..inference.decision import threshold_for
from ..models.architectures import output_layer
from ..models.evidence import SlotClassifier

_BOUNDS = np.log(1 / 16), np.log(4)
# With few rows RoBERTa is the weakest voice, and the templates suffer least from noise.
USUAL = 0.4, 0.3, 0.7
_DOUBTED_SHARE = 0.1


@dataclass(frozen=True)
class Calibration:
    """Factors on the logits, and the least score that is understood."""

    threshold: float
    phones: float = 1.0  # RoBERTa's, on a plain phone string
    evidence: float = USUAL[0]  # RoBERTa's, on a whole transcript
    shortcut: float = USUAL[1]
    templates: float = USUAL[2]

    @torch.no_grad()
    def apply(self, classifier: SlotClassifier) -> None:
        """Fold the factors into the weights, so that the stock checkpoint is calibrated too."""
        for parameter in output_layer(classifier.stock).parameters():
            parameter.mul_(self.phones)
        if (layers := classifier.evidence) is not None:
            layers.gain.mul_(self.evidence / self.phones)
            layers.shortcut_weight.mul_(self.shortcut)
            layers.shortcut_bias.mul_(self.shortcut)
        if classifier.templates is not None:
            classifier.templates.gain.mul_(self.templates)


def best_factors(voices: np.ndarray, labels: list[int], usual: tuple[float, ...]) -> list[float]:
    """For logits of shape (rows, voices, labels), the factors whose sum has the least log loss.

    A pull towards the `usual` factors keeps a handful of rows from deciding too much.
    """

    def cost(logs: np.ndarray) -> float:
        chances = log_softmax((voices * np.exp(logs)[:, None]).sum(axis=1), axis=1)
        return np.square(logs - np.log(usual)).sum() - chances[range(len(labels)), labels].sum()

    return np.exp(minimize(cost, np.log(usual), bounds=[_BOUNDS] * len(usual)).x).tolist()


def best_threshold(logits: np.ndarray, labels: list[int]) -> float:
    """Half-way from chance to certainty, or lower for a task whose right answers are less sure."""
    count = logits.shape[1]
    right = np.exp(log_softmax(logits, axis=1)).max(axis=1)[logits.argmax(axis=1) == labels]
    doubted = np.quantile(right, _DOUBTED_SHARE) if len(right) else 1.0
    return round(float(np.clip(doubted, threshold_for(count, 0.25), threshold_for(count))), 3)
