"""The commands that the search looks for, and how far a path through them is to be believed."""

import functools
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..._support.tensors import read_safetensors, write_safetensors
from ...labels import Slots
from ..base import Files
from .graph import START, Chain, Graph, GraphBuilder
from .recorded import recorded_emissions, recorded_odds, signs
from .typed import COLUMNS, Spoken, typed_emissions, typed_odds, typed_signs
from .viterbi import Passage, Trellis

_ARRAYS, _DETAILS = "search.safetensors", "search.json"
_OWN_ARRAYS = "chain_words", "states", "confusions"
_LOWEST = -30  # of a label's score, as a clip may be too short for any of its paths


@dataclass(frozen=True)
class Wording:
    """What a final stands for."""

    label: int
    slots: Slots = field(default_factory=dict)
    text: str | None = None  # for a recorded one whose intent is typed too
    alike: float | None = None  # how well a new take should match; None if it is typed


@dataclass(frozen=True)
class Word:
    text: str
    slots: Sequence[tuple[str, Any]] = ()  # a value of None is the text that was said


@dataclass(frozen=True)
class Commands:
    graph: Graph
    wordings: list[Wording]  # one for each final
    label_count: int
    words: list[Word]
    chain_words: np.ndarray  # for each typed chain, its index in `words`
    states: np.ndarray  # of the recorded chains
    confusions: np.ndarray | None = None

    @classmethod
    def load(cls, files: Files) -> "Commands":
        arrays = read_safetensors(files[_ARRAYS].read_bytes())[0]
        details = json.loads(files[_DETAILS].read_bytes())
        graph = Graph(**{x.name: arrays.pop(x.name) for x in fields(Graph)})
        wordings, words = [Wording(**x) for x in details["wordings"]], details["words"]
        return cls(graph, wordings, details["label_count"], [Word(*x) for x in words], **arrays)

    def save(self, folder: Path) -> None:
        arrays = {name: x for name in _OWN_ARRAYS if (x := getattr(self, name)) is not None}
        write_safetensors(folder / _ARRAYS, vars(self.graph) | arrays)
        details = {
            "label_count": self.label_count,
            "wordings": list(map(asdict, self.wordings)),
            "words": [(word.text, word.slots) for word in self.words],
        }
        (folder / _DETAILS).write_text(json.dumps(details, ensure_ascii=False), encoding="utf-8")

    @functools.cached_property
    def trellis(self) -> Trellis:
        return Trellis(self.graph)

    @functools.cached_property
    def labels(self) -> np.ndarray:
        """Of the finals."""
        return np.array([wording.label for wording in self.wordings])

    @functools.cached_property
    def _kinds(self) -> np.ndarray:
        return np.array([wording.alike is None for wording in self.wordings], int)

    def emissions(self, frames: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        if self.words:
            typed = typed_emissions(frames, posteriors, self.confusions)
        else:  # only waiting reads these columns then, and any cost will do
            typed = np.full((len(frames), COLUMNS), -1, np.float32)
        return (
            np.hstack([typed, recorded_emissions(frames, self.states)])
            if len(self.states)
            else typed
        )

    def label_scores(self, finals: np.ndarray) -> np.ndarray:
        """Each label's best typed score and best recorded one, averaged. NaN if it has no path."""
        best = np.full((2, self.label_count), np.nan)
        np.fmax.at(best, (self._kinds, self.labels), np.maximum(finals, _LOWEST))
        return np.where(np.isnan(best).any(axis=0), np.fmax(*best), best.mean(axis=0))

    def best_finals(self, label: int, finals: np.ndarray) -> list[int]:
        """The label's best typed final and its best recorded one, of those that match at all."""
        own = np.flatnonzero(self.labels == label)
        groups = filter(len, (own[self._kinds[own] == kind] for kind in (0, 1)))
        best = [int(group[finals[group].argmax()]) for group in groups]
        return [final for final in best if finals[final] > 0]

    def odds(
        self,
        final: int,
        path: Sequence[Passage],
        score: float,
        rival: float,
        frames: np.ndarray,
        posteriors: np.ndarray,
    ) -> float:
        """The log odds that the path's frames are its command, whatever is said around them."""
        if (alike := self.wordings[final].alike) is not None:
            sounds = self.states[self.graph.units_of(path[0].chain) - COLUMNS]
            return recorded_odds(signs(sounds, frames, score, rival, alike, self.label_count))
        first, states = path[0].start, len(self.graph.units)
        words = [
            Spoken(x.start - first, x.end - first, x.score, len(self.graph.units_of(x.chain)[::2]))
            for x in path
        ]
        return typed_odds(typed_signs(words, frames, posteriors, states))

    def meaning(self, final: int, path: Sequence[Passage]) -> tuple[Slots, str | None]:
        """The slots, and the sentence that was matched."""
        wording = self.wordings[final]
        if wording.alike is not None:
            return dict(wording.slots), wording.text
        return read_words([self.words[self.chain_words[x.chain]] for x in path], wording.slots)


def read_words(words: Sequence[Word], fixed: Slots) -> tuple[Slots, str]:
    slots, said = {}, dict[str, str]()
    for word in words:
        for name, value in word.slots:
            said[name] = said.get(name, "") + word.text
            slots[name] = said[name].strip() if value is None else value
    return fixed | slots, re.sub(" (?=[%°])", "", "".join(word.text for word in words).strip())


@dataclass
class CommandsBuilder:
    """Typed chains are added before any recorded one."""

    graph: GraphBuilder = field(default_factory=GraphBuilder)
    wordings: list[Wording] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    chain_words: list[int] = field(default_factory=list)
    states: list[np.ndarray] = field(default_factory=list)

    def final(self, wording: Wording) -> int:
        self.wordings.append(wording)
        return self.graph.final()

    def add_recorded(self, wording: Wording, states: np.ndarray) -> None:
        first, count = COLUMNS + len(self.states), len(states)
        self.graph.add(
            Chain(START, self.final(wording), range(first, first + count), [True] * count)
        )
        self.states += list(states)

    def build(self, label_count: int, confusions: np.ndarray | None = None) -> Commands:
        chain_words, states = (
            np.array(self.chain_words, np.int32),
            np.array(self.states, np.float32),
        )
        graph, wordings = self.graph.build(), list(self.wordings)
        return Commands(graph, wordings, label_count, self.words, chain_words, states, confusions)
