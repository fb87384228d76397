"""RoBERTa's named sizes. Only initial weights differ from the stock model's."""

from typing import Any

import torch
from transformers import RobertaConfig, RobertaModel

from ..tokenizer import BOS, EOS, MAX_PHONES, PAD

_OFFSETS = (-2, -1, 1, 2)  # one for each attention head
_EMBEDDING_STD = 0.2
_FOCUS = 1.8

_SMALL = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": len(_OFFSETS),
    "initializer_range": 0.05,
    # Dropout is slow on a CPU; noise on the input does its work.
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
    "local_start": True,
}
PRESETS: dict[str, dict[str, Any]] = {
    "small": _SMALL,
    "medium": _SMALL | {"num_hidden_layers": 3},
    "paper": {
        "hidden_size": 768,
        "intermediate_size": 3072,
        "num_hidden_layers": 6,
        "num_attention_heads": 12,
    },
}


def roberta_config(preset: str) -> RobertaConfig:
    return RobertaConfig(
        # Two more for <s> and </s>, and two because RoBERTa counts positions from PAD + 1.
        max_position_embeddings=MAX_PHONES + 4,
        type_vocab_size=1,
        bos_token_id=BOS,
        pad_token_id=PAD,
        eos_token_id=EOS,
        **PRESETS[preset],
    )


@torch.no_grad()
def start_local(model: RobertaModel) -> None:
    """Begin with each head of the first layer looking at one neighbouring phone.

    A few hundred clips are too few for attention to discover order by itself.
    """
    embeddings = model.embeddings
    size = model.config.hidden_size // len(_OFFSETS)
    embeddings.word_embeddings.weight.normal_(std=_EMBEDDING_STD)
    embeddings.word_embeddings.weight[:, :size] = 0
    embeddings.word_embeddings.weight[PAD] = 0
    embeddings.token_type_embeddings.weight.zero_()

    # Positions are sinusoids, in dimensions of their own.
    rates = 1.6 * torch.logspace(0, -1.1, size // 2)
    positions = embeddings.position_embeddings.weight.zero_()
    angles = torch.arange(len(positions))[:, None] * rates
    positions[:, :size] = torch.cat([angles.sin(), angles.cos()], dim=1) * _EMBEDDING_STD * 2**0.5

    # A query is its position turned by the head's offset, so it matches that neighbour's key.
    attention = model.encoder.layer[0].attention.self
    for head, offset in enumerate(_OFFSETS):
        cos, sin = torch.diag((offset * rates).cos()), torch.diag((offset * rates).sin())
        turn = torch.cat([torch.cat([cos, sin], dim=1), torch.cat([-sin, cos], dim=1)])
        rows = slice(head * size, (head + 1) * size)
        attention.query.weight[rows, :size] += _FOCUS * turn
        attention.key.weight[rows, :size] += _FOCUS * torch.eye(size)
