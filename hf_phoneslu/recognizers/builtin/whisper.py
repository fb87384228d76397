"""The frozen Whisper encoder, run at each clip's true length."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open
from torch.nn.functional import gelu, layer_norm
from torch.nn.utils.rnn import pad_sequence
from transformers import WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from .whisper_files import WEIGHT_PREFIX, fetch


class Encoder(torch.nn.Module):
    """Whisper's own layers, without the padding to 30 seconds that its `forward` demands."""

    def __init__(self, layer_groups: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.layer_groups = layer_groups
        config = WhisperConfig.from_json_file(fetch("config.json"))
        config._attn_implementation = "sdpa"
        with torch.device("meta"):
            self.whisper = WhisperEncoder(config)
        with safe_open(fetch("model.safetensors"), "pt") as file:
            weights = {k: file.get_tensor(WEIGHT_PREFIX + k) for k in self.whisper.state_dict()}
        self.whisper.load_state_dict(weights, assign=True)
        self.eval().requires_grad_(False)

    def forward(self, mels: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """For a batch from `pad_mels`, the mean output of each group of layers, side by side."""
        whisper = self.whisper
        # The second convolution must see zeros past a clip's end, as it does without padding.
        hidden = gelu(whisper.conv1(mels)) * mask.repeat_interleave(2, dim=1)[:, None]
        hidden = gelu(whisper.conv2(hidden)).transpose(1, 2)
        hidden = (hidden + whisper.embed_positions.weight[: hidden.shape[1]]).contiguous()
        outputs = []
        for layer in whisper.layers:
            hidden = layer(hidden, mask[:, None, None])
            outputs.append(hidden)
        groups = (torch.stack([outputs[i] for i in group]).float() for group in self.layer_groups)
        return torch.cat([layer_norm(g, g.shape[-1:]).mean(dim=0) for g in groups], dim=-1)


def pad_mels(mels: Sequence[NDArray[np.float32]]) -> tuple[torch.Tensor, torch.Tensor]:
    """One (clips, mels, steps) tensor, and the mask of each clip's real output frames."""
    padded = pad_sequence([torch.from_numpy(m.T) for m in mels], batch_first=True)
    frames = torch.tensor([m.shape[1] // 2 for m in mels])
    return padded.transpose(1, 2), torch.arange(padded.shape[1] // 2) < frames[:, None]
