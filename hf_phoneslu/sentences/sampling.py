"""Sentences drawn from a graph: examples for the card, and commands that sound the same."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..labels import Slots
from ..scoring.search.commands import CommandsBuilder, read_words
from ..scoring.search.graph import START

_DRAWS = 3000


class Sample(NamedTuple):
    label: int
    slots: Slots
    text: str
    units: tuple[int, ...]


def samples(builder: CommandsBuilder) -> list[Sample]:
    """Distinct ones. They are nearly all that a small file allows."""
    graph, rng, found = builder.graph, random.Random(0), {}
    leaving, ends = defaultdict(list), dict(zip(graph.finals, builder.wordings, strict=True))
    for number, chain in enumerate(graph.chains):
        if builder.words[builder.chain_words[number]].text:
            leaving[chain.source].append(number)
    reach: dict[int, list[int]] = {}
    for _ in range(_DRAWS):
        junction, path = START, list[int]()
        while junction not in ends:
            if junction not in reach:
                reach[junction] = sorted(
                    x for x in graph.reach(junction) if x in ends or x in leaving
                )
            chances = [len(leaving.get(x, "-")) for x in reach[junction]]
            # Short lists and long ones are both tried often.
            (junction,) = rng.choices(reach[junction], chances if rng.random() < 0.5 else None)
            if junction not in ends:
                path.append(rng.choice(leaving[junction]))
                junction = graph.chains[path[-1]].target
        words = [builder.words[builder.chain_words[number]] for number in path]
        slots, text = read_words(words, ends[junction].slots)
        units = tuple(unit for number in path for unit in graph.chains[number].units[::2])
        if units:
            found[junction, text, units] = Sample(ends[junction].label, slots, text, units)
    return list(found.values())


def homophones(
    builder: CommandsBuilder, drawn: Sequence[Sample], labels: Sequence[str]
) -> Iterator[str]:
    """Whole sentences of the sample, and any words in one place, that differ only in meaning."""
    groups = defaultdict[object, dict[object, str]](dict)
    for sample in drawn:
        groups[sample.units].setdefault(sample.label, f"{sample.text!r} ({labels[sample.label]})")
    for chain, index in zip(builder.graph.chains, builder.chain_words, strict=False):
        if (word := builder.words[index]).slots:
            key = chain.source, chain.target, tuple(chain.units)
            groups[key].setdefault(json.dumps(word.slots), repr(word.text.strip()))
    for sample in drawn:
        meanings = groups[sample.units, sample.label]
        if repr(sample.text) not in meanings.values():
            meanings.setdefault(json.dumps(sample.slots, sort_keys=True), repr(sample.text))
    same = (sorted(set(group.values())) for group in groups.values())
    yield from dict.fromkeys(" and ".join(group) for group in same if len(group) > 1)
