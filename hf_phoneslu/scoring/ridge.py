"""The ridge probe: a linear read-out of the whole clip's evidence.

Its logits are scaled by how well it predicts left-out rows, so it counts as far as it is right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.tensors import read_safetensors, write_safetensors
from ..transcript import Transcript
from .base import Files, Scores, best_scale

PENALTY = 0.3  # for each feature; chosen by cross-validation on the benchmarks' train splits

_FILE = "ridge.safetensors"
_SCALES = np.logspace(0.5, 1.6, 23).tolist()


@dataclass(frozen=True)
class RidgeProbe:
    weight: np.ndarray  # (labels, features)
    bias: np.ndarray

    @classmethod
    def load(cls, files: Files) -> "RidgeProbe":
        return cls(**read_safetensors(files[_FILE].read_bytes())[0])

    def save(self, folder: Path) -> None:
        write_safetensors(folder / _FILE, vars(self))

    def score(self, transcript: Transcript) -> Scores | None:
        if (evidence := transcript.clear_evidence) is None:
            return None
        return Scores(np.vecdot(self.weight, summarize(evidence)) + self.bias)


def summarize(evidence: np.ndarray) -> np.ndarray:
    """A clip's evidence as one vector: its mean, its maximum, and its start less its end."""
    slope = np.cos(np.pi * (np.arange(len(evidence), dtype=np.float32) + 0.5) / len(evidence))
    return np.concatenate([evidence.mean(0), evidence.max(0), (slope[:, None] * evidence).mean(0)])


def fit_ridge(
    transcripts: Sequence[Transcript],
    labels: Sequence[int],
    label_count: int,
    originals: int | None = None,
) -> RidgeProbe:
    """Some of the first `originals` transcripts must have evidence. The rest are their copies."""
    rows = [
        (summarize(evidence), label, index)
        for index, (transcript, label) in enumerate(zip(transcripts, labels, strict=True))
        if (evidence := transcript.clear_evidence) is not None
    ]
    summaries, classes, indices = map(np.array, zip(*rows, strict=True))
    mean, deviation = summaries.mean(axis=0), summaries.std(axis=0) + 1e-3
    features = (summaries - mean) / deviation
    targets = np.eye(label_count, dtype=np.float32)[classes]
    targets -= targets.mean(axis=0)

    # A copy would vouch for its original, so the scale comes from the originals alone.
    own = indices < (originals or len(transcripts))
    weight, left_out = _solve(features[own], targets[own])
    weight = weight if own.all() else _solve(features, targets)[0]
    weight = best_scale(left_out, classes[own], _SCALES) * weight.T / deviation
    return RidgeProbe(np.ascontiguousarray(weight), -weight @ mean)


def _solve(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each row's prediction without that row, which needs no further fit."""
    from scipy.linalg import cho_factor, cho_solve

    gram = features.T @ features
    gram[np.diag_indices_from(gram)] += PENALTY * len(gram)
    solved = cho_solve(cho_factor(gram), features.T)
    weight, leverage = solved @ targets, np.einsum("rf,fr->r", features, solved)[:, None]
    return weight, (features @ weight - leverage * targets) / (1 - leverage)
