"""Errors like the recogniser's own, learnt from the training rows without their text."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, diags_array

from ..tokenizer import SPECIAL_TOKENS, UNK
from .sequences import Ints, Peers, Sequences

# The mean share of phones that meet each fate, at a strength of 1.
_REPLACED, _HIDDEN, _DELETED, _INSERTED = 0.2, 0.03, 0.1, 0.1
_CONFUSED = 0.8  # of the replacements; the others are any phone
_CONTEXTS = (-2, -1, 1), (-1, 1, 2)
_SMOOTHING = 3


def confusions(rows: Sequences, vocabulary_size: int) -> np.ndarray:
    """For each phone, the chance of each other phone being heard in its place.

    Two phones between the same neighbours, under one label, are often one sound heard two ways.
    """
    counts = np.zeros((vocabulary_size, vocabulary_size))
    for distances in _CONTEXTS:
        context = Peers(rows.labels[rows.row], *map(rows.neighbour, distances)).group
        shape = context.max(initial=0) + 1, vocabulary_size
        seen = csr_array((np.ones(len(context)), (context, rows.symbols)), shape)
        counts += (seen.T @ diags_array(1 / np.maximum(seen.sum(axis=1) - 1, 1)) @ seen).toarray()
    np.fill_diagonal(counts, 0)
    counts += _SMOOTHING * _frequencies(rows, vocabulary_size)
    counts[:, : len(SPECIAL_TOKENS)] = 0
    return counts / counts.sum(axis=1, keepdims=True)


def _frequencies(rows: Sequences, vocabulary_size: int) -> np.ndarray:
    counts = np.bincount(rows.symbols, minlength=vocabulary_size) + 1e-3
    counts[: len(SPECIAL_TOKENS)] = 0
    return counts / counts.sum()


class PhoneNoise:
    def __init__(self, rows: Sequences, vocabulary_size: int) -> None:
        # No string holds token 0, so its row serves for drawing any phone.
        table = confusions(rows, vocabulary_size)
        table[0] = _frequencies(rows, vocabulary_size)
        self._size = vocabulary_size
        self._cumulative = np.cumsum(table)

    def __call__(self, rng: Generator, ids: Ints, strength: np.ndarray) -> tuple[Ints, Ints]:
        """The noisy ids, and the index in `ids` at which each arose."""
        chances = strength * np.cumsum([_REPLACED, _HIDDEN, _DELETED])[:, None]
        fate = (rng.random(len(ids)) >= chances).sum(axis=0)
        others = self._draw(rng, ids * (rng.random(len(ids)) < _CONFUSED))
        heard = np.where(fate == 0, others, np.where(fate == 1, UNK, ids))
        # Each phone is followed by a random one, which is seldom kept.
        kept = np.stack([fate != 2, rng.random(len(ids)) < strength * _INSERTED], axis=1)
        return np.stack([heard, self._draw(rng, 0 * ids)], axis=1)[kept], kept.nonzero()[0]

    def _draw(self, rng: Generator, rows: Ints) -> Ints:
        chances = rows + rng.uniform(1e-9, 1 - 1e-9, len(rows))
        return np.searchsorted(self._cumulative, chances) % self._size
