"""Muon (Jordan et al. 2024) for a small RoBERTa's matrices, and AdamW for its other weights.

`torch.optim.Muon` takes one matrix at a time, always in 16 bits, which many CPUs emulate.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from transformers import PreTrainedConfig

from .._support.devices import fastest_dtype
from ..models.architectures import arch_of

_MOMENTUM = 0.95
_RATE = 2.0  # as a multiple of AdamW's
_WIDEST = 256  # past this, its iterations cost more than the step that they improve
_ROUNDS = 5
_POLYNOMIAL = 3.4445, -4.775, 2.0315


def optimizer_for(
    model: torch.nn.Module, config: PreTrainedConfig, arguments: Mapping[str, Any]
) -> torch.optim.Optimizer | None:
    """None leaves the choice to `Trainer`: for other networks, and if the user speaks of it."""
    chosen = any(name.startswith(("optim", "adam_", "deepspeed", "fsdp")) for name in arguments)
    if chosen or arch_of(config) != "roberta" or config.hidden_size > _WIDEST:
        return None
    return MuonAdamW(model, arguments["learning_rate"], arguments["weight_decay"])


class MuonAdamW(torch.optim.AdamW):
    def __init__(self, model: torch.nn.Module, lr: float, weight_decay: float) -> None:
        kinds = defaultdict(list)
        for name, weight in model.named_parameters():
            matrix = weight.ndim == 2 and ".encoder." in name
            kinds[weight.ndim > 1, weight.shape if matrix else None].append(weight)
        groups = [
            {"params": weights, "weight_decay": weight_decay * decays, "muon": bool(shape)}
            for (decays, shape), weights in kinds.items()
        ]
        super().__init__(groups, lr, fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        # `GradScaler` leaves it to a fused optimiser to skip a step whose gradients overflowed.
        overflowed = bool(getattr(self, "found_inf", None))
        for group in filter(lambda group: group["muon"], self.param_groups):
            if not overflowed:
                self._muon_step(group["params"], _RATE * group["lr"], group["weight_decay"])
            for weight in group["params"]:
                weight.grad = None  # so that AdamW passes over it
        return super().step(closure)

    def _muon_step(self, weights: list[Any], rate: float, decay: float) -> None:
        gradients = torch.stack([weight.grad for weight in weights])
        if (loss_scale := getattr(self, "grad_scale", None)) is not None:
            gradients /= loss_scale
        state = self.state[weights[0]]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(gradients))
        state["momentum"].lerp_(gradients, 1 - _MOMENTUM)
        updates = orthogonalized(gradients.lerp_(state["momentum"], _MOMENTUM))
        # To the size of a usual AdamW update.
        scale = 0.2 * max(gradients.shape[1:]) ** 0.5
        for weight, update in zip(weights, updates, strict=True):
            weight.mul_(1 - rate * decay).sub_(update, alpha=rate * scale)


def orthogonalized(matrices: torch.Tensor) -> torch.Tensor:
    """Each matrix with its singular values pushed towards 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x.bfloat16() if fastest_dtype(x.device) == torch.bfloat16 else x
    a, b, c = _POLYNOMIAL
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()
