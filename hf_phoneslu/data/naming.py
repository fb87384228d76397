"""Labels and speakers that are found in paths by a regular expression."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ..errors import PhonesluError, explained, few

# In a file's name: up to the first separator or the last, without its number, and the last part.
_LABEL_GUESSES = (
    r"([^/]+?)[-_ ]*\(?\d+\)?\.[^/.]+$",
    r"([^/_]+)_[^/]*$",
    r"([^/-]+)-[^/]*$",
    r"_([^/_]+)\.[^/.]+$",
)


def find_in(path: str, pattern: str, what: str) -> str:
    """The first group of `pattern`, or its whole match."""
    pattern, path = (unicodedata.normalize("NFC", text) for text in (pattern, path))
    with explained(f"{what} pattern {pattern!r}: not a regular expression", re.error):
        match = re.search(pattern, path)
    found = match and match[1 if match.re.groups else 0]
    if not found:
        raise PhonesluError(f"{path}: does not match the {what} pattern {pattern!r}")
    return found


def one_spelling(labels: Sequence[str]) -> list[str]:
    """Names are typed loosely, so labels in them that differ only in case are one."""
    spellings = Counter(label.lower() for label in set(labels))
    return [label.lower() if spellings[label.lower()] > 1 else label for label in labels]


def offer(pattern: str, paths: Sequence[str]) -> str:
    labels = one_spelling([find_in(path, pattern, "label") for path in paths])
    return f"--label-pattern '{pattern}' gives {few(sorted(set(labels)))}"


def offer_from_names(paths: Sequence[str]) -> str | None:
    """A pattern that fits all the names, if one sorts them into groups."""
    for pattern in _LABEL_GUESSES:
        matches = [re.search(pattern, path) for path in paths]
        if all(matches) and 1 < len({m[1].lower() for m in matches if m}) <= len(paths) / 2:
            return offer(pattern, paths)
    return None
