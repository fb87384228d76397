"""The names of splits, and which of the training rows to hold out."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import chain

SPLITS = ("train", "validation", "test")
_ALIASES = {"training": "train", "testing": "test"} | dict.fromkeys(
    ("valid", "val", "dev", "development"), "validation"
)
_FILLERS = {
    "", "set", "data", "dataset", "split", "clips", "audio", "files", "recordings", "wav", "wavs",
    "my", "clean", "other",
}  # fmt: skip
_VALIDATION_SHARE = 0.2


def split_named(name: str) -> str | None:
    """The split that a whole name means, such as `Train` or `dev`."""
    name = name.strip().lower()
    return name if name in SPLITS else _ALIASES.get(name)


def split_meant(name: str) -> str | None:
    """As `split_named`, and for such names as `train_set` and `Test data 2`."""
    words = [word for word in re.split(r"[\W_\d]+", name.lower()) if word not in _FILLERS]
    bare = "_".join(words)
    return split_named(bare) or split_named(re.sub("(set|data)$", "", bare))


def carve_validation(
    labels: Sequence[Hashable], speakers: Sequence[str | None] | None, seed: int
) -> list[int]:
    """Rows to hold out: about a fifth, and never the last of a label.

    Whole speakers are held out where that is possible, so that the score is that of new voices.
    """
    rng = random.Random(seed)
    if speakers and (held := _by_speaker(labels, speakers, rng)):
        return held
    held = []
    for rows in _grouped(labels, rng):
        count = min(max(round(len(rows) * _VALIDATION_SHARE), 1), len(rows) - 1)
        held += rng.sample(rows, count)
    return sorted(held)


def folds(
    labels: Sequence[Hashable], speakers: Sequence[str | None] | None, count: int, seed: int
) -> list[list[int]]:
    """For cross-validation: every row once, unless it is the only one of its label.

    Speakers stay whole where that leaves some of every label outside each fold.
    """
    rng, sizes = random.Random(seed), Counter(labels)
    if speakers and all(speakers):
        groups = sorted(_grouped(speakers, rng), key=len)
        parts = [sorted(chain.from_iterable(groups[fold::count])) for fold in range(count)]
        if not any(sizes.keys() - (sizes - Counter(labels[r] for r in x)).keys() for x in parts):
            return list(filter(None, parts))
    dealt = [
        row
        for rows in _grouped(labels, rng)
        if len(rows) > 1
        for row in rng.sample(rows, len(rows))
    ]
    return list(filter(None, (sorted(dealt[fold::count]) for fold in range(count))))


def _grouped(keys: Sequence[Hashable], rng: random.Random) -> list[list[int]]:
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    return rng.sample(list(groups.values()), len(groups))


def _by_speaker(
    labels: Sequence[Hashable], speakers: Sequence[str | None], rng: random.Random
) -> list[int]:
    left = Counter(labels)
    held: list[int] = []
    for rows in _grouped(speakers, rng):
        if len(held) >= len(labels) * _VALIDATION_SHARE:
            break
        theirs = Counter(labels[row] for row in rows)
        spares_every_label = all(left[label] > count for label, count in theirs.items())
        if speakers[rows[0]] and spares_every_label and len(held) + len(rows) <= len(labels) / 2:
            left -= theirs
            held += rows
    return sorted(held)
