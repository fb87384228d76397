"""New phone strings for a sentence, pieced together from how its units were heard elsewhere."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from ...errors import PhonesluError
from ..sequences import EDGE, Ints, Peers, Sequences, ranges
from .alignment import align
from .units import spell

UNIT_CLASSES = 256  # rarer units share the last
UNIT_TARGETS = 3  # a phone's own unit, the one before and the one after

_TRUST = 16  # with this many hearings in the same context, half the draws come from them
_STAY = 0.2


class PhoneStringSampler:
    def __init__(self, rng: Generator, texts: Sequence[str | None], phones: Sequences) -> None:
        spelt = spell([text or "" for text in texts])
        counts = Counter(unit for row in spelt for unit in row)
        index = {unit: i for i, (unit, _) in enumerate(counts.most_common(), EDGE + 1)}
        rows = [np.array([EDGE, *map(index.__getitem__, row), EDGE]) for row in spelt]
        self._text = text = Sequences(rows, phones.labels)
        self.has_text = text.lengths > 2
        alignment = align(rng, text, phones, self.has_text)
        if not alignment.aligned.any():
            raise PhonesluError("no training row has a text that its phones could have come from")

        self._runs, self._heard = alignment.runs, alignment.aligned[text.row]
        before = np.cumsum(self._runs) - self._runs
        self._starts = before + (phones.starts - before[text.starts])[text.row]
        unit, left, right = text.symbols, text.neighbour(-1), text.neighbour(1)
        self._targets = np.stack([unit, left, right], axis=1).clip(max=UNIT_CLASSES - 1)
        self._banks = [
            Peers(unit, *context, members=self._heard)
            for context in ([], [left], [right], [left, right])
        ]

    def __call__(self, rng: Generator, rows: Ints, spliced: float) -> tuple[Ints, Ints, Ints]:
        """Places among the real phones, each one's index in `rows`, and the units it stands for."""
        places, owners = self._text.spliced(rng, rows, spliced)
        sources = self._follow(rng, places, self._draw(rng, places))
        runs = self._runs[sources]
        units = np.repeat(self._targets[places], runs, axis=0)
        return ranges(self._starts[sources], runs), np.repeat(owners, runs), units

    def _draw(self, rng: Generator, places: Ints) -> Ints:
        """Another hearing of each unit, between the same neighbours if there are enough such."""
        quantiles = rng.random(len(places))
        sources = self._banks[0].at(places, quantiles)
        left = rng.random(len(places)) < 0.5
        for bank, allowed in zip(self._banks[1:], (left, ~left, True), strict=True):
            others = np.maximum(bank.count[places] - 1, 0)
            trusted = allowed & (rng.random(len(places)) < others / (others + _TRUST))
            sources = np.where(trusted, bank.at(places, quantiles), sources)
        return sources

    def _follow(self, rng: Generator, places: Ints, sources: Ints) -> Ints:
        """Some units go on in the recording that gave the one before, which hides the seam."""
        units = self._text.symbols
        stays = (rng.random(len(places)) < _STAY) & (self._text.offset[places] > 0)
        drawn = sources
        for _ in range(4):
            onward = np.minimum(np.roll(sources, 1) + 1, len(units) - 1)
            fits = stays & (units[onward] == units[places]) & self._heard[onward]
            sources = np.where(fits, onward, drawn)
        return sources
