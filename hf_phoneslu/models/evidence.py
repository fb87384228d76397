"""The way in for what a phone string cannot say: alternatives, and acoustic evidence."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import nn
from transformers import PreTrainedModel

from ..devices import one_thread
from .inputs import SUMMARY_PARTS
from .running import FAMILIAR
from .templates import Templates, has_evidence

_CHANNEL_DROPOUT = 0.3
_SHIFT = 0.3


class EvidenceLayers(nn.Module):
    """All that a model learns beside its stock checkpoint."""

    mean: torch.Tensor
    scale: torch.Tensor
    gain: torch.Tensor
    shortcut_weight: torch.Tensor
    shortcut_bias: torch.Tensor

    def __init__(self, width: int, embedding_width: int, labels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.projection = nn.Parameter(torch.zeros(embedding_width, width))
        # Calibration: RoBERTa deserves another trust with evidence than without.
        self.register_buffer("gain", torch.ones(1))
        # Solved in closed form, by `training.shortcut`.
        self.register_buffer("shortcut_weight", torch.zeros(labels, SUMMARY_PARTS * width))
        self.register_buffer("shortcut_bias", torch.zeros(labels))

    def embed(self, evidence: torch.Tensor) -> torch.Tensor:
        standard = (evidence - self.mean) / self.scale
        if self.training:
            # Drawn per clip and not per slot, as another voice or room would change it.
            per_clip = evidence[:, :1]
            kept = nn.functional.dropout(torch.ones_like(per_clip), _CHANNEL_DROPOUT)
            standard = torch.addcmul(torch.randn_like(per_clip) * _SHIFT, standard, kept)
        projected = nn.functional.linear(standard, self.projection) * len(self.mean) ** -0.5
        return projected * has_evidence(evidence)

    def voices(self, logits: torch.Tensor, summary: torch.Tensor) -> list[torch.Tensor]:
        """RoBERTa's calibrated logits, and the shortcut's."""
        shortcut = nn.functional.linear(summary, self.shortcut_weight, self.shortcut_bias)
        present = has_evidence(summary)
        return [torch.where(present, logits * self.gain, logits), shortcut * present]


class SlotClassifier(nn.Module):
    """A stock classifier, fed at each slot its candidates' mean embedding plus its evidence.

    On certain phones with no evidence, it gives the stock model's logits.
    """

    def __init__(self, stock: PreTrainedModel, evidence_width: int) -> None:
        super().__init__()
        self.stock = stock
        self.evidence_width = evidence_width
        sizes = stock.get_input_embeddings().embedding_dim, stock.config.num_labels
        self.evidence = EvidenceLayers(evidence_width, *sizes) if evidence_width else None
        self.templates: Templates | None = None

    def forward(
        self,
        ids: torch.Tensor,
        weights: torch.Tensor,
        attention_mask: torch.Tensor,
        evidence: torch.Tensor,
    ) -> dict[str, torch.Tensor]:
        embedded = (self.stock.get_input_embeddings()(ids) * weights[..., None]).sum(dim=2)
        if self.evidence is not None:
            embedded = embedded + self.evidence.embed(evidence)
        return {"logits": self.stock(inputs_embeds=embedded, attention_mask=attention_mask).logits}

    @torch.inference_mode()
    def run(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The `Forward` of `models.running`, on the CPU: this is too small to gain by a GPU."""
        tensors = {name: torch.from_numpy(array) for name, array in inputs.items()}
        with one_thread() if len(inputs["ids"]) == 1 else nullcontext():
            return [output.numpy() for output in self.opinions(**tensors)]

    def opinions(
        self, summary: torch.Tensor, sounds: torch.Tensor, **slots: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        logits = self(**slots)["logits"]
        shortcut = matched = torch.zeros_like(logits)
        nearness = torch.full_like(logits, FAMILIAR)
        if self.evidence is not None:
            logits, shortcut = self.evidence.voices(logits, summary)
        if self.templates is not None:
            matched, nearness = self.templates.judge(sounds)
        return torch.stack([logits, shortcut, matched], dim=1), nearness
