"""The network in training, with a way in for what a phone string cannot say."""

import torch
from torch import nn
from transformers import PreTrainedModel

_CHANNEL_DROPOUT = 0.3
_SHIFT = 0.3


class EvidenceProjection(nn.Module):
    """All that the network learns beside its stock checkpoint."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, width: int, embedding_width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.projection = nn.Parameter(torch.zeros(embedding_width, width))

    def forward(self, evidence: torch.Tensor) -> torch.Tensor:
        standard = (evidence - self.mean) / self.scale
        if self.training:
            # Drawn per clip and not per token, as another voice or room would change it.
            per_clip = evidence[:, :1]
            kept = nn.functional.dropout(torch.ones_like(per_clip), _CHANNEL_DROPOUT)
            standard = torch.addcmul(torch.randn_like(per_clip) * _SHIFT, standard, kept)
        return nn.functional.linear(standard, self.projection) * len(self.mean) ** -0.5


class TranscriptClassifier(nn.Module):
    """A stock classifier, fed at each token its candidates' mean embedding plus its evidence.

    On certain phones with no evidence, it gives the stock model's logits.
    """

    def __init__(self, hf_model: PreTrainedModel, evidence_width: int) -> None:
        super().__init__()
        self.hf_model = hf_model
        width = hf_model.get_input_embeddings().embedding_dim
        self.evidence = EvidenceProjection(evidence_width, width) if evidence_width else None

    def forward(
        self,
        ids: torch.Tensor,
        weights: torch.Tensor,
        attention_mask: torch.Tensor,
        evidence: torch.Tensor,
        evidence_mask: torch.Tensor,
    ) -> torch.Tensor:
        embedded = (self.hf_model.get_input_embeddings()(ids) * weights[..., None]).sum(dim=2)
        if self.evidence is not None:
            embedded = embedded + self.evidence(evidence) * evidence_mask
        return self.hf_model(inputs_embeds=embedded, attention_mask=attention_mask).logits
