"""Fresh variations of the training rows, for every step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..models.inputs import Encoded
from ..tokenizer import MASK, MAX_PHONES, UNK
from .examples import Example
from .noise import PhoneNoise
from .sequences import Ints, Sequences
from .text.sampling import PhoneStringSampler

# The share of rows shown as plain phone strings, which is all that stock `transformers` sees.
_PLAIN_SHARE = 0.65
_SPLICED_SHARE = 0.5
_NOISE = 1.0
_TOKEN_DROPOUT = 0.12
_CANDIDATE_DROPOUT = 0.5
_POOL_BATCHES = 8


class Variation(NamedTuple):
    row: Encoded
    label: int
    units: Ints | None = None  # of the text, for each phone


class Variations:
    """A dataset to read in order. Each row is drawn equally often, and batches are of like length.

    An item depends on the seed and its index alone, so ranks and resumed runs agree on it.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        texts: Sequence[str | None] | None,
        vocabulary_size: int,
        *,
        batch: int,
        count: int,
        seed: int,
    ) -> None:
        self._examples, self._batch, self._seed = examples, batch, seed
        rng = np.random.default_rng(seed)
        epochs = [rng.permutation(len(examples)) for _ in range(-(-count // len(examples)))]
        self._order = np.concatenate(epochs)[:count]
        self._pool: tuple[int, list[Variation]] = -1, []

        self._candidates = np.concatenate([row.ids for row, _ in examples])
        self._weights = np.concatenate([row.weights for row, _ in examples])
        best = [row.ids[:, 0] for row, _ in examples]
        self._tokens = Sequences(best, np.array([label for _, label in examples]))
        self._clear = np.flatnonzero(self._tokens.symbols != MASK)
        phones = Sequences([ids[ids != MASK] for ids in best], self._tokens.labels)
        self._noise = PhoneNoise(phones, vocabulary_size)
        self._sampler = None if texts is None else PhoneStringSampler(rng, texts, phones)

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, index: int) -> Variation:
        size = _POOL_BATCHES * self._batch
        number, place = divmod(index, size)
        if number != self._pool[0]:
            rng = np.random.default_rng([self._seed, number, 1])
            pool = list(self._vary(rng, self._order[number * size :][:size]))
            self._pool = number, [pool[i] for i in self._batched(rng, pool)]
        return self._pool[1][place]

    def _batched(self, rng: Generator, pool: list[Variation]) -> Ints:
        # Sorting is loose, or a batch of one length would be a batch of one command.
        lengths = np.array([len(item.row.ids) for item in pool]) * rng.uniform(0.8, 1.2, len(pool))
        return rng.permutation(lengths.argsort().reshape(-1, self._batch)).ravel()

    def _vary(self, rng: Generator, rows: Ints) -> Iterator[Variation]:
        if self._candidates.shape[1] > 1:
            plain = rng.random(len(rows)) < _PLAIN_SHARE
            for row, label in map(self._examples.__getitem__, rows[~plain]):
                yield Variation(_thinned(rng, row), label)
            rows = rows[plain]
        if self._sampler:
            spoken, rows = (rows[self._sampler.has_text[rows] == has] for has in (True, False))
            places, owners, units = self._sampler(rng, spoken, _SPLICED_SHARE)
            # Its pieces already hold the recogniser's own errors.
            yield from self._strings(rng, spoken, self._clear[places], owners, units, noise=0)
        places, owners = self._tokens.spliced(rng, rows, _SPLICED_SHARE)
        yield from self._strings(rng, rows, places, owners, None, _NOISE)

    def _strings(
        self,
        rng: Generator,
        rows: Ints,
        places: Ints,
        owners: Ints,
        units: Ints | None,
        noise: float,
    ) -> Iterator[Variation]:
        """Phones drawn from the alternatives at `places`, with noise of one strength per row."""
        # Gumbel-max sampling, without the logarithms.
        scores = self._weights[places] / rng.exponential(size=(len(places), self._weights.shape[1]))
        ids = self._candidates[places, scores.argmax(axis=1)]
        kept = np.flatnonzero(ids != MASK)
        strength = rng.uniform(0, 2 * noise, len(rows))
        ids, sources = self._noise(rng, ids[kept], strength[owners[kept]])
        sources = kept[sources]
        ends = np.searchsorted(owners[sources], np.arange(len(rows) + 1))
        column, ones = ids[:, None].astype(np.int32), np.ones((len(ids), 1), np.float32)
        for start, end, label in zip(ends, ends[1:], self._tokens.labels[rows], strict=False):
            span = slice(start, min(end, start + MAX_PHONES))
            known = None if units is None else units[sources[span]]
            yield Variation(Encoded(column[span], ones[span]), int(label), known)


def _thinned(rng: Generator, row: Encoded) -> Encoded:
    """Some tokens are lost, and some keep only their evidence."""
    kept = rng.random(len(row.ids)) > _TOKEN_DROPOUT
    ids = row.ids[kept]
    ids[rng.random(len(ids)) < _CANDIDATE_DROPOUT] = UNK
    return Encoded(ids, row.weights[kept], None if row.evidence is None else row.evidence[kept])
