"""New networks by name, and new networks that begin from a saved one."""

import copy
from collections.abc import Sequence

import torch
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSequenceClassification,
    PreTrainedConfig,
    PreTrainedModel,
)

from ..errors import PhonesluError
from ..tokenizer import SPECIAL_TOKENS
from .cnn_lstm import CnnLstmConfig, CnnLstmForCausalLM, CnnLstmForSequenceClassification
from .roberta import PRESETS, roberta_config, start_local

AutoConfig.register(CnnLstmConfig.model_type, CnnLstmConfig)
CnnLstmConfig.register_for_auto_class()
for _auto, _model in (
    (AutoModelForSequenceClassification, CnnLstmForSequenceClassification),
    (AutoModelForCausalLM, CnnLstmForCausalLM),
):
    _auto.register(CnnLstmConfig, _model)
    _model.register_for_auto_class(_auto)


def new_config(arch: str | None, preset: str | None) -> PreTrainedConfig:
    """By default, the small RoBERTa. The CNN+LSTM has one size, which is the paper's."""
    if preset not in (None, *PRESETS):
        raise PhonesluError(f"{preset}: not a preset; the choices are {', '.join(PRESETS)}")
    if arch in (None, "roberta"):
        return roberta_config(preset or "small")
    if arch == "cnn-lstm":
        return CnnLstmConfig()
    raise PhonesluError(f"{arch}: not an architecture; the choices are roberta, cnn-lstm")


def arch_of(config: PreTrainedConfig) -> str:
    return "cnn-lstm" if isinstance(config, CnnLstmConfig) else "roberta"


def new_language_model(config: PreTrainedConfig, vocabulary_size: int) -> PreTrainedModel:
    auto = AutoModelForCausalLM if arch_of(config) == "cnn-lstm" else AutoModelForMaskedLM
    return _new(auto, config, vocab_size=vocabulary_size)


def new_classifier(
    config: PreTrainedConfig,
    vocabulary_size: int,
    labels: Sequence[str],
    start: PreTrainedModel | None = None,
) -> PreTrainedModel:
    """With `start`, whose phones must open the vocabulary, only its labels are forgotten."""
    model = _new(
        AutoModelForSequenceClassification,
        config,
        vocab_size=vocabulary_size,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
    )
    if start is not None:
        _inherit(model, start)
    return model


def output_layer(classifier: PreTrainedModel) -> torch.nn.Linear:
    return getattr(classifier.classifier, "out_proj", classifier.classifier)


def _new(auto: type, config: PreTrainedConfig, **changes: object) -> PreTrainedModel:
    config = copy.deepcopy(config)
    config.update(changes)
    vars(config).pop("auto_map", None)  # names the classes of the model that it came from
    model = auto.from_config(config, trust_remote_code=False)  # type: ignore[attr-defined]
    if getattr(config, "local_start", False):
        start_local(model.roberta)
    return model


@torch.no_grad()
def _inherit(model: PreTrainedModel, start: PreTrainedModel) -> None:
    body = {
        name: tensor
        for name, tensor in start.state_dict().items()
        if not name.startswith("classifier.") and "word_embeddings" not in name
    }
    model.load_state_dict(body, strict=False)
    known, table = start.get_input_embeddings().weight, model.get_input_embeddings().weight
    # A new phone starts as a draw from the spread of the known ones.
    deviation, mean = torch.std_mean(known[len(SPECIAL_TOKENS) :], dim=0, correction=0)
    table.copy_(mean + deviation * torch.randn_like(table))
    table[: len(known)] = known
