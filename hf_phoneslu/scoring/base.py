"""The interface of a scorer."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from ..labels import Slots
from ..transcript import Transcript

Files: TypeAlias = Mapping[str, Path]  # of a saved model, by their names


class Scores(NamedTuple):
    logits: np.ndarray  # (labels,)
    in_domain: np.ndarray | None = None  # (labels,): the log odds that it is near enough to each
    several: bool = False  # whether it holds more than one command
    slots: Slots | None = None  # of the best label
    text: str | None = None


class Scorer(Protocol):
    """Each kind has a function that fits it, and a class method `load` that takes `Files`."""

    def score(self, transcript: Transcript) -> Scores | None:
        """None where the transcript lacks what this scorer goes by."""

    def save(self, folder: Path) -> None: ...


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def best_scale(left_out: np.ndarray, labels: np.ndarray, scales: Sequence[float]) -> float:
    """The factor that makes the best logits of the scores of left-out rows."""
    # Label smoothing keeps the scale finite where no left-out row is wrong.
    smoothing, count = 1 / (len(labels) + 2), left_out.shape[1]
    targets = np.eye(count)[labels] * (1 - smoothing) + smoothing / count
    return max(scales, key=lambda scale: (targets * log_softmax(scale * left_out)).sum())
