"""The CNN+LSTM of Gupta et al. (2021), and the language model that pre-trains its embedding.

This file is copied into saved models as their remote code, so it imports nothing of the package.
"""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import cross_entropy
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import CausalLMOutput, SequenceClassifierOutput


class CnnLstmConfig(PreTrainedConfig):
    model_type = "phoneslu-cnn-lstm"

    vocab_size: int = 5
    hidden_size: int = 128  # of the embedding and of the LSTM
    filters: int = 128  # for each kernel size
    kernel_sizes: list[int] | tuple[int, ...] = (3, 5)
    pad_token_id: int = 1


class CnnLstmPreTrainedModel(PreTrainedModel):
    config_class = CnnLstmConfig
    _input_embed_layer = "word_embeddings"

    def _init_weights(self, module: nn.Module) -> None:
        """PyTorch's own starting weights, in place of a transformer's."""
        if isinstance(module, nn.Embedding | nn.Conv1d | nn.LSTM | nn.Linear):
            module.reset_parameters()
        else:
            super()._init_weights(module)


class CnnLstmForSequenceClassification(CnnLstmPreTrainedModel):
    """Padding, on either side, changes no answer and no batch statistic."""

    def __init__(self, config: CnnLstmConfig) -> None:
        super().__init__(config)
        width, channels = config.hidden_size, config.filters * len(config.kernel_sizes)
        self.word_embeddings = nn.Embedding(config.vocab_size, width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, config.filters, size, padding=size // 2)
            for size in config.kernel_sizes
        )
        self.norm = nn.BatchNorm1d(channels)
        self.lstm = nn.LSTM(channels, width, batch_first=True)
        self.classifier = nn.Linear(width, config.num_labels)
        self.post_init()

    def forward(
        self,
        input_ids: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        inputs_embeds: torch.Tensor | None = None,
        labels: torch.Tensor | None = None,
        return_dict: bool = True,
    ) -> SequenceClassifierOutput:
        embedded = self.word_embeddings(input_ids) if inputs_embeds is None else inputs_embeds
        if attention_mask is not None:
            real = attention_mask.bool()
        elif input_ids is not None:
            real = input_ids != self.config.pad_token_id
        else:
            real = embedded.new_ones(embedded.shape[:2], dtype=torch.bool)

        embedded = (embedded * real[..., None]).transpose(1, 2)
        features = torch.cat([conv(embedded) for conv in self.convolutions], 1).transpose(1, 2)
        if self.training:
            features = features.masked_scatter(real[..., None], self.norm(features[real]))
        else:
            features = self.norm(features.transpose(1, 2)).transpose(1, 2)

        # Each row starts at the left edge, so the LSTM has met no padding by its last phone.
        rows = torch.arange(real.shape[0], device=real.device)
        steps = torch.arange(real.shape[1], device=real.device)
        order = torch.where(real, steps, steps + real.shape[1]).argsort(dim=1)
        states, _ = self.lstm(features[rows[:, None], order].relu())
        logits = self.classifier(states[rows, real.sum(dim=1) - 1])
        loss = None if labels is None else cross_entropy(logits, labels)
        output = SequenceClassifierOutput(loss=loss, logits=logits)
        return output if return_dict else output.to_tuple()


class CnnLstmForCausalLM(CnnLstmPreTrainedModel):
    """Predicts each next phone of right-padded rows. The classifier takes only its embedding."""

    accepts_loss_kwargs = False

    def __init__(self, config: CnnLstmConfig) -> None:
        super().__init__(config)
        self.word_embeddings = nn.Embedding(config.vocab_size, config.hidden_size)
        self.predictor = nn.LSTM(config.hidden_size, config.hidden_size, batch_first=True)
        self.bias = nn.Parameter(torch.zeros(config.vocab_size))
        self.post_init()

    def forward(
        self, input_ids: torch.Tensor, labels: torch.Tensor | None = None, **_: Any
    ) -> CausalLMOutput:
        states = self.predictor(self.word_embeddings(input_ids))[0]
        logits = nn.functional.linear(states, self.word_embeddings.weight, self.bias)
        if labels is None:
            return CausalLMOutput(logits=logits)
        loss = cross_entropy(logits[:, :-1].flatten(0, 1), labels[:, 1:].flatten())
        return CausalLMOutput(loss=loss, logits=logits)
