"""The student in torch: Whisper's first layers, remade for speed and for streams.

It runs at 25 frames a second, half of Whisper's rate. A frame attends only to its neighbours, and
knows them by their distance and not by their position, so a stream needs no beginning.
"""

from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from hf_phoneslu.recognizers.builtin.inventory import PHONES

LAYERS = 4
BEHIND, AHEAD = 25, 3  # the frames that each layer attends to
_POSITION = 40  # every frame is given this one of Whisper's positions
_PHONE_WIDTH = 320


def _distances(frames: int, device: torch.device) -> torch.Tensor:
    """For each query and key, the column of `distance_bias`. The outer two are out of reach."""
    places = torch.arange(frames, device=device)
    return (places - places[:, None]).clamp(-BEHIND - 1, AHEAD + 1) + BEHIND + 1


class Layer(nn.Module):
    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.whisper: Any = whisper
        self.heads = self.whisper.self_attn.num_heads
        self.distance_bias = nn.Parameter(torch.zeros(self.heads, BEHIND + 1 + AHEAD))

    def attention(self, x: torch.Tensor, bias: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Its weights, and the values that they mix."""
        normed, parts = self.whisper.self_attn_layer_norm(x), self.whisper.self_attn
        query, key, value = (
            project(normed).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (parts.q_proj, parts.k_proj, parts.v_proj)
        )
        return (query * query.shape[-1] ** -0.5 @ key.mT + bias).softmax(-1), value

    def bias(self, mask: torch.Tensor) -> torch.Tensor:
        table = F.pad(self.distance_bias, (1, 1), value=-1e4)
        return table[:, _distances(mask.shape[1], mask.device)] - 1e4 * ~mask[:, None, None]

    def forward(self, x: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        weights, values = self.attention(x, bias)
        x = x + self.whisper.self_attn.out_proj((weights @ values).transpose(1, 2).flatten(2))
        return x + self.whisper.fc2(F.gelu(self.whisper.fc1(self.whisper.final_layer_norm(x))))


class Student(nn.Module):
    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, whisper: Any, width: int) -> None:
        """`whisper` is a Whisper encoder, whose weights it takes over."""
        super().__init__()
        hidden = whisper.config.d_model
        self.conv1, self.conv2 = whisper.conv1, whisper.conv2
        self.position = nn.Parameter(whisper.embed_positions.weight[_POSITION].clone())
        self.layers: Any = nn.ModuleList(map(Layer, whisper.layers[:LAYERS]))
        self.register_buffer("mean", torch.zeros(hidden))
        self.register_buffer("scale", torch.ones(hidden))
        self.frames = nn.Linear(hidden, width)
        self.phones = nn.Sequential(
            nn.Linear(hidden, _PHONE_WIDTH), nn.GELU(), nn.Linear(_PHONE_WIDTH, len(PHONES) + 1)
        )

    def convolved(self, mel: torch.Tensor) -> torch.Tensor:
        """At Whisper's rate. The features bring their own margins, so nothing is padded."""
        x = mel
        for conv in (self.conv1, self.conv2):
            x = F.gelu(
                F.linear(
                    x.unfold(1, 3, conv.stride[0]).flatten(2), conv.weight.flatten(1), conv.bias
                )
            )
        return x

    def embedded(self, mel: torch.Tensor) -> torch.Tensor:
        return self.convolved(mel).unflatten(1, (-1, 2)).mean(2) + self.position

    def encode(self, mel: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = self.embedded(mel)
        for layer in self.layers:
            x = layer(x, layer.bias(mask))
        return (F.layer_norm(x, x.shape[-1:]) - self.mean) / self.scale

    def forward(self, mel: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The phones' logits and the frames."""
        hidden = self.encode(mel, mask)
        return self.phones(hidden), self.frames(hidden)

    @torch.no_grad()
    def imitate_positions(self, mel: torch.Tensor, positions: torch.Tensor) -> None:
        """Set each head's bias so that it looks as far, on average, as it did in Whisper."""
        ours = self.embedded(mel)
        theirs = self.convolved(mel) + positions[: 2 * ours.shape[1]]
        mask, unbiased = torch.ones(ours.shape[:2], dtype=torch.bool), torch.zeros(())

        def by_distance(weights: torch.Tensor) -> torch.Tensor:
            means = [weights.diagonal(d, 2, 3).mean((0, 2)) for d in range(-BEHIND, AHEAD + 1)]
            return (torch.stack(means, 1) + 1e-6).log()

        for layer in self.layers:
            wanted = by_distance(F.avg_pool2d(layer.attention(theirs, unbiased)[0], 2))
            for _ in range(4):
                error = wanted - by_distance(layer.attention(ours, layer.bias(mask))[0])
                layer.distance_bias += error - error.mean(1, keepdim=True)
            ours, theirs = layer(ours, layer.bias(mask)), layer(theirs, unbiased)
