"""Many rows of symbols end to end, so that a thousand can be varied in a few array calls."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]

EDGE = 0  # the symbol beyond either end of a row
_CUT_SPREAD = 0.15


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, joined."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


class Peers:
    """For each item, the `members` that have the same keys."""

    def __init__(self, *keys: Ints, members: np.ndarray | None = None) -> None:
        self.group = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            self.group = np.unique(
                self.group * (key.max(initial=0) + 1) + key, return_inverse=True
            )[1]
        items = np.arange(len(self.group)) if members is None else np.flatnonzero(members)
        self._items = items[self.group[items].argsort(kind="stable")]
        sizes = np.bincount(self.group[items], minlength=self.group.max(initial=0) + 1)
        self.count, self._first = sizes[self.group], (np.cumsum(sizes) - sizes)[self.group]

    def at(self, items: Ints, quantiles: np.ndarray) -> Ints:
        """A peer of each item, or the item itself if it has none."""
        count = self.count[items]
        places = self._first[items] + np.minimum((quantiles * count).astype(np.int64), count - 1)
        peers = items.copy()
        peers[count > 0] = self._items[places[count > 0]]
        return peers


class Sequences:
    """A *place* is an index into `symbols`."""

    def __init__(self, rows: Sequence[np.ndarray], labels: Ints) -> None:
        self.symbols = np.concatenate(rows).astype(np.int64)
        self.labels = labels
        self.lengths = np.array([len(row) for row in rows])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.row = np.repeat(np.arange(len(rows)), self.lengths)
        self.offset = np.arange(len(self.symbols)) - self.starts[self.row]
        self._same_label = Peers(labels, members=self.lengths > 2)

    def neighbour(self, distance: int) -> Ints:
        inside = (self.offset + distance >= 0) & (self.offset + distance < self.lengths[self.row])
        return np.where(inside, np.roll(self.symbols, -distance), EDGE)

    def places(self, rows: Ints) -> tuple[Ints, Ints]:
        """The places of `rows`, and for each the index in `rows` that it belongs to."""
        lengths = self.lengths[rows]
        return ranges(self.starts[rows], lengths), np.repeat(np.arange(len(rows)), lengths)

    def spliced(self, rng: Generator, rows: Ints, share: float) -> tuple[Ints, Ints]:
        """As `places`, but a `share` of the rows end as another row of their label does."""
        others, cuts = self._same_label.at(rows, rng.random(len(rows))), rng.random(len(rows))
        their_cuts = np.clip(rng.normal(cuts, _CUT_SPREAD), 0, 1)
        whole = rng.random(len(rows)) >= share
        kept = (np.where(whole, 1, cuts) * self.lengths[rows]).astype(np.int64)
        skipped = (np.where(whole, 1, their_cuts) * self.lengths[others]).astype(np.int64)
        starts = np.stack([self.starts[rows], self.starts[others] + skipped], axis=1)
        lengths = np.stack([kept, self.lengths[others] - skipped], axis=1)
        owners = np.repeat(np.arange(len(rows)), lengths.sum(axis=1))
        return ranges(starts.ravel(), lengths.ravel()), owners
