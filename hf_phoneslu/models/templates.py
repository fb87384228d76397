"""How much a clip sounds like each label, whatever the other labels are.

A classifier only says which label is nearest. This also says when none is near.
"""

from dataclasses import dataclass

import torch
from torch.nn.functional import normalize, pad

from .running import FAMILIAR

# A lead of this much over the edge, as a share of it, is e times as likely a command as not.
_SOFTNESS = 0.1
_RIVALS = 4
_RIVALS_WEIGHT = 0.7


def has_evidence(features: torch.Tensor) -> torch.Tensor:
    """Missing evidence arrives as zeros, and must leave the stock model's answer as it is."""
    return features[..., :8].ne(0).any(dim=-1, keepdim=True)


def lead(likeness: torch.Tensor) -> torch.Tensor:
    """Likeness less most of the runners-up's, which noise lowers too and other speech does not."""
    rivals = pad(likeness, (0, _RIVALS)).topk(_RIVALS + 1).values[:, 1:]
    return likeness - _RIVALS_WEIGHT * rivals.mean(dim=1, keepdim=True)


@dataclass(frozen=True)
class Space:
    """Evidence, with the ways in which one sound varies between recordings played down."""

    mean: torch.Tensor
    scale: torch.Tensor
    axes: torch.Tensor  # (axes, width), each as long as the root of the share to take away

    def __call__(self, sounds: torch.Tensor) -> torch.Tensor:
        standard = (sounds - self.mean) / self.scale
        return normalize(standard - standard @ self.axes.T @ self.axes, dim=-1)


@dataclass(frozen=True)
class Templates(Space):
    states: torch.Tensor  # (labels, states, width): each label's typical sounds
    shares: torch.Tensor  # (labels, states): how much of the label each is; 0 for padding
    gain: torch.Tensor  # from likeness to logits
    edges: torch.Tensor  # (labels,): the least `lead` of a command

    def likeness(self, sounds: torch.Tensor) -> torch.Tensor:
        """(clips, labels), up to 1 where the clip has the label's sounds and no others."""
        real = has_evidence(sounds)
        cosines = torch.einsum("csw,lkw->cslk", self(sounds) * real, self.states)
        expected = cosines.amax(dim=3).sum(dim=1) / real.sum(dim=1).clamp(min=1)
        present = torch.where(real[..., None], cosines, -1).amax(dim=1)
        return (expected + (present * self.shares).sum(dim=2)) / 2

    def judge(self, sounds: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits, and for each label the log odds that the clip is near enough to it."""
        likeness, heard = self.likeness(sounds), has_evidence(sounds[:, 0])
        nearness = (lead(likeness) / self.edges - 1) / _SOFTNESS
        return likeness * self.gain * heard, torch.where(heard, nearness, FAMILIAR)
