"""Sentence templates become a lattice of pieces of text.

A file may allow millions of sentences, so they are never listed. The lattice is built from the
end backwards, and equal nodes are one, so sentences share their endings.
"""

import functools
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hassil import expression as parsed
from hassil.intents import IntentData, RangeSlotList, TextSlotList, TextSlotValue
from unicode_rbnf import RbnfEngine

from .pronouncing import is_unspaced
from .reading import Sentences

MAX_NODES = 1_000_000
_MOST_NUMBERS = 10_000

Tags = tuple[tuple[str, str], ...]  # the slots that a piece is in, each with its value as JSON


class Piece(NamedTuple):
    text: str
    spoken: str  # the same, but for a number
    tags: Tags
    place: str  # for messages
    then: int


class Gap(NamedTuple):
    """Between two words."""

    then: int


class Choice(NamedTuple):
    options: tuple[int, ...]


class End(NamedTuple):
    block: int


Node = Piece | Gap | Choice | End


@dataclass(frozen=True)
class Scope:
    block: IntentData
    place: str
    tags: Tags = ()
    within: tuple[str, ...] = ()  # the rules and lists that are being expanded


class Lattice:
    def __init__(self, sentences: Sentences) -> None:
        self._intents = sentences.intents
        self.nodes: list[Node] = []
        self._numbers: dict[tuple[type, Node], int] = {}
        self._work = 0

    def node(self, node: Node) -> int:
        self._work += 1
        if len(self.nodes) > MAX_NODES or self._work > 3 * MAX_NODES:
            raise ValueError(f"the sentences pass the limit of {MAX_NODES:,} pieces of text")
        if isinstance(node, Gap) and isinstance(self.nodes[node.then], Gap):
            return node.then
        if isinstance(node, Choice) and len(node.options) == 1:
            return node.options[0]
        key = type(node), node._replace(place="") if isinstance(node, Piece) else node
        if key not in self._numbers:
            self._numbers[key] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[key]

    def choice(self, options: Iterator[int | None] | list[int]) -> int | None:
        kept = tuple(dict.fromkeys(x for x in options if x is not None))
        return self.node(Choice(kept)) if kept else None

    def expand(self, part: parsed.Expression, then: int | None, scope: Scope) -> int | None:
        """The node that says `part` and goes on to `then`. None where nothing can be said."""
        if then is None:
            return None
        if isinstance(part, parsed.TextChunk):
            return self._text(part.original_text, then, scope)
        if isinstance(part, parsed.Alternative):
            return self.choice(self.expand(item, then, scope) for item in part.items)
        if isinstance(part, parsed.Permutation):
            return self._permuted(part.items, then, scope)
        if isinstance(part, parsed.Group):
            for item in reversed(part.items):
                then = self.expand(item, then, scope)
            return then
        if isinstance(part, parsed.RuleReference):
            rules = {**self._intents.expansion_rules, **scope.block.expansion_rules}
            if part.rule_name not in rules:
                raise ValueError(f"there is no rule <{part.rule_name}>")
            inner = _entered(scope, f"<{part.rule_name}>")
            return self.expand(rules[part.rule_name].expression, then, inner)
        assert isinstance(part, parsed.ListReference)
        values = self.choice(self._values(part, self.node(Gap(then)), scope))
        return None if values is None else self.node(Gap(values))

    def _text(self, text: str, then: int, scope: Scope) -> int:
        for word in reversed(re.findall(r"\s+|\S+", text)):
            if apart := word.isspace() or is_unspaced(word):
                then = self.node(Gap(then))
            if not word.isspace():
                then = self.node(Piece(word, word, scope.tags, scope.place, then))
                then = self.node(Gap(then)) if apart else then
        return then

    def _permuted(self, items: list[parsed.Expression], then: int, scope: Scope) -> int | None:
        @functools.cache
        def saying(left: frozenset[int]) -> int | None:
            rests = ((items[index], saying(left - {index})) for index in sorted(left))
            return self.choice(self.expand(*rest, scope) for rest in rests) if left else then

        return saying(frozenset(range(len(items))))

    def _values(self, part: parsed.ListReference, then: int, scope: Scope) -> Iterator[int | None]:
        name = part.list_name
        found: Any = {**self._intents.slot_lists, **scope.block.slot_lists}.get(name)
        if limits := part.get_inline_range():
            found = RangeSlotList(name, *limits)
        if found is None:
            raise ValueError(f'there is no list {{{name}}}; give its values under "lists"')
        if not isinstance(found, TextSlotList | RangeSlotList):
            raise ValueError(
                f"{{{name}}} is a wildcard, which needs speech-to-text; list its values"
            )
        inner = _entered(scope, f"{{{name}}}")

        def tagged(value: Any) -> Tags:
            own = () if part.is_capture else ((part.slot_name, json.dumps(value)),)
            return scope.tags + own

        if isinstance(found, TextSlotList):
            for value in found.values:
                if _fits(value, scope.block):
                    yield self.expand(
                        value.text_in, then, replace(inner, tags=tagged(value.value_out))
                    )
            return
        if (found.stop - found.start) // found.step > _MOST_NUMBERS:
            raise ValueError(f"{{{name}}} passes the limit of {_MOST_NUMBERS:,} numbers")
        for number in found.get_numbers():
            tags, digits = tagged(number * (found.multiplier or 1)), f"{round(number, 3)}"
            for words in _spelt(number, found.words_language or self._intents.language) or [digits]:
                yield self.node(Piece(digits, words, tags, scope.place, then))


def _entered(scope: Scope, name: str) -> Scope:
    if name in scope.within:
        raise ValueError(f"{name} refers to itself")
    return replace(scope, within=(*scope.within, name))


def _fits(value: TextSlotValue, block: IntentData) -> bool:
    """As a lock's name does not fit a sentence for lights."""

    def among(own: Any, listed: Any) -> bool:
        listed = listed.get("value", own) if isinstance(listed, Mapping) else listed
        return own in listed if isinstance(listed, list) else listed in (own, None)

    required, excluded = block.requires_context, block.excludes_context
    return all(
        among(own, required.get(key)) and not (key in excluded and among(own, excluded[key]))
        for key, own in (value.context or {}).items()
    )


@functools.cache
def _spelt(number: float, language: str) -> list[str]:
    """In each gender and case. Where a language has no rules, espeak-ng reads the digits."""
    with suppress(ValueError, LookupError):
        forms = _engine(language).format_number(number).text_by_ruleset.values()
        return sorted({form.replace("\N{SOFT HYPHEN}", "") for form in forms})[:4]
    return []


@functools.cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(re.split("[-_]", language)[0].lower())
