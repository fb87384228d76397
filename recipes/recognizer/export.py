"""Step 4: the student as the int8 graph that the package ships."""

import hashlib
import json
from pathlib import Path

import numpy as np

from hf_phoneslu._support.onnx_graph import Graph, flat_kernel, under, weight_and_bias, windows_of
from hf_phoneslu.recognizers.builtin.inventory import PHONES
from hf_phoneslu.recognizers.builtin.recognizer import ENCODER_FILE, PACKAGE_FOLDER
from hf_phoneslu.recognizers.builtin.whisper_graph import attention_inputs, layer_output

from .student import AHEAD, BEHIND, Student

# On new voices CTC would rather drop a phone than guess. Chosen on half of `field-words`.
BLANK_PENALTY = 0.5


def student_graph(student: Student) -> bytes:
    """From `mel` and the `cache` of earlier frames, to posteriors, frames and the longer cache."""
    weights = {name: x.numpy() for name, x in student.state_dict().items()}.__getitem__
    g = Graph()
    first, second = (flat_kernel(weights(f"conv{number}.weight")) for number in (1, 2))
    x = g("BiasGelu", g("MatMul", windows_of(g, "mel", 3, 1, 0), first.T), weights("conv1.bias"))
    x = g("BiasGelu", g.linear(windows_of(g, x, 3, 2, 0), second), weights("conv2.bias"))
    hidden = len(second)
    x = g("ReduceMean", g("Reshape", x, [1, -1, 2, hidden]), [2], keepdims=0)
    x = g("Add", x, weights("position"))

    cached = g.several(
        "Split", 2 * len(student.layers), "cache", num_outputs=2 * len(student.layers)
    )
    columns, cache = _distance_columns(g, x), []
    for number in range(len(student.layers)):
        layer = under(weights, f"layers.{number}.whisper.")
        queries, *new = attention_inputs(g, x, layer)
        pairs = zip(cached[2 * number :], new, strict=False)
        cache += [g("Concat", before, now, axis=1) for before, now in pairs]
        table = weights(f"layers.{number}.distance_bias")
        padded = np.pad(table, ((0, 0), (1, 1)), constant_values=-1e4)[None]
        bias = g("Gather", padded, columns, axis=2)
        mixed = g("MultiHeadAttention", queries, *cache[-2:], "", "", bias, num_heads=len(table))
        x = layer_output(g, x, mixed, layer)

    scale = 1 / weights("scale")
    x = g("LayerNormalization", x, scale, -weights("mean") * scale)
    frames = g.linear(x, *weight_and_bias(weights, "frames"))
    wide = g("Gelu", g.linear(x, *weight_and_bias(weights, "phones.0")))
    matrix, offsets = weight_and_bias(weights, "phones.2")
    offsets = offsets - np.eye(len(offsets), dtype=np.float32)[0] * BLANK_PENALTY
    posteriors = g("Softmax", g.float_linear(wide, matrix, offsets))
    config = {"phones": PHONES, "width": student.frames.out_features, "hidden": hidden}
    config |= {"layers": len(student.layers), "behind": BEHIND, "ahead": AHEAD}
    outputs = [posteriors, frames, g("Concat", *cache, axis=0)]
    inputs = {"mel": np.float32, "cache": np.float32}
    return g.serialized(inputs, outputs, {"config": json.dumps(config)})


def _distance_columns(g: Graph, x: str) -> str:
    """For each new frame and each frame that it could attend to, its column of the bias."""
    earlier, new = (g("Squeeze", g("Shape", value, start=1, end=2)) for value in ("cache", x))
    zero, one, total = np.array(0), np.array(1), g("Add", earlier, new)
    queries = g("Unsqueeze", g("Range", earlier, total, one), [1])
    distances = g("Sub", g("Range", zero, total, one), queries)
    return g("Clip", g("Add", distances, np.array(BEHIND + 1)), zero, np.array(BEHIND + AHEAD + 2))


def install(graph: bytes, folder: Path = PACKAGE_FOLDER) -> Path:
    """Make this the encoder that the package ships."""
    for earlier in folder.glob(ENCODER_FILE.format("*")):
        earlier.unlink()
    path = folder / ENCODER_FILE.format(hashlib.sha256(graph).hexdigest()[:12])
    path.write_bytes(graph)
    return path
