"""Marked spans of a recording: times in a table, Audacity's label files and Praat's TextGrids."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..audio.files import on_disk
from ..audio.spans import Span
from ..errors import MALFORMED, PhonesluError, explained, few

_TIME = r"(?:\d+:){0,2}(?:\d+[.,]?\d*|[.,]\d+)(?:e-\d+)?"
_AUDACITY = re.compile(r"(-?\d+[.,]?\d*)\t(-?\d+[.,]?\d*)(?:\t(.*))?")
_LABEL_TIERS = {"label", "labels", "intent", "intents", "command", "commands"}


def span_of(place: str, start: str, end: str) -> Span | None:
    """From seconds, or minutes and seconds. An empty time is that end of the recording."""
    if not start and not end:
        return None
    span = Span(_seconds(place, start) if start else 0, _seconds(place, end) if end else math.inf)
    if span.end <= span.start:
        raise PhonesluError(f"{place}: ends at {end}, which is not after its start; mark a span")
    return span


def _seconds(place: str, time: str) -> float:
    if not re.fullmatch(_TIME, time, re.IGNORECASE):
        raise PhonesluError(f"{place}: {time!r} is not a time; give seconds, such as 61.5")
    parts = time.replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))


def read_marks(recording: Path) -> list[tuple[Span, str]]:
    """The spans and labels of the label file beside a recording, if it has one."""
    for stem in (recording.stem, recording.name):
        for suffix, read in {".TextGrid": _praat, ".textgrid": _praat, ".txt": _audacity}.items():
            path = on_disk(recording.with_name(stem + suffix))
            if path.is_file() and (marks := read(path)):
                return marks
    return []


def _audacity(path: Path) -> list[tuple[Span, str]]:
    """A text file that does not open with two times is a note or a transcript."""
    content = path.read_bytes()
    lines = content.decode(json.detect_encoding(content), "replace").splitlines()
    # A line that opens with a backslash holds the frequencies of the label above.
    kept = [(n, x) for n, x in enumerate(lines, 1) if x.strip() and not x.startswith("\\")]
    if not kept or not _AUDACITY.fullmatch(kept[0][1]):
        return []
    marks = []
    for number, line in kept:
        place, found = f"{path}, line {number}", _AUDACITY.fullmatch(line)
        if not found or "\N{REPLACEMENT CHARACTER}" in line:
            raise PhonesluError(f"{place}: not a start, an end and a label, in UTF-8 with tabs")
        span = span_of(place, "0" if found[1].startswith("-") else found[1], found[2])
        assert span
        marks.append((span, (found[3] or "").strip()))
    return marks


def _praat(path: Path) -> list[tuple[Span, str]]:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    with explained(f"{path}: not a TextGrid", PraatioException, *MALFORMED):
        grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
    tiers = [x for x in grid.tiers if isinstance(x, textgrid.IntervalTier) and x.entries]
    named = [tier for tier in tiers if tier.name.lower() in _LABEL_TIERS]
    if not named and any(tier.name.lower().endswith("phones") for tier in tiers):
        return []  # a forced aligner's words and phones, which are no commands
    if len(named or tiers) > 1:
        names = few(tier.name for tier in tiers)
        raise PhonesluError(f'{path}: has the tiers {names}; name the one with the labels "label"')
    # "To TextGrid (silences)" writes these two words.
    return [
        (Span(start, end), "" if text == "sounding" else text.strip())
        for tier in named or tiers
        for start, end, text in tier.entries
        if text != "silent"
    ]


def are_numbered(labels: Sequence[str]) -> bool:
    """As "Sound 1" and "Sound 2" are, which an editor writes by itself."""
    stems = {label.rstrip("0123456789") for label in labels}
    return len(set(labels)) == len(labels) and len(stems) == 1 and not stems & set(labels)
