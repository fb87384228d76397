"""The built-in recogniser's forward pass on a CPU, in ONNX Runtime."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._support.onnx_session import Session


class GraphNetwork:
    # Its scales of rounding come from its input, so a clip must never share a call with another.
    batch_frames = 0

    def __init__(self, graph: bytes) -> None:
        self._session = Session(graph)
        config = json.loads(self._session.metadata["config"])
        self.phones: list[str] = config["phones"]
        self.evidence_width: int = config["inputs"]

    def __call__(
        self, mels: Sequence[NDArray[np.float32]]
    ) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Each clip's posteriors and evidence, a row per frame."""
        outputs = (self._session({"mel": mel.T[None]}) for mel in mels)
        return [(posteriors[0], evidence[0]) for posteriors, evidence in outputs]
