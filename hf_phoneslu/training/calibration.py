"""How far each scorer counts, measured on rows that it has not learnt from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from transformers import PreTrainedModel

from ..models.architectures import output_layer
from ..scoring.base import log_softmax
from ..scoring.decision import threshold_for
from ..scoring.ensemble import NETWORK, PRIOR_WEIGHTS, ClassifierOutput

_BOUNDS = np.log(1 / 32), np.log(4)
_DOUBTED_SHARE = 0.1


@dataclass(frozen=True)
class Calibration:
    threshold: float  # the least score that is understood
    weights: dict[str, float]  # on each scorer's logits, for a transcript with evidence
    inverse_temperature: float = 1.0  # on the network's, for a plain phone string

    @torch.no_grad()
    def fold_into(self, hf_model: PreTrainedModel) -> dict[str, float]:
        """Calibrate the stock checkpoint too, and give the weights that then remain."""
        for parameter in output_layer(hf_model).parameters():
            parameter.mul_(self.inverse_temperature)
        return self.weights | {NETWORK: self.weights[NETWORK] / self.inverse_temperature}


def calibrate(
    whole: Sequence[ClassifierOutput],
    plain: Sequence[ClassifierOutput],
    targets: Sequence[int],
    label_count: int,
    noisy: Sequence[tuple[ClassifierOutput, int]] = (),
) -> Calibration:
    """From the outputs for held-out transcripts, their phone strings alone, and their copies."""
    if not targets:
        return Calibration(threshold_for(label_count), PRIOR_WEIGHTS)
    with_evidence = [row for row, output in enumerate(whole) if output.has_evidence]
    factor = best_weights(plain, targets, {NETWORK: 1.0})[NETWORK]
    weights = PRIOR_WEIGHTS | {NETWORK: factor}
    if with_evidence:
        whole, targets = [whole[i] for i in with_evidence], [targets[i] for i in with_evidence]
        every = [*zip(whole, targets, strict=True), *(x for x in noisy if x[0].has_evidence)]
        weights = best_weights([x for x, _ in every], [y for _, y in every], PRIOR_WEIGHTS)
    logits = np.array([output.logits(weights, factor) for output in whole])
    return Calibration(best_threshold(logits, targets), weights, factor)


def best_weights(
    outputs: Sequence[ClassifierOutput], targets: Sequence[int], prior: dict[str, float]
) -> dict[str, float]:
    """Those of least log loss. A pull towards `prior` keeps a few rows from deciding too much."""
    names = [name for name in prior if any(name in output.scores for output in outputs)]
    if not names:
        return prior
    silent = 0 * next(x.logits for output in outputs for x in output.scores.values())
    logits = np.array(
        [[x.scorer_logits.get(name, silent) for name in names] for x in outputs], float
    )
    start = np.log([prior[name] for name in names])

    def cost(logs: np.ndarray) -> float:
        chances = log_softmax((logits * np.exp(logs)[:, None]).sum(axis=1))
        return np.square(logs - start).sum() - chances[range(len(targets)), targets].sum()

    best = np.exp(minimize(cost, start, bounds=[_BOUNDS] * len(names)).x)
    return prior | dict(zip(names, best.tolist(), strict=True))


def best_threshold(logits: np.ndarray, targets: Sequence[int]) -> float:
    """Half-way from chance to certainty, or lower for a task whose right answers are less sure."""
    count = logits.shape[1]
    right = np.exp(log_softmax(logits)).max(axis=1)[logits.argmax(axis=1) == targets]
    doubted = np.quantile(right, _DOUBTED_SHARE) if len(right) else 1.0
    return round(float(np.clip(doubted, threshold_for(count, 0.25), threshold_for(count))), 3)
