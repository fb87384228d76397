"""Encoded transcripts through a classifier, in batches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..batching import length_batches
from .inputs import Encoded, collate, pad_sounds, summarize

FAMILIAR = 40.0  # the nearness of a row that has no evidence to judge by

_BATCH_SLOTS = 2048


class Opinion(NamedTuple):
    voices: np.ndarray  # (3, labels): the logits of the network, the shortcut and the templates
    nearness: np.ndarray  # (labels,): the log odds that the clip is near enough to each label


# Named input arrays to the fields of an `Opinion`, each with a first axis of rows.
Forward: TypeAlias = Callable[[dict[str, np.ndarray]], Sequence[np.ndarray]]


def batch_inputs(rows: Sequence[Encoded], evidence_width: int) -> dict[str, np.ndarray]:
    return collate(rows, evidence_width) | {
        "summary": summarize(rows, evidence_width),
        "sounds": pad_sounds(rows, evidence_width),
    }


def run_batches(forward: Forward, rows: Sequence[Encoded], evidence_width: int) -> list[Opinion]:
    opinions: dict[int, Opinion] = {}
    for batch in length_batches([len(row.ids) + 2 for row in rows], _BATCH_SLOTS):
        inputs = batch_inputs([rows[index] for index in batch], evidence_width)
        opinions.update(zip(batch, map(Opinion, *forward(inputs)), strict=True))
    return [opinions[index] for index in range(len(rows))]
