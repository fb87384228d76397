"""Format 1's Whisper encoder and head as one int8 graph, for one clip at a time.

It is written straight from their weights, in a moment, where tracing torch takes ten seconds.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from ..._support.onnx_graph import Graph, Weights, flat_kernel, under, weight_and_bias, windows_of
from ..._support.tensors import read_safetensors
from .whisper_files import WEIGHT_PREFIX, fetch


def build_graph(head_file: bytes) -> bytes:
    """From `mel` (1, steps, mels) to posteriors and evidence. Its metadata is the head's."""
    tensors, metadata = read_safetensors(head_file)
    config = json.loads(metadata["config"])
    head = {name: array.astype(np.float32) for name, array in tensors.items()}
    graph = Graph()
    whisper = json.loads(Path(fetch("config.json")).read_bytes())
    with safe_open(fetch("model.safetensors"), "np") as file:
        layers = _encoder(graph, lambda name: file.get_tensor(WEIGHT_PREFIX + name), whisper)
    ones = np.ones(whisper["d_model"], np.float32)
    groups = [
        graph("Mean", *(graph("LayerNormalization", layers[i], ones) for i in group))
        for group in config["layer_groups"]
    ]
    centred = graph("Sub", graph("Concat", *groups, axis=2), head["mean"])
    evidence = graph("Mul", centred, 1 / head["scale"])
    posteriors = graph("Softmax", _head(graph, evidence, head.__getitem__, config))
    return graph.serialized({"mel": np.float32}, [posteriors, evidence], metadata)


def _encoder(g: Graph, weights: Weights, config: dict[str, Any]) -> list[str]:
    """Each layer's output."""
    first, second = (flat_kernel(weights(f"conv{number}.weight")) for number in (1, 2))
    x = g("BiasGelu", g("MatMul", windows_of(g, "mel", 3, 1, 1), first.T), weights("conv1.bias"))
    x = g("BiasGelu", g.linear(windows_of(g, x, 3, 2, 1), second), weights("conv2.bias"))
    frames = g("Shape", x, start=1, end=2)
    x = g("Add", x, g("Slice", weights("embed_positions.weight"), [0], frames))
    outputs = []
    for number in range(config["encoder_layers"]):
        layer = under(weights, f"layers.{number}.")
        heads = config["encoder_attention_heads"]
        mixed = g("MultiHeadAttention", *attention_inputs(g, x, layer), num_heads=heads)
        x = layer_output(g, x, mixed, layer)
        outputs.append(x)
    return outputs


def attention_inputs(g: Graph, x: str, layer: Weights) -> list[str]:
    """The queries, keys and values of a Whisper layer."""
    matrix = np.concatenate([layer(f"self_attn.{part}_proj.weight") for part in "qkv"])
    query, value = (layer(f"self_attn.{part}_proj.bias") for part in "qv")
    bias = np.concatenate([query, np.zeros_like(query), value])
    normed = g("LayerNormalization", x, *weight_and_bias(layer, "self_attn_layer_norm"))
    return g.several("Split", 3, g.linear(normed, matrix, bias), axis=2, num_outputs=3)


def layer_output(g: Graph, x: str, mixed: str, layer: Weights) -> str:
    """The rest of a Whisper layer, from its input and what its attention has mixed."""
    x = g("Add", x, g.linear(mixed, *weight_and_bias(layer, "self_attn.out_proj")))
    normed = g("LayerNormalization", x, *weight_and_bias(layer, "final_layer_norm"))
    wide = g("Gelu", g.linear(normed, *weight_and_bias(layer, "fc1")))
    return g("Add", x, g.rowwise_linear(wide, *weight_and_bias(layer, "fc2")))


def _head(g: Graph, evidence: str, weights: Weights, config: dict[str, Any]) -> str:
    x, kernel = g.linear(evidence, *weight_and_bias(weights, "project")), config["kernel"]
    for number in range(config["blocks"]):
        block = under(weights, f"blocks.{number}.")
        normed = g(
            "Transpose", g("LayerNormalization", x, *weight_and_bias(block, "norm")), perm=[0, 2, 1]
        )
        shape = {"group": config["width"], "pads": [kernel // 2] * 2}
        context = g(
            "Transpose", g("Conv", normed, *weight_and_bias(block, "conv"), **shape), perm=[0, 2, 1]
        )
        wide = g("Gelu", g.linear(context, *weight_and_bias(block, "mix.0")))
        x = g("Add", x, g.linear(wide, *weight_and_bias(block, "mix.2")))
    weight, bias = weight_and_bias(weights, "output")
    return g(
        "Add",
        g("MatMul", g("LayerNormalization", x, *weight_and_bias(weights, "norm")), weight.T),
        bias,
    )
