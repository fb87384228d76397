"""One-sided Shampoo (Gupta et al. 2018), for the student's matrices.

Whisper's activations have a few huge directions, which AdamW's steps mostly shake.
"""

from typing import Any

import torch

from hf_phoneslu._support.devices import fastest_dtype

_MOMENTUM = 0.9
_GRAM_EVERY, _ROOT_EVERY = 3, 36  # steps; more often would cost more than it gains
_GRAM_DECAY = 0.94
_DAMPING = 1e-2
_STEP_SIZE = 0.2  # a usual AdamW step's, for each unit of learning rate


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, fastest_dtype(device) == torch.bfloat16)


class Shampoo(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                self._update(weight, group["lr"])

    def _update(self, weight: Any, rate: float) -> None:
        matrix, gradient = weight.flatten(1), weight.grad.flatten(1)
        if len(matrix) < matrix.shape[1]:  # the shorter side is the one to precondition
            matrix, gradient = matrix.T, gradient.T
        state = self.state[weight]
        if not state:
            gram = gradient.new_zeros(matrix.shape[1], matrix.shape[1])
            state.update(count=0, momentum=torch.zeros_like(gradient), gram=gram)
        if state["count"] % _GRAM_EVERY == 0:
            state["gram"].addmm_(gradient.T, gradient, beta=_GRAM_DECAY)
        if state["count"] % _ROOT_EVERY == 0:
            values, axes = torch.linalg.eigh(state["gram"])
            state["root"] = axes * (values + _DAMPING * values.mean() + 1e-20).rsqrt() @ axes.T
        state["count"] += 1
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        # In the weight's own layout, which makes the sum below several times as quick.
        root = state["root"]
        with mixed_precision(weight.device):
            update = (momentum @ root if matrix.is_contiguous() else (root @ momentum.T).T).float()
        size = update.norm().item() / update.numel() ** 0.5
        matrix.sub_(update, alpha=rate * _STEP_SIZE / (size + 1e-20))
