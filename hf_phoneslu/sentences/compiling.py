"""The lattice's words become the search's chains."""

import json
import logging
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, product
from typing import NamedTuple

from hassil import parse_sentence

from ..errors import PhonesluError, few
from ..scoring.search.commands import CommandsBuilder, Word, Wording
from ..scoring.search.graph import START
from ..scoring.search.typed import word_chain
from .expanding import Choice, End, Gap, Lattice, Piece, Scope, Tags
from .pronouncing import Pronouncer, is_unspaced
from .reading import Sentences, parsing

logger = logging.getLogger(__name__)

MAX_STATES = 3_000_000

_MOST_VARIANTS = 4
_PUNCTUATION = "".join(set(string.punctuation) - set("%&+$#@=")) + "¿¡…“”„‘’«»–—。，、！？；：،؟।"


class _Said(NamedTuple):
    text: str = ""
    spoken: str = ""
    tags: Tags = ()


def compile_sentences(sentences: Sentences, labels: Sequence[str]) -> CommandsBuilder:
    lattice, starts, wordings = Lattice(sentences), list[int](), list[Wording]()
    unsayable = []
    for name, intent in sentences.intents.intents.items():
        count = len(starts)
        for block in intent.data:
            end = lattice.node(Gap(lattice.node(End(len(wordings)))))
            wordings.append(Wording(labels.index(name), block.slots))
            for text in block.sentence_texts:
                place = f"{sentences.path}, intent {name}, {text!r}"
                with parsing(place):
                    template = parse_sentence(text).expression
                with _at(place):
                    start = lattice.expand(template, end, Scope(block, place))
                starts += [] if start is None else [start]
        if len(starts) == count:
            unsayable.append(name)
    if unsayable:
        logger.warning("%s: no list value fits these intents: %s", sentences.path, few(unsayable))
    compiler = _Compiler(sentences, lattice, wordings)
    return compiler.compile(lattice.node(Choice(tuple(starts))))


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise PhonesluError(f"{place}: {error}") from error


class _Compiler:
    def __init__(self, sentences: Sentences, lattice: Lattice, wordings: list[Wording]) -> None:
        self._sentences, self._lattice, self._wordings = sentences, lattice, wordings
        self._pronounce = Pronouncer(sentences.intents.language, sentences.pronunciations)
        self._builder = CommandsBuilder()
        self._junctions: dict[int, int] = {}  # by the lattice's node
        self._todo: list[int] = []
        self._words: dict[tuple[str, Tags], int] = {}
        self._ends: dict[int, int] = {}  # each block's final

    def compile(self, root: int) -> CommandsBuilder:
        builder, first = self._builder, self._junction(root)
        builder.graph.link(START, first)
        for words in self._sentences.intents.skip_words:
            with _at(f"{self._sentences.path}, skip_words"):
                self._add(START, first, _Said("", words))
        while self._todo:
            source = self._junctions[node := self._todo.pop()]
            for said, (place, followers) in self._words_from(node).items():
                with _at(place):
                    if not said.spoken:
                        for follower in followers:
                            builder.graph.link(source, self._junction(follower))
                    else:
                        joined = self._lattice.node(
                            Choice(tuple(map(self._gap, sorted(followers))))
                        )
                        self._add(source, self._junction(joined), said)
        if not builder.chain_words:
            raise PhonesluError(f"{self._sentences.path}: its sentences have no words")
        # In the file's order, since the first of two equal matches wins.
        builder.graph.finals = [self._ends[block] for block in sorted(self._ends)]
        builder.wordings = [self._wordings[block] for block in sorted(self._ends)]
        return builder

    def _gap(self, node: int) -> int:
        return self._lattice.node(Gap(node))

    def _junction(self, node: int) -> int:
        while isinstance(found := self._lattice.nodes[node], Gap):
            node = found.then
        if node not in self._junctions:
            self._junctions[node] = self._builder.graph.junction()
            if isinstance(found, End):
                self._ends[found.block] = self._junctions[node]
            else:
                self._todo.append(node)
        return self._junctions[node]

    def _words_from(self, start: int) -> dict[_Said, tuple[str, set[int]]]:
        """Each word that can come next, with its place and the nodes after it."""
        places, followers = dict[_Said, str](), defaultdict[_Said, set[int]](set)
        stack, seen = [(start, _Said(), str(self._sentences.path))], set()
        while stack:
            number, said, place = stack.pop()
            if (number, said) in seen:
                continue
            seen.add((number, said))
            if len(seen) > MAX_STATES // 10:
                raise PhonesluError(
                    f"{place}: passes the limit of {MAX_STATES // 10:,} words in one place"
                )
            node = self._lattice.nodes[number]
            if isinstance(node, Choice):
                stack += [(option, said, place) for option in reversed(node.options)]
            elif isinstance(node, Piece):
                longer = _Said(said.text + node.text, said.spoken + node.spoken, node.tags)
                stack.append((node.then, longer, node.place))
            else:
                text = said.text if said.text != said.spoken else said.text.strip(_PUNCTUATION)
                word = _Said(text, said.spoken.strip(_PUNCTUATION), said.tags)
                places.setdefault(word, place)
                followers[word].add(number)
        return {word: (places[word], followers[word]) for word in places}

    def _add(self, source: int, target: int, said: _Said) -> None:
        builder, key = self._builder, (said.text, said.tags)
        if key not in self._words:
            self._words[key] = len(builder.words)
            space = " " if said.text and not is_unspaced(said.text) else ""
            slots = [(name, json.loads(value)) for name, value in said.tags]
            builder.words.append(Word(said.text + space, slots))
        # The user may have given a number's IPA by its digits.
        spoken = said.text if said.text in self._sentences.pronunciations else said.spoken
        for parts in islice(product(*map(self._pronounce, spoken.split())), _MOST_VARIANTS):
            builder.graph.add(word_chain(source, target, list(chain.from_iterable(parts))))
            builder.chain_words.append(self._words[key])
        if builder.graph.states > MAX_STATES or len(builder.chain_words) > MAX_STATES // 4:
            raise ValueError(f"the graph passes the limit of {MAX_STATES:,} states; shorten a list")
