"""How far to trust each of a classifier's voices, measured on rows that it has not learnt from."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ..models.architectures import output_layer
from ..models.evidence import SlotClassifier

_FACTORS = np.geomspace(1 / 16, 4, 19).tolist()


@dataclass(frozen=True)
class Calibration:
    """Factors on the logits."""

    phones: float = 1.0  # RoBERTa's, on a plain phone string
    evidence: float = 1.0  # RoBERTa's, on a whole transcript
    shortcut: float = 1.0

    @torch.no_grad()
    def apply(self, classifier: SlotClassifier) -> None:
        """Fold the factors into the weights, so that the stock checkpoint is calibrated too."""
        for parameter in output_layer(classifier.stock).parameters():
            parameter.mul_(self.phones)
        if (layers := classifier.evidence) is not None:
            layers.gain.mul_(self.evidence / self.phones)
            layers.shortcut_weight.mul_(self.shortcut)
            layers.shortcut_bias.mul_(self.shortcut)


def best_factors(
    voices: list[np.ndarray], labels: list[int], usual: list[float]
) -> tuple[float, ...]:
    """The factors whose weighted sum of logits has the least log loss.

    A pull towards the `usual` factors keeps a handful of rows from deciding too much.
    """
    logits, targets = torch.from_numpy(np.stack(voices, axis=-1)), torch.tensor(labels)

    def cost(factors: tuple[float, ...]) -> float:
        loss = cross_entropy(logits @ torch.tensor(factors), targets, reduction="sum")
        return loss.item() + float(np.square(np.log(np.divide(factors, usual))).sum())

    return min(product(_FACTORS, repeat=len(voices)), key=cost)
