"""Templates: how much a clip sounds like each label, whatever the other labels are.

A classifier only says which label is nearest. This also says when none is near. Products go a row
at a time, since larger ones would wake BLAS's threads to spin against the recogniser's.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.tensors import read_safetensors, write_safetensors
from ..transcript import Transcript
from .base import Files, Scores

_FILE = "templates.safetensors"
# These four were chosen by cross-validation on the benchmarks' train splits.
_NEIGHBOURS = 0.3
_SOFTNESS = 0.1  # a margin this share over its threshold is e times as likely a command as not
_COHORT = 4
_COHORT_WEIGHT = 0.7
_FLOOR_SOFTNESS = 0.008


def in_context(evidence: np.ndarray) -> np.ndarray:
    """Each phone's evidence, with a little of its neighbours'."""
    padded = np.concatenate([evidence[:1], evidence, evidence[-1:]])
    return evidence + _NEIGHBOURS * (padded[:-2] + padded[2:])


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def margins(similarity: np.ndarray) -> np.ndarray:
    """Cohort-normalised: less most of the runners-up's, which noise lowers and other speech not."""
    padded = np.concatenate([similarity, np.zeros((*similarity.shape[:-1], _COHORT))], axis=-1)
    cohort = np.sort(padded)[..., -_COHORT - 1 : -1]
    return similarity - _COHORT_WEIGHT * cohort.mean(axis=-1, keepdims=True)


@dataclass(frozen=True)
class WithinClassWhitening:
    """It plays down the ways in which one sound varies between recordings."""

    mean: np.ndarray
    scale: np.ndarray
    axes: np.ndarray  # (axes, width), each as long as the root of the share to take away

    def whiten(self, sounds: np.ndarray) -> np.ndarray:
        standard = (sounds - self.mean) / self.scale
        return unit_length(standard - np.vecmat(np.matvec(self.axes, standard), self.axes))


@dataclass(frozen=True)
class Templates(WithinClassWhitening):
    states: np.ndarray  # (labels, states, width): each label's typical sounds
    shares: np.ndarray  # (labels, states): how much of the label each is; 0 for padding
    gain: np.ndarray  # from similarity to logits
    rejection_thresholds: np.ndarray  # (labels,): the least margin of a command
    floor: np.ndarray | None = None  # the least similarity, where other speech's is known

    @classmethod
    def load(cls, files: Files) -> "Templates":
        arrays = read_safetensors(files[_FILE].read_bytes())[0]
        return cls(rejection_thresholds=arrays.pop("edges"), **arrays)

    def save(self, folder: Path) -> None:
        arrays = {name: x for name, x in vars(self).items() if x is not None}
        arrays["edges"] = arrays.pop("rejection_thresholds")  # its stored name
        write_safetensors(folder / _FILE, arrays)

    def similarity(self, sounds: np.ndarray) -> np.ndarray:
        """For each label, up to 1 where the clip has its sounds and no others."""
        cosines = np.matvec(self.states, self.whiten(sounds)[:, None])
        expected, present = cosines.max(axis=2).mean(axis=0), cosines.max(axis=0)
        return (expected + (present * self.shares).sum(axis=1)) / 2

    def score(self, transcript: Transcript) -> Scores | None:
        if (evidence := transcript.clear_evidence) is None:
            return None
        similarity = self.similarity(in_context(evidence))
        in_domain = (margins(similarity) / self.rejection_thresholds - 1) / _SOFTNESS
        if self.floor is not None:
            in_domain = np.minimum(in_domain, (similarity - self.floor) / _FLOOR_SOFTNESS)
        return Scores(similarity * self.gain, in_domain)
