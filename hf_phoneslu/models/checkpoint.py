"""Stock `transformers` checkpoints."""

import json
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
from ..artifacts.folders import MANIFEST, read_manifest
from ..artifacts.locating import local_or_hub
from ..errors import MALFORMED, PhonesluError, explained
from ..tokenizer import MAX_PHONES, SPECIAL_TOKENS, TOKENIZER_FILE, vocabulary_of
from .architectures import arch_of
from .cnn_lstm import CnnLstmConfig

# What `transformers` raises for a checkpoint that is missing, damaged or of another kind.
LOADING_ERRORS = OSError, RuntimeError, SafetensorError, *MALFORMED


@dataclass(frozen=True)
class Start:
    """A saved model, pre-trained or fine-tuned, for another to begin from."""

    model: PreTrainedModel
    vocabulary: dict[str, int]
    recognizer: str | None
    folder: Path
    labels: list[str]  # none for a language model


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
    """One of our models, or a checkpoint that a bare `Trainer` has made from one."""
    folder, recognizer = local_or_hub(name, "model"), None
    if bare := not (folder / MANIFEST).exists() and _bare_checkpoint(folder):
        folder = bare
    else:
        recognizer = read_manifest(folder, "model", "language model")["recognizer"]
        if not (folder / TOKENIZER_FILE).exists():
            raise PhonesluError(f"{name}: has no network to start from; train without --from")
    with explained(f"{name}: the model is damaged", *LOADING_ERRORS):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if not (folder / TOKENIZER_FILE).exists():
            raise PhonesluError(f"{name}: has no tokenizer; save it with tokenizer.save_pretrained")
        ours = config.model_type in ("roberta", CnnLstmConfig.model_type)
        if not ours or not _is_of_phones(folder) or getattr(config, "hidden_act", "gelu") != "gelu":
            raise PhonesluError(f"{name}: is not a RoBERTa or a CNN+LSTM of phones")
        if config.architectures[0].endswith("ForSequenceClassification"):
            auto, labels = AutoModelForSequenceClassification, list(config.id2label.values())
        else:
            lstm = arch_of(config) == "cnn-lstm"
            auto, labels = AutoModelForCausalLM if lstm else AutoModelForMaskedLM, []
        vocabulary = vocabulary_of((folder / TOKENIZER_FILE).read_bytes())
        return Start(_load(auto, folder), vocabulary, recognizer, folder, labels)


def _bare_checkpoint(folder: Path) -> Path | None:
    """`Trainer` leaves only `checkpoint-N` folders in its own, unless it is asked to save."""
    found = [
        folder,
        *sorted(folder.glob("checkpoint-*"), key=lambda p: (len(p.name), p.name))[::-1],
    ]
    return next((path for path in found if (path / "config.json").is_file()), None)


def _is_of_phones(folder: Path) -> bool:
    model = json.loads((folder / TOKENIZER_FILE).read_bytes())["model"]
    specials = {token: index for index, token in enumerate(SPECIAL_TOKENS)}
    return model["type"] == "WordLevel" and specials.items() <= model["vocab"].items()


def _load(auto: type[PreTrainedModel], folder: Path) -> PreTrainedModel:
    with quiet_transformers():
        # On Windows, a mapped file would keep its folder from being replaced.
        return auto.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, disable_mmap=True
        )
