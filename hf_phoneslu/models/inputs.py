"""Transcripts become the classifier's input arrays, the same way for training and prediction."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..phones import NO_PHONE, Transcript
from ..tokenizer import BOS, EOS, MASK, PAD, UNK

SUMMARY_PARTS = 3
_NEIGHBOURS = 0.3


class Encoded(NamedTuple):
    """A transcript's slots as token ids. `<mask>` stands for the candidate of no phone."""

    ids: NDArray[np.int32]  # (slots, candidates)
    weights: NDArray[np.float32]  # (slots, candidates), each row summing to 1
    evidence: NDArray[np.floating] | None = None  # (slots, width)


def encode(transcript: Transcript, vocabulary: Mapping[str, int]) -> Encoded:
    ids = [MASK if c == NO_PHONE else vocabulary.get(c, UNK) for c in transcript.candidates.flat]
    weights = transcript.probabilities / transcript.probabilities.sum(axis=1, keepdims=True)
    return Encoded(np.array(ids, np.int32).reshape(weights.shape), weights, transcript.evidence)


def collate(rows: Sequence[Encoded], evidence_width: int) -> dict[str, np.ndarray]:
    """Pad into one batch, between `<s>` and `</s>`. Missing evidence is zero."""
    shape = len(rows), max(len(row.ids) for row in rows) + 2
    ids = np.full((*shape, max(row.ids.shape[1] for row in rows)), PAD, np.int64)
    weights = np.zeros(ids.shape, np.float32)
    weights[..., 0] = 1
    evidence = np.zeros((*shape, evidence_width), np.float32)
    mask = np.zeros(shape, np.int64)
    for i, row in enumerate(rows):
        slots, candidates = row.ids.shape
        ids[i, 0, 0], ids[i, slots + 1, 0] = BOS, EOS
        ids[i, 1 : slots + 1, :candidates] = row.ids
        weights[i, 1 : slots + 1, :candidates] = row.weights
        if evidence_width and row.evidence is not None:
            evidence[i, 1 : slots + 1] = row.evidence
        mask[i, : slots + 2] = 1
    return {"ids": ids, "weights": weights, "evidence": evidence, "attention_mask": mask}


def summarize(rows: Sequence[Encoded], evidence_width: int) -> NDArray[np.float32]:
    """The evidence of a row's clear phones as one vector: mean, maximum, and start less end."""
    summary = np.zeros((len(rows), SUMMARY_PARTS, evidence_width), np.float32)
    for parts, row in zip(summary, rows, strict=True):
        clear = row.ids[:, 0] != MASK
        if evidence_width and row.evidence is not None and clear.any():
            evidence = row.evidence[clear].astype(np.float32)
            slope = np.cos(
                np.pi * (np.arange(len(evidence), dtype=np.float32) + 0.5) / len(evidence)
            )
            parts[:] = evidence.mean(0), evidence.max(0), (slope[:, None] * evidence).mean(0)
    return summary.reshape(len(rows), -1)


def sounds_of(row: Encoded) -> NDArray[np.float32]:
    """The evidence of each clear phone, with a little of its neighbours'."""
    assert row.evidence is not None
    evidence = row.evidence[row.ids[:, 0] != MASK].astype(np.float32)
    padded = np.concatenate([evidence[:1], evidence, evidence[-1:]])
    return evidence + _NEIGHBOURS * (padded[:-2] + padded[2:])


def pad_sounds(rows: Sequence[Encoded], evidence_width: int) -> NDArray[np.float32]:
    """(rows, sounds, width). Padding and missing evidence are zero."""
    known = {
        i: sounds_of(r) for i, r in enumerate(rows) if evidence_width and r.evidence is not None
    }
    padded = np.zeros((len(rows), max([1, *map(len, known.values())]), evidence_width), np.float32)
    for index, sounds in known.items():
        padded[index, : len(sounds)] = sounds
    return padded
