"""The loss: the intent, and where the text is known, the units that each phone stands for."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from ..models.classifier import TranscriptClassifier
from ..models.inputs import collate
from .augment import Variation
from .text.sampling import UNIT_CLASSES, UNIT_TARGETS

_UNIT_WEIGHT = 2.0
_NO_UNIT = -1
_UNIT_STRIDE = 2  # neighbours teach much the same, and the head costs as much as a layer


def collate_variations(items: Sequence[Variation], evidence_width: int) -> dict[str, torch.Tensor]:
    batch = collate([item.row for item in items], evidence_width)
    batch["labels"] = np.array([item.label for item in items])
    batch["units"] = np.full((*batch["attention_mask"].shape, UNIT_TARGETS), _NO_UNIT)
    for index, item in enumerate(items):
        if item.units is not None:
            first = index % _UNIT_STRIDE
            phones = batch["units"][index, 1 : len(item.units) + 1]
            phones[first::_UNIT_STRIDE] = item.units[first::_UNIT_STRIDE]
    return {name: torch.from_numpy(array) for name, array in batch.items()}


class Objective(torch.nn.Module):
    """`states` gives chosen tokens' inputs to the last layer. Their head is dropped afterwards."""

    def __init__(
        self,
        classifier: TranscriptClassifier,
        smoothing: float,
        states: Callable[[torch.Tensor], torch.Tensor] | None,
    ) -> None:
        super().__init__()
        self.classifier, self._smoothing, self._states = classifier, smoothing, states
        if states:
            width = classifier.hf_model.config.hidden_size
            self.unit_head = torch.nn.Linear(width, UNIT_TARGETS * UNIT_CLASSES)

    def forward(
        self,
        ids: torch.Tensor,
        weights: torch.Tensor,
        attention_mask: torch.Tensor,
        evidence: torch.Tensor,
        evidence_mask: torch.Tensor,
        labels: torch.Tensor,
        units: torch.Tensor,
    ) -> dict[str, torch.Tensor]:
        logits = self.classifier(ids, weights, attention_mask, evidence, evidence_mask)
        loss = cross_entropy(logits, labels, label_smoothing=self._smoothing * self.training)
        if self._states:
            known = units[..., 0] != _NO_UNIT
            guesses = self.unit_head(self._states(known)).view(-1, UNIT_CLASSES)
            total = cross_entropy(guesses, units[known].ravel(), reduction="sum")
            loss = loss + _UNIT_WEIGHT * total / max(len(guesses), 1)
        return {"loss": loss, "logits": logits}

    def activation_checkpointing_enable(self, **options: Any) -> None:
        self.classifier.hf_model.activation_checkpointing_enable(**options)
