"""Encoded transcripts through a classifier, in batches."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ..batching import length_batches
from .inputs import Encoded, collate, summarize

# Named input arrays to logits of shape (rows, 2, labels): RoBERTa's, and the shortcut's.
Forward: TypeAlias = Callable[[dict[str, np.ndarray]], np.ndarray]

_BATCH_SLOTS = 2048


def run_batches(forward: Forward, rows: Sequence[Encoded], evidence_width: int) -> np.ndarray:
    """The logits of each row, in order."""
    logits: dict[int, np.ndarray] = {}
    for batch in length_batches([len(row.ids) + 2 for row in rows], _BATCH_SLOTS):
        chosen = [rows[index] for index in batch]
        inputs = collate(chosen, evidence_width) | {"summary": summarize(chosen, evidence_width)}
        logits.update(zip(batch, forward(inputs), strict=True))
    return np.array([logits[index] for index in range(len(rows))])
