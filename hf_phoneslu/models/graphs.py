"""A trained network as an ONNX graph, for one transcript at a time.

It is written straight from the weights, in a moment, where torch takes seconds even to import.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._support.onnx_graph import Graph, Weights, under, weight_and_bias

_LSTM_GATES = [0, 3, 1, 2]  # torch's, in ONNX's order


def classifier_graph(
    config: Mapping[str, Any], weights: Weights, evidence: Mapping[str, np.ndarray] | None
) -> bytes:
    """From the arrays of `collate` to the logits of `TranscriptClassifier`."""
    roberta = config["model_type"] == "roberta"
    g, inputs = Graph(), {"ids": np.int64, "weights": np.float32}
    table = weights("roberta.embeddings." * roberta + "word_embeddings.weight")
    x = g("Einsum", g("Gather", table, "ids"), "weights", equation="btch,btc->bth")
    if evidence:
        inputs |= {"evidence": np.float32, "evidence_mask": np.float32}
        matrix = evidence["projection"] / evidence["scale"] * len(evidence["mean"]) ** -0.5
        projected = g("MatMul", g("Sub", "evidence", evidence["mean"]), matrix.T)
        x = g("Add", x, g("Mul", projected, "evidence_mask"))
    logits = (_roberta if roberta else _cnn_lstm)(g, x, config, weights)
    return g.serialized(inputs, [g("Reshape", logits, [-1])], {})


def _roberta(g: Graph, x: str, config: Mapping[str, Any], weights: Weights) -> str:
    def linear(x: str, name: str) -> str:
        return g.float_linear(x, *weight_and_bias(weights, name))

    def normed(x: str, name: str) -> str:
        parameters = weight_and_bias(weights, f"{name}.LayerNorm")
        return g("LayerNormalization", x, *parameters, epsilon=config["layer_norm_eps"])

    embeddings = under(weights, "roberta.embeddings.")
    positions = embeddings("position_embeddings.weight")[config["pad_token_id"] + 1 :]
    positions = positions + embeddings("token_type_embeddings.weight")[0]
    x = g("Add", x, g("Slice", positions, [0], g("Shape", x, start=1, end=2)))
    x = normed(x, "roberta.embeddings")
    for number in range(layers := config["num_hidden_layers"]):
        layer = f"roberta.encoder.layer.{number}."
        keys, values = (linear(x, f"{layer}attention.self.{part}") for part in ("key", "value"))
        if number == layers - 1:  # the head reads only <s>
            x = g("Slice", x, [0], [1], [1])
        queries, heads = linear(x, f"{layer}attention.self.query"), config["num_attention_heads"]
        mixed = g("MultiHeadAttention", queries, keys, values, num_heads=heads)
        x = g("Add", x, linear(mixed, f"{layer}attention.output.dense"))
        x = normed(x, f"{layer}attention.output")
        wide = g("Gelu", linear(x, f"{layer}intermediate.dense"))
        x = normed(g("Add", x, linear(wide, f"{layer}output.dense")), f"{layer}output")
    return linear(g("Tanh", linear(x, "classifier.dense")), "classifier.out_proj")


def _cnn_lstm(g: Graph, x: str, config: Mapping[str, Any], weights: Weights) -> str:
    def gates(name: str) -> np.ndarray:
        stacked = weights(f"lstm.{name}_l0")
        return np.concatenate([np.split(stacked, 4)[gate] for gate in _LSTM_GATES])[None]

    x = g("Transpose", x, perm=[0, 2, 1])
    features = (
        g("Conv", x, *weight_and_bias(weights, f"convolutions.{number}"), pads=[size // 2] * 2)
        for number, size in enumerate(config["kernel_sizes"])
    )
    norm = (weights(f"norm.{name}") for name in ("weight", "bias", "running_mean", "running_var"))
    x = g("Relu", g("BatchNormalization", g("Concat", *features, axis=1), *norm))
    bias = np.concatenate([gates("bias_ih"), gates("bias_hh")], axis=1)
    inputs = g("Transpose", x, perm=[2, 0, 1]), gates("weight_ih"), gates("weight_hh"), bias
    _, last = g.several("LSTM", 2, *inputs, hidden_size=config["hidden_size"])
    return g.float_linear(last, *weight_and_bias(weights, "classifier"))
