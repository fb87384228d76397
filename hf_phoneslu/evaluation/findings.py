"""What a model's answers on labelled clips show, beyond its scores."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..labels import NONE_LABEL, Slots
from ..scoring.decision import Prediction
from .measures import wilson

_GOOD = 0.9
_FEW_CLIPS = 5
_NEAR = 0.1  # a wrong intent with this much of the score was nearly chosen


@dataclass(frozen=True)
class Case:
    row: int
    id: str
    label: str
    speaker: str | None
    answer: Prediction
    slots: Slots | None = None  # the right ones, where the data says

    @property
    def wrong_slots(self) -> list[str]:
        if self.slots is None:
            return []
        names = sorted({*self.slots, *self.answer.slots})
        return [x for x in names if _plain(self.slots.get(x)) != _plain(self.answer.slots.get(x))]

    @property
    def exact(self) -> bool:
        return self.answer.intent == self.label and not self.wrong_slots

    @property
    def right(self) -> bool:
        return self.answer.best == self.label

    def understood(self, threshold: float) -> bool:
        return self.answer.eligible and self.answer.score >= threshold


def _plain(value: object) -> object:
    """Cells are text: a table's "50" is the number 50, and a spreadsheet's "TRUE" is true."""
    text = None if value is None else unicodedata.normalize("NFC", str(value)).casefold()
    return round(float(text), 6) if text and re.fullmatch(r"-?\d+(\.\d+)?", text) else text


def per_slot(commands: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Of the rows that have each slot or were given it, the share where it is right."""
    results = defaultdict(list)
    for case in commands:
        for name in () if case.slots is None else {*case.slots, *case.answer.slots}:
            results[name].append(name not in case.wrong_slots)
    return {name: {"n": len(x), "accuracy": fmean(x)} for name, x in sorted(results.items())}


@dataclass(frozen=True)
class Tally:
    n: int
    accuracy: float
    low: float
    high: float
    accepted: float


def tally(cases: Sequence[Case]) -> Tally:
    right, accepted = sum(c.right for c in cases), fmean(c.answer.intent is not None for c in cases)
    return Tally(len(cases), right / len(cases), *wilson(right, len(cases)), accepted)


def tallies(cases: Iterable[Case], key: Callable[[Case], str | None]) -> dict[str, Tally]:
    """For each group, the least accurate first."""
    groups = defaultdict(list)
    for case in cases:
        if name := key(case):
            groups[name].append(case)
    counted = {name: tally(group) for name, group in groups.items()}
    return dict(sorted(counted.items(), key=lambda item: (item[1].accuracy, item[0])))


def at_threshold(cases: Sequence[Case], threshold: float) -> dict[str, float | None]:
    commands = [case for case in cases if case.label != NONE_LABEL]
    shares = {
        "accepted": [case.understood(threshold) for case in commands],
        "right": [case.right for case in commands if case.understood(threshold)],
        "false_accepted": [c.understood(threshold) for c in cases if c.label == NONE_LABEL],
    }
    return {"threshold": threshold} | {k: fmean(x) if x else None for k, x in shares.items()}


def mistakes(cases: Iterable[Case]) -> list[Case]:
    """Wrong answers that were acted on, surest first; then the commands that got no answer."""
    wrong = (
        c for c in cases if (c.answer.intent is not None if c.label == NONE_LABEL else not c.exact)
    )
    return sorted(wrong, key=lambda c: (c.answer.intent is None, c.right, -c.answer.score))


def alike(commands: Iterable[Case]) -> list[tuple[str, str, int, int]]:
    """Pairs of intents, with how often one was taken for the other, and how often nearly."""
    taken: Counter[frozenset[str]] = Counter()
    nearly: Counter[frozenset[str]] = Counter()
    for case in commands:
        scores = case.answer.scores
        if not (rival := next((x for x in scores if x not in (case.label, NONE_LABEL)), None)):
            continue
        # Doubt that it is any command raises every score alike, which is no sign of likeness.
        lead = scores[rival] - min(scores.values()) * (len(scores) > 2)
        if case.answer.best and (not case.right or (case.answer.eligible and lead > _NEAR)):
            (nearly if case.right else taken)[frozenset((case.label, rival))] += 1
    pairs = [pair for pair in {*taken, *nearly} if taken[pair] or nearly[pair] > 1]
    rows = [(min(pair), max(pair), taken[pair], nearly[pair]) for pair in pairs]
    return sorted(rows, key=lambda row: (-row[2], -row[3], row[0], row[1]))


def weak(intents: dict[str, Tally]) -> dict[str, Tally]:
    return {name: t for name, t in intents.items() if min(t.accuracy, t.accepted) < _GOOD}


def untested(intents: dict[str, Tally], known: Iterable[str]) -> list[str]:
    return [name for name in known if name not in intents or intents[name].n < _FEW_CLIPS]
