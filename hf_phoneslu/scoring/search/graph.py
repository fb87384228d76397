"""Commands as a graph: chains of states, which run between junctions.

A chain is a typed word or a recorded command. A junction is where a speaker may pause.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np

START = 0  # the junction where every command begins


class Chain(NamedTuple):
    source: int
    target: int
    units: Sequence[int]  # for each state, its column of the emissions
    skippable: Sequence[bool]  # whether a path may pass over it


@dataclass(frozen=True)
class Graph:
    """Each chain's states follow one of its own, which stands for the junction that it leaves."""

    units: np.ndarray  # (states,)
    skippable: np.ndarray  # (states,)
    entries: np.ndarray  # (chains,): the index of that extra state
    sources: np.ndarray  # (chains,)
    targets: np.ndarray  # (chains,)
    links: np.ndarray  # (links, 2): a junction, and one that it reaches with nothing said
    finals: np.ndarray  # the junctions where commands end

    def units_of(self, chain: int) -> np.ndarray:
        end = self.entries[chain + 1] if chain + 1 < len(self.entries) else None
        return self.units[self.entries[chain] + 1 : end]


@dataclass
class GraphBuilder:
    chains: list[Chain] = field(default_factory=list)
    finals: list[int] = field(default_factory=list)
    junctions: int = 1
    states: int = 0
    _links: defaultdict[int, set[int]] = field(default_factory=lambda: defaultdict(set))

    def junction(self) -> int:
        self.junctions += 1
        return self.junctions - 1

    def final(self) -> int:
        self.finals.append(self.junction())
        return self.finals[-1]

    def add(self, added: Chain) -> None:
        self.chains.append(added)
        self.states += 1 + len(added.units)

    def link(self, source: int, target: int) -> None:
        self._links[source].add(target)

    def reach(self, junction: int) -> set[int]:
        """The junctions that follow it with nothing said, itself included."""
        found, new = set(), {junction}
        while new:
            found |= new
            new = {target for source in new for target in self._links.get(source, ())} - found
        return found

    def build(self) -> Graph:
        sources, targets, units, skippable = zip(*self.chains, strict=True)
        used = {*sources, *self.finals}
        links = [(a, b) for a in sorted({START, *targets}) for b in sorted(self.reach(a) & used)]
        return Graph(
            units=np.fromiter(chain.from_iterable((0, *x) for x in units), np.int32),
            skippable=np.fromiter(chain.from_iterable((False, *x) for x in skippable), bool),
            entries=np.cumsum([0, *(1 + len(x) for x in units[:-1])], dtype=np.int32),
            sources=np.array(sources, np.int32),
            targets=np.array(targets, np.int32),
            links=np.array(links, np.int32),
            finals=np.array(self.finals, np.int32),
        )
