"""Transcripts become the classifier's input arrays, the same way for training and prediction."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..tokenizer import BOS, EOS, MASK, PAD, UNK
from ..transcript import NO_PHONE, Transcript


class Encoded(NamedTuple):
    """A transcript's tokens as token ids. `<mask>` stands for the candidate of no phone."""

    ids: NDArray[np.int32]  # (tokens, candidates)
    weights: NDArray[np.float32]  # (tokens, candidates), each row summing to 1
    evidence: NDArray[np.floating] | None = None  # (tokens, width)


def encode(transcript: Transcript, vocabulary: Mapping[str, int]) -> Encoded:
    ids = [MASK if c == NO_PHONE else vocabulary.get(c, UNK) for c in transcript.candidates.flat]
    weights = transcript.probabilities / transcript.probabilities.sum(axis=1, keepdims=True)
    return Encoded(np.array(ids, np.int32).reshape(weights.shape), weights, transcript.evidence)


def collate(rows: Sequence[Encoded], evidence_width: int) -> dict[str, np.ndarray]:
    """Pad into one batch, between `<s>` and `</s>`. `evidence_mask` says which tokens have any."""
    shape = len(rows), max(len(row.ids) for row in rows) + 2
    ids = np.full((*shape, max(row.ids.shape[1] for row in rows)), PAD, np.int64)
    weights = np.zeros(ids.shape, np.float32)
    weights[..., 0] = 1
    evidence = np.zeros((*shape, evidence_width), np.float32)
    evidence_mask = np.zeros((*shape, 1), np.float32)
    mask = np.zeros(shape, np.int64)
    for i, row in enumerate(rows):
        tokens, candidates = row.ids.shape
        ids[i, 0, 0], ids[i, tokens + 1, 0] = BOS, EOS
        ids[i, 1 : tokens + 1, :candidates] = row.ids
        weights[i, 1 : tokens + 1, :candidates] = row.weights
        if evidence_width and row.evidence is not None:
            evidence[i, 1 : tokens + 1] = row.evidence
            evidence_mask[i, 1 : tokens + 1] = 1
        mask[i, : tokens + 2] = 1
    return {
        "ids": ids,
        "weights": weights,
        "evidence": evidence,
        "evidence_mask": evidence_mask,
        "attention_mask": mask,
    }
