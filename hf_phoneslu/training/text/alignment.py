"""Which phones each unit of text was heard as, learnt from the rows alone.

Each unit gives a run of phones, perhaps an empty one, in order. The chances of each length and of
each phone are estimated from alignments that are sampled with the estimates before them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.stats import poisson

from ..._support.batching import length_batches
from ..sequences import EDGE, Ints, Sequences, ranges

_SAMPLED_ROUNDS, _BEST_ROUNDS = 10, 2
_BATCH_CELLS = 100_000  # units times phones
_NEVER = -1e9


@dataclass(frozen=True)
class Alignment:
    runs: Ints  # for each place of the text, how many phones it gave
    aligned: np.ndarray  # for each row; one with far too many phones for its text is not


def align(rng: Generator, text: Sequences, phones: Sequences, has_text: np.ndarray) -> Alignment:
    ratio = phones.lengths[has_text].sum() / max(text.lengths[has_text].sum(), 1)
    longest = max(4, math.ceil(3 * ratio))
    aligned = has_text & (phones.lengths > 0) & (phones.lengths <= longest * text.lengths)
    rows = np.flatnonzero(aligned)
    runs = np.zeros(len(text.symbols), np.int64)
    if not len(rows):
        return Alignment(runs, aligned)

    usual = poisson.pmf(np.arange(longest + 1), ratio) + 1e-9
    lengths = np.log(np.tile(usual, (text.symbols.max() + 1, 1)))
    lengths[EDGE] = np.log(0.3) * np.arange(longest + 1)  # mostly silence
    sounds = np.zeros((2, len(lengths), phones.symbols.max() + 1))
    cells = (text.lengths * (phones.lengths + 1))[rows].tolist()
    batches = [rows[batch] for batch in length_batches(cells, _BATCH_CELLS)]
    for number in range(_SAMPLED_ROUNDS + _BEST_ROUNDS):
        for batch in batches:
            chance = rng if number < _SAMPLED_ROUNDS else None
            runs[text.places(batch)[0]] = _paths(chance, text, phones, batch, lengths, sounds)
        places, heard = text.places(rows)[0], phones.symbols[phones.places(rows)[0]]
        lengths = _lengths(text.symbols[places], runs[places], len(lengths), usual)
        sounds = _sounds(text.symbols[places], runs[places], heard, sounds.shape)
    return Alignment(runs, aligned)


def _lengths(units: Ints, runs: Ints, unit_count: int, usual: np.ndarray) -> np.ndarray:
    """The log chance of each unit giving a run of each length."""
    counts = np.tile(3 * usual, (unit_count, 1))
    np.add.at(counts, (units, runs), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def _sounds(units: Ints, runs: Ints, heard: Ints, shape: tuple[int, ...]) -> np.ndarray:
    """How much likelier each unit makes each phone, as a log: first in its run, and later."""
    counts = np.zeros(shape)
    np.add.at(counts, (np.minimum(ranges(0 * runs, runs), 1), np.repeat(units, runs), heard), 1)
    overall = _shares(counts.sum(axis=(0, 1)) + 1)
    return np.log(_shares(counts + 10 * _shares(counts.sum(axis=0) + 10 * overall)) / overall)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def _padded(sequences: Sequences, rows: Ints, extra: int = 0) -> tuple[Ints, np.ndarray]:
    real = np.arange(sequences.lengths[rows].max() + extra) < sequences.lengths[rows, None]
    symbols = np.zeros(real.shape, np.int64)
    symbols[real] = sequences.symbols[sequences.places(rows)[0]]
    return symbols, real


def _paths(
    rng: Generator | None,
    text: Sequences,
    phones: Sequences,
    rows: Ints,
    lengths: np.ndarray,
    sounds: np.ndarray,
) -> Ints:
    """The runs of a sampled alignment of each row, or without `rng` of the best."""
    (units, real), (heard, _) = _padded(text, rows), _padded(phones, rows, extra=1)
    # scores[row, t] is that of the units so far having given the first t phones.
    scores = np.full(heard.shape, _NEVER, np.float32)
    scores[:, 0] = 0
    choices = []
    for unit, live in zip(units.T, real.T[:, :, None], strict=True):
        first, later = sounds[:, unit[:, None], heard]
        before = np.cumsum(later, axis=1) - later
        opened = scores + first - later - before
        ways = np.full((lengths.shape[1], *heard.shape), _NEVER, np.float32)
        ways[0] = scores
        for run in range(1, len(ways)):
            ways[run, :, run:] = opened[:, :-run] + before[:, run:]
        ways += lengths[unit].T[:, :, None]
        best = ways.max(axis=0)
        if rng is None:
            choice = ways.argmax(axis=0)
        else:
            odds = np.exp(ways - best).cumsum(axis=0)
            choice = (odds < odds[-1] * rng.random(heard.shape, np.float32)).sum(axis=0)
            best += np.log(odds[-1])
        scores = np.where(live, best, scores)
        choices.append(choice * live)

    every, ends = np.arange(len(rows)), phones.lengths[rows]
    runs = np.zeros(units.shape, np.int64)
    for index in reversed(range(len(choices))):
        runs[:, index] = choices[index][every, ends - runs.sum(axis=1)]
    return runs[real]
