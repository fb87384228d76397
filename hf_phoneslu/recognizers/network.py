"""The built-in recogniser's forward pass on a GPU, in torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ..devices import fastest_dtype
from ..errors import explained
from .head import PhoneHead
from .whisper import Encoder, pad_mels


class PhoneNetwork:
    batch_frames = 16_000

    def __init__(self, head_path: Path, device: torch.device) -> None:
        self._device = device
        self._dtype = fastest_dtype(self._device)
        with explained(f"{head_path}: damaged"):
            self._head = PhoneHead.load(head_path).to(self._device)
        config = self._head.config
        self._encoder = Encoder(config.layer_groups).to(self._device, self._dtype)
        self.phones = config.phones
        self.evidence_width = config.inputs

    @torch.inference_mode()
    def __call__(
        self, mels: Sequence[NDArray[np.float32]]
    ) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Each clip's posteriors and evidence, a row per frame."""
        padded, mask = pad_mels(mels)
        mask = mask.to(self._device)
        evidence = self._head.standardize(self._encoder(padded.to(self._device, self._dtype), mask))
        posteriors = self._head(evidence, mask).softmax(dim=-1)
        outputs = zip(mels, posteriors.cpu().numpy(), evidence.cpu().numpy(), strict=True)
        return [(p[: mel.shape[1] // 2], e[: mel.shape[1] // 2]) for mel, p, e in outputs]
