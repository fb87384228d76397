"""RoBERTa or the CNN+LSTM as a scorer, in ONNX Runtime. `training` fits it."""

import json
from collections.abc import Mapping
from pathlib import Path

from .._support.onnx_session import Session
from .._support.tensors import read_safetensors
from ..models.inputs import collate, encode
from ..tokenizer import TOKENIZER_FILE, vocabulary_of
from ..transcript import Transcript
from .base import Files, Scores

GRAPH_FILE = "classifier.onnx"  # in an export, in place of the checkpoint
EVIDENCE_FILE = "evidence.safetensors"
WEIGHTS_FILE = "model.safetensors"

_CHECKPOINT = "config.json", WEIGHTS_FILE, "tokenizer_config.json", "cnn_lstm.py"
_SMALL_BYTES = 20e6  # under this, a second core costs more than it gives


class NetworkScorer:
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        """It keeps its files, so that it can be saved whatever becomes of their folder."""
        self.contents = contents
        self.vocabulary = vocabulary_of(contents[TOKENIZER_FILE])
        graph = contents.get(GRAPH_FILE) or _graph(contents)
        self._session = Session(graph, share_cores=len(graph) > _SMALL_BYTES)

    @classmethod
    def load(cls, files: Files) -> "NetworkScorer":
        names = *_CHECKPOINT, TOKENIZER_FILE, EVIDENCE_FILE, GRAPH_FILE
        return cls({name: files[name].read_bytes() for name in names if name in files})

    def save(self, folder: Path) -> None:
        for name, content in self.contents.items():
            (folder / name).write_bytes(content)

    def exported(self) -> "NetworkScorer":
        tokenizer = self.contents[TOKENIZER_FILE]
        return NetworkScorer({GRAPH_FILE: self._session.graph, TOKENIZER_FILE: tokenizer})

    def score(self, transcript: Transcript) -> Scores:
        # Without evidence, one masked column stands for a row of any width.
        width = 1 if transcript.evidence is None else transcript.evidence.shape[1]
        (logits,) = self._session(collate([encode(transcript, self.vocabulary)], width))
        return Scores(logits)


def _graph(contents: Mapping[str, bytes]) -> bytes:
    from ..models.graphs import classifier_graph

    weights = read_safetensors(contents[WEIGHTS_FILE])[0]
    evidence = read_safetensors(contents[EVIDENCE_FILE])[0] if EVIDENCE_FILE in contents else None
    return classifier_graph(json.loads(contents["config.json"]), weights.__getitem__, evidence)
