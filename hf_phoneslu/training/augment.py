"""Fresh variations of each transcript, for every batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from ..models.inputs import Encoded, collate
from ..tokenizer import MASK, MAX_PHONES, SPECIAL_TOKENS, UNK

# The share of rows shown as plain phone strings, which is all that stock `transformers` sees.
_PLAIN_SHARE = 0.65
_PHONE_NOISE = 0.3
_SLOT_DROPOUT = 0.12
_CANDIDATE_DROPOUT = 0.5


def plain_string(rng: Generator, row: Encoded, vocabulary_size: int) -> Encoded:
    """Phones drawn from the alternatives, with some replaced, hidden, deleted or inserted."""
    race = row.weights / rng.exponential(size=row.weights.shape)
    ids = row.ids[np.arange(len(row.ids)), race.argmax(axis=1)]
    ids = ids[ids != MASK]

    rate = rng.uniform(0, 2 * _PHONE_NOISE) / 3
    replaced, hidden, deleted = np.arange(3)[:, None] == rng.random(len(ids)) // rate
    others = rng.integers(len(SPECIAL_TOKENS), vocabulary_size, 2 * len(ids), dtype=np.int32)
    ids = np.where(replaced, others[: len(ids)], np.where(hidden, UNK, ids))
    # Each phone is followed by a random one, which is seldom kept.
    pairs = np.stack([ids, others[len(ids) :]], axis=1)
    ids = pairs[np.stack([~deleted, rng.random(len(ids)) < rate], axis=1)][:MAX_PHONES, None]
    return Encoded(ids, np.ones(ids.shape, np.float32))


def thinned(rng: Generator, row: Encoded) -> Encoded:
    """Some slots are lost, and some keep only their evidence."""
    kept = rng.random(len(row.ids)) > _SLOT_DROPOUT
    ids = row.ids[kept]
    ids[rng.random(len(ids)) < _CANDIDATE_DROPOUT] = UNK
    return Encoded(ids, row.weights[kept], None if row.evidence is None else row.evidence[kept])


@dataclass
class NoisyCollator:
    rng: Generator
    vocabulary_size: int
    evidence_width: int

    def __call__(self, examples: Sequence[tuple[Encoded, int]]) -> dict[str, torch.Tensor]:
        rows = [
            thinned(self.rng, row)
            if row.ids.shape[1] > 1 and self.rng.random() > _PLAIN_SHARE
            else plain_string(self.rng, row, self.vocabulary_size)
            for row, _ in examples
        ]
        batch = {k: torch.from_numpy(v) for k, v in collate(rows, self.evidence_width).items()}
        return batch | {"labels": torch.tensor([label for _, label in examples])}
