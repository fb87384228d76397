"""A model's files: a stock `transformers` checkpoint, with any evidence layers beside it."""

import os
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from ..errors import explained
from ..files import local_or_hub
from ..quiet import quiet_transformers
from ..storage import read_manifest
from ..tokenizer import MAX_PHONES, SPECIAL_TOKENS, read_vocabulary
from .architectures import arch_of
from .evidence import SlotClassifier
from .templates import Templates

_EVIDENCE_FILE = "evidence.safetensors"
_TEMPLATES_FILE = "templates.safetensors"


@dataclass(frozen=True)
class Start:
    """A saved model, pre-trained or fine-tuned, for another to begin from."""

    model: PreTrainedModel
    vocabulary: dict[str, int]
    recognizer: str | None
    folder: Path


def stock_tokenizer(tokenizer: Tokenizer) -> PreTrainedTokenizerFast:
    roles = "bos_token", "pad_token", "eos_token", "unk_token", "mask_token"
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_max_length=MAX_PHONES + 2,
        model_input_names=["input_ids", "attention_mask"],
        **dict(zip(roles, SPECIAL_TOKENS, strict=True)),
    )


def save_stock(folder: Path, model: PreTrainedModel, tokenizer: PreTrainedTokenizerFast) -> None:
    with quiet_transformers():
        model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def save_classifier(folder: Path, classifier: SlotClassifier, tokenizer: Tokenizer) -> None:
    save_stock(folder, classifier.stock, stock_tokenizer(tokenizer))
    if classifier.evidence is not None:
        save_file(classifier.evidence.state_dict(), folder / _EVIDENCE_FILE)
    if classifier.templates is not None:
        save_file(vars(classifier.templates), folder / _TEMPLATES_FILE)


def load_stock(folder: Path) -> PreTrainedModel:
    with explained(f"{folder}: the model is damaged"):
        return _load(AutoModelForSequenceClassification, folder)


def load_classifier(folder: Path, stock: PreTrainedModel, evidence_width: int) -> SlotClassifier:
    classifier = SlotClassifier(stock, evidence_width)
    if classifier.evidence is not None:
        classifier.evidence.load_state_dict(load_file(folder / _EVIDENCE_FILE))
        classifier.templates = Templates(**load_file(folder / _TEMPLATES_FILE))
    return classifier.eval()


def load_start(name: str | os.PathLike[str]) -> Start:
    folder = local_or_hub(name, "model")
    manifest = read_manifest(folder, "model", "language model")
    with explained(f"{name}: the model is damaged"):
        auto = AutoModelForSequenceClassification
        if manifest["kind"] == "language model":
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            auto = AutoModelForCausalLM if arch_of(config) == "cnn-lstm" else AutoModelForMaskedLM
        return Start(_load(auto, folder), read_vocabulary(folder), manifest["recognizer"], folder)


def _load(auto: type[PreTrainedModel], folder: Path) -> PreTrainedModel:
    with quiet_transformers():
        return auto.from_pretrained(folder, use_safetensors=True, trust_remote_code=False)
