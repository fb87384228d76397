"""The IPA CTC head that sits on the frozen encoder, and its file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn


@dataclass(frozen=True)
class HeadConfig:
    phones: list[str]  # output 0 is the CTC blank, and these follow
    layer_groups: list[list[int]]  # the encoder layers that the head reads, counted from 0
    inputs: int
    width: int
    blocks: int
    kernel: int


class _Block(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.conv = nn.Conv1d(width, width, kernel, padding=kernel // 2, groups=width)
        self.mix = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        context = self.conv((self.norm(hidden) * mask[..., None]).transpose(1, 2))
        return hidden + self.mix(context.transpose(1, 2))


class PhoneHead(nn.Module):
    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, config: HeadConfig) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(config.inputs))
        self.register_buffer("scale", torch.ones(config.inputs))
        self.project = nn.Linear(config.inputs, config.width)
        self.blocks = nn.ModuleList(
            _Block(config.width, config.kernel) for _ in range(config.blocks)
        )
        self.norm = nn.LayerNorm(config.width)
        self.output = nn.Linear(config.width, len(config.phones) + 1)

    def standardize(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self.mean) / self.scale

    def forward(self, standardized: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        hidden = self.project(standardized)
        for block in self.blocks:
            hidden = block(hidden, mask)
        return self.output(self.norm(hidden))

    def save(self, path: Path) -> None:
        weights = {name: tensor.half() for name, tensor in self.state_dict().items()}
        save_file(weights, path, metadata={"config": json.dumps(asdict(self.config))})

    @classmethod
    def load(cls, path: Path) -> "PhoneHead":
        with safe_open(path, "pt") as file, torch.device("meta"):
            head = cls(HeadConfig(**json.loads(file.metadata()["config"])))
        with safe_open(path, "pt") as file:
            weights = {name: file.get_tensor(name).float() for name in head.state_dict()}
        head.load_state_dict(weights, assign=True)
        return head.eval().requires_grad_(False)
