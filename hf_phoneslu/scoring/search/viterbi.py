"""Viterbi by token passing, in which a path may start at any frame.

A token is one integer: its score, and under that the frame where it started, the frame where it
entered its chain, and the chain. So one `maximum` picks the better path and keeps its history.
"""

from typing import Any, NamedTuple

import numpy as np

from .graph import START, Graph

MAX_CHAINS = 2**20 - 1
MAX_FRAMES = 800  # of one path; with `_SWEEP`, under `_RING`

_RING = 1024  # frames are counted modulo this
_ENTRY, _START, _SCORE = 20, 30, 40  # the lowest bit of each field
_ONE = 64 << _SCORE  # a score of 1
_DEAD = -20_000 * _ONE
_FLOOR = -100  # of one emission, so that the dead cannot overflow between sweeps
_SWEEP = 64


class Passage(NamedTuple):
    """Of a path through one chain."""

    chain: int
    start: int
    end: int
    score: float  # that it gained there


class Trellis:
    """What every search of one graph shares. Junctions are numbered anew, with the finals last."""

    def __init__(self, graph: Graph) -> None:
        self.units, self.entries = graph.units[1:].astype(np.intp), graph.entries.astype(np.intp)
        self.entries += 1  # a dead state stands before the first, for its skip
        self.skips = np.where(graph.skippable[:-1], 0, _DEAD)
        inner = np.setdiff1d(graph.sources, graph.finals)
        number = np.zeros(graph.links.max() + 1, np.intp)
        number[np.concatenate([inner, graph.finals])] = range(len(inner) + len(graph.finals))
        self.sources, self.inner = number[graph.sources], len(inner)
        # Chains arrive at their targets, which then pass the best one along their links.
        order = np.argsort(graph.targets, kind="stable")
        self.lasts = (np.concatenate([self.entries[1:], [len(graph.units) + 1]]) - 1)[order]
        targets, self.arrivals = np.unique(graph.targets[order], return_index=True)
        links = graph.links[np.argsort(number[graph.links[:, 1]], kind="stable")]
        self.linked = np.searchsorted(np.concatenate([[START], targets]), links[:, 0])
        self.groups = np.unique(number[links[:, 1]], return_index=True)[1]
        self.chains = np.arange(len(self.entries))


def as_tokens(emissions: np.ndarray) -> np.ndarray:
    return (np.maximum(emissions, _FLOOR) * (_ONE >> _SCORE)).round().astype(np.int64) << _SCORE


def score_of(tokens: Any) -> Any:
    return (tokens >> _SCORE) / (_ONE >> _SCORE)


class Viterbi:
    def __init__(self, trellis: Trellis) -> None:
        self._trellis, self.frame = trellis, 0
        self._tokens, self._spare = np.full((2, len(trellis.units) + 2), _DEAD)
        self._arrived = np.full(1 + len(trellis.arrivals), _DEAD)
        self._history = [np.zeros(0, np.int64)] * _RING  # the junctions before each frame
        self._junctions = self._linked()[: trellis.inner]

    def step(self, emissions: np.ndarray) -> np.ndarray:
        """Each final's token after one more frame.

        Column 0 of `emissions` is for waiting at a junction, and must be under zero.
        """
        trellis, old, new = self._trellis, self._tokens, self._spare
        now = self.frame % _RING
        self._history[now] = self._junctions
        entering = self._junctions >> _START << _START | now << _ENTRY
        old[trellis.entries] = entering[trellis.sources] | trellis.chains
        best = new[2:]
        np.add(old[:-2], trellis.skips, out=best)
        np.maximum(best, old[1:-1], out=best)
        np.maximum(best, old[2:], out=best)
        best += emissions.take(trellis.units)
        self._tokens, self._spare = new, old
        self.frame += 1
        np.maximum.reduceat(new[trellis.lasts], trellis.arrivals, out=self._arrived[1:])
        reached = self._linked()
        self._junctions = np.maximum(reached[: trellis.inner], self._junctions + emissions[0])
        if self.frame % _SWEEP == 0:
            self.forget(self.frame - MAX_FRAMES)
        return reached[trellis.inner :]

    def _linked(self) -> np.ndarray:
        self._arrived[0] = self.frame % _RING << _START | MAX_CHAINS
        return np.maximum.reduceat(self._arrived[self._trellis.linked], self._trellis.groups)

    def start_of(self, tokens: Any) -> Any:
        return self.frame - (self.frame - (tokens >> _START)) % _RING

    def forget(self, before: int) -> None:
        """End the paths that started before this frame."""
        for tokens in (self._tokens, self._junctions):
            tokens[(self.start_of(tokens) < before) | (tokens < _DEAD // 2)] = _DEAD

    def under_way(self, before: int, score: float) -> bool:
        """Whether a path that started before this frame still has this score."""
        self._tokens[self._trellis.entries] = _DEAD
        return any(
            (self.start_of(tokens[tokens >= int(score * _ONE)]) < before).any()
            for tokens in (self._tokens, self._junctions)
        )

    def path_of(self, token: int, end: int) -> list[Passage]:
        """For a token that reached a final in the frame before `end`."""
        path = []
        while (chain := token & MAX_CHAINS) != MAX_CHAINS:
            start = self.frame - (self.frame - (token >> _ENTRY)) % _RING
            junction = self._trellis.sources[chain]
            earlier = int(self._history[start % _RING][junction])
            path.append(Passage(chain, start, end, score_of(token) - score_of(earlier)))
            # Back over the frames that it waited at the junction.
            token, end = earlier, start
            while token & MAX_CHAINS != MAX_CHAINS:
                waiting = int(self._history[(end - 1) % _RING][junction])
                if (waiting ^ token) % (1 << _SCORE) or waiting <= token:
                    break
                token, end = waiting, end - 1
        return path[::-1]
