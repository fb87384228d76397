"""Stock `transformers` checkpoints."""

import os
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from .._support.progress import quiet_transformers
from ..artifacts.folders import read_manifest
from ..artifacts.locating import local_or_hub
from ..errors import MALFORMED, explained
from ..tokenizer import MAX_PHONES, SPECIAL_TOKENS, TOKENIZER_FILE, vocabulary_of
from .architectures import arch_of

# What `transformers` raises for a checkpoint that is missing, damaged or of another kind.
LOADING_ERRORS = OSError, RuntimeError, SafetensorError, *MALFORMED


@dataclass(frozen=True)
class Start:
    """A saved model, pre-trained or fine-tuned, for another to begin from."""

    model: PreTrainedModel
    vocabulary: dict[str, int]
    recognizer: str | None
    folder: Path


def hf_tokenizer(tokenizer: Tokenizer) -> PreTrainedTokenizerFast:
    roles = "bos_token", "pad_token", "eos_token", "unk_token", "mask_token"
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=MAX_PHONES + 2,
        model_input_names=["input_ids", "attention_mask"],
        **dict(zip(roles, SPECIAL_TOKENS, strict=True)),
    )


def save_hf_model(folder: Path, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
    with explained(f"{folder}: could not be written", SafetensorError), quiet_transformers():
        model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def load_hf_model(folder: Path) -> PreTrainedModel:
    with explained(f"{folder}: the model is damaged", *LOADING_ERRORS):
        return _load(AutoModelForSequenceClassification, folder)


def load_start(name: str | os.PathLike[str]) -> Start:
    folder = local_or_hub(name, "model")
    manifest = read_manifest(folder, "model", "language model")
    with explained(f"{name}: the model is damaged", *LOADING_ERRORS):
        auto = AutoModelForSequenceClassification
        if manifest["kind"] == "language model":
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            auto = AutoModelForCausalLM if arch_of(config) == "cnn-lstm" else AutoModelForMaskedLM
        vocabulary = vocabulary_of((folder / TOKENIZER_FILE).read_bytes())
        return Start(_load(auto, folder), vocabulary, manifest["recognizer"], folder)


def _load(auto: type[PreTrainedModel], folder: Path) -> PreTrainedModel:
    with quiet_transformers():
        return auto.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
