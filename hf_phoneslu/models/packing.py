"""Training a stock BERT or RoBERTa without the arithmetic that cannot change its loss.

Several utterances share each row of a batch, unseen by one another, so little of it is padding.
And the last layer finishes only the positions that the head reads.
"""

import heapq
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import PreTrainedModel

_NO_LABEL = -100
_FULL = 0.75
_SHORT = 512
_UNSEEN = -1e4  # added to attention scores


@contextmanager
def packed(model: PreTrainedModel) -> Iterator[Callable[[torch.Tensor], torch.Tensor] | None]:
    """Within this, `model` takes right-padded batches as ever, and gives the same loss.

    A classifier's logits are the same too. A masked language model's cover the labelled tokens.
    The function given picks the last batch's inputs to the last layer, by a mask of its tokens.
    """
    if not hasattr(model.base_model, "encoder"):
        yield None
        return
    first_position = getattr(model.base_model.embeddings, "padding_idx", -1) + 1
    usual = model.config._attn_implementation
    read = grid = states = torch.empty(0)

    def attend(kernel: str) -> None:
        if model.config._attn_implementation != kernel:
            model.set_attn_implementation(kernel)

    def pack(_: Any, args: tuple, inputs: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        nonlocal read, grid
        real = inputs["attention_mask"].bool()
        starts, shape = _layout(real.sum(dim=1).tolist())
        # On a CPU the fused kernel is the slower on short rows, and its 16-bit gradient crawls.
        attend("eager" if real.device.type == "cpu" and shape[1] <= _SHORT else usual)
        read = torch.tensor(starts, device=real.device)
        utterance, position = real.nonzero(as_tuple=True)
        grid = read[:, None] + torch.arange(real.shape[1], device=real.device)
        places = grid[real]

        def laid_out(values: torch.Tensor) -> torch.Tensor:
            line = values.new_zeros(shape[0] * shape[1], *values.shape[1:])
            return line.index_copy(0, places, values).unflatten(0, shape)

        owner = laid_out(utterance + 1)
        tokens = ("input_ids", "inputs_embeds", "token_type_ids")
        inputs = inputs | {
            **{name: laid_out(inputs[name][real]) for name in tokens if name in inputs},
            "position_ids": laid_out(position + first_position),
            "attention_mask": _lowered(owner[:, None, :, None] != owner[:, None, None, :])
            * _UNSEEN,
        }
        if (labels := inputs.get("labels")) is not None and labels.ndim == 2:
            labelled = labels[real] != _NO_LABEL
            read, inputs["labels"] = places[labelled], labels[real][labelled, None]
        return args, inputs

    def keep_read(_: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
        nonlocal states
        attended, states = (tensor.flatten(0, 1) for tensor in inputs)
        return attended.index_select(0, read)[:, None], states.index_select(0, read)[:, None]

    last = model.base_model.encoder.layer[-1].attention.output
    with (
        model.register_forward_pre_hook(pack, with_kwargs=True),
        model.base_model.embeddings.register_forward_hook(lambda _, __, states: _lowered(states)),
        last.register_forward_pre_hook(keep_read),
    ):
        yield lambda tokens: states.index_select(0, grid[tokens])
    attend(usual)


def _lowered(values: torch.Tensor) -> torch.Tensor:
    """On a CPU, autocast's conversions to and from 32 bits cost more than 16-bit products."""
    return values.bfloat16() if torch.is_autocast_enabled("cpu") else values


def _rounded(size: int) -> int:
    """Up to the next number that has three significant bits."""
    step = 1 << max(size.bit_length() - 3, 1)
    return -(-size // step) * step


def _layout(lengths: list[int]) -> tuple[list[int], tuple[int, int]]:
    """Where each utterance starts in the flattened rows, and their shape."""
    count = sum(lengths) // max(lengths)
    # Rows twice as wide double the work of attention, which a little less padding does not repay.
    count = len(lengths) if count >= _FULL * len(lengths) else max(1, min(count, len(lengths) // 2))
    rows = [(0, row) for row in range(count)]
    places = {}
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        filled, row = places[index] = rows[0]
        heapq.heapreplace(rows, (filled + lengths[index], row))
    # A CPU compiles its 16-bit products anew for each shape, so there must be few shapes.
    width = _rounded(max(rows)[0])
    return [places[i][1] * width + places[i][0] for i in range(len(lengths))], (len(rows), width)
