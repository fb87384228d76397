"""The forward pass of an `AutoModelForCTC`."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from ..._support.devices import best_device
from ..._support.progress import quiet_transformers
from ...audio.decoding import Samples
from ...transcript import NO_PHONE, split_phones


class CtcNetwork:
    def __init__(self, source: str | Path, revision: str | None, device: str | None) -> None:
        options = {"revision": revision, "trust_remote_code": False}
        with quiet_transformers():
            model, report = AutoModelForCTC.from_pretrained(
                source, dtype=torch.float32, output_loading_info=True, disable_mmap=True, **options
            )
        # The embedding for masked frames serves only training, and many checkpoints lack it.
        if missing := [key for key in report["missing_keys"] if "masked_spec_embed" not in key]:
            raise ValueError(f"it has no weights for {min(missing)}")
        self._model = model.to(best_device(device))
        self._features = AutoFeatureExtractor.from_pretrained(source, **options)
        # Tokens are only read here, so a phoneme tokenizer need not start phonemizer.
        self._tokenizer = AutoTokenizer.from_pretrained(source, do_phonemize=False, **options)
        self.sample_rate: int = self._features.sampling_rate

        layers = (m for m in model.modules() if isinstance(m, torch.nn.Linear | torch.nn.Conv1d))
        *_, self._head = layers
        outputs, self.evidence_width = self._head.weight.shape[:2]
        phones = _phones(self._tokenizer, outputs, model.config.pad_token_id)
        self._spoken = np.array([phone != NO_PHONE for phone in phones])
        self.symbols = [NO_PHONE, *filter(None, phones)]

    @torch.inference_mode()
    def __call__(self, clip: Samples) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Posteriors over `symbols`, and the head's input as evidence, a row per frame."""
        inputs = self._features(clip, sampling_rate=self.sample_rate, return_tensors="pt")
        seen: list[torch.Tensor] = []
        with self._head.register_forward_pre_hook(lambda _, args: seen.append(args[0][0])):
            logits = self._model(**inputs.to(self._model.device)).logits[0].cpu()
        evidence = seen[0].T if isinstance(self._head, torch.nn.Conv1d) else seen[0]
        # The greatest and not the sum, so that the phones are still the greedy decoding.
        blank = logits[:, ~self._spoken].amax(dim=1, keepdim=True)
        posteriors = torch.cat([blank, logits[:, self._spoken]], dim=1).softmax(dim=1)
        return posteriors.numpy(), evidence.cpu().numpy()

    def save(self, folder: Path) -> None:
        with quiet_transformers():
            for part in (self._model, self._features, self._tokenizer):
                part.save_pretrained(folder)


def _phones(tokenizer: Any, outputs: int, blank: int) -> list[str]:
    """Each output's phone. The blank, special tokens and marks between words have none."""
    silent = {*tokenizer.all_special_tokens, "|"}
    tokens = {index: token for token, index in tokenizer.get_vocab().items() if token not in silent}
    tokens[blank] = NO_PHONE
    return ["".join(split_phones(tokens.get(i, "").replace("▁", " "))) for i in range(outputs)]
