"""`export`: a saved model as ONNX graphs, which run offline and without torch."""

import logging
import os
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from torch.export import Dim

from ..cards import write_exported_card
from ..errors import explained
from ..files import local_or_hub
from ..models.checkpoint import load_classifier, load_stock
from ..models.evidence import SlotClassifier
from ..models.inputs import Encoded
from ..models.running import Opinion, batch_inputs
from ..recognizers import load_recognizer
from ..storage import check_output, details_of, read_manifest, writing
from ..tokenizer import UNK
from .model import CLASSIFIER_GRAPH, EXPORTED

# The number of leading axes whose sizes vary.
_VARYING = {"ids": 3, "weights": 3, "evidence": 2, "attention_mask": 2, "summary": 1, "sounds": 2}


def export(model: str | os.PathLike[str], output_dir: str | os.PathLike[str]) -> None:
    """Write the model in a folder or on the Hub to `output_dir`, for `IntentModel` to open."""
    output = Path(output_dir).expanduser()
    check_output(output, EXPORTED)
    source = local_or_hub(model, "model")
    details = details_of(read_manifest(source, "model"))
    with writing(output, EXPORTED, details) as folder:
        if details["recognizer"]:
            load_recognizer(details["recognizer"], source).export(folder)
        classifier = load_classifier(source, load_stock(source), details["evidence_width"])
        with explained(f"{model}: cannot be exported"):
            onnx.save(_graph(classifier), folder / CLASSIFIER_GRAPH)
        shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
        write_exported_card(folder, details["labels"], details)


class _Opinions(torch.nn.Module):
    def __init__(self, classifier: SlotClassifier) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, inputs: dict[str, torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        return self.classifier.opinions(**inputs)


def _graph(classifier: SlotClassifier) -> onnx.ModelProto:
    """In float32: it is a twentieth of the work, and its scores must stay the same."""
    width, shape = classifier.evidence_width, (7, 4)
    row = Encoded(np.full(shape, UNK, np.int32), np.ones(shape, "f"), np.ones((7, width), "f"))
    inputs = {k: torch.from_numpy(v) for k, v in batch_inputs([row] * 3, width).items()}
    varying = {name: dict.fromkeys(range(_VARYING[name]), Dim.AUTO) for name in inputs}
    with _quiet():
        program = torch.onnx.export(
            _Opinions(classifier).eval(),
            (inputs, {}),
            input_names=list(inputs),
            output_names=Opinion._fields,
            dynamic_shapes=[varying],
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    # Each node would carry the stack trace that made it, with this machine's paths.
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        del part.metadata_props[:]
    return graph


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter warns of its own internals."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
