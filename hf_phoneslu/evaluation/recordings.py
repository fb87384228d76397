"""One long recording, heard as `listen` hears it: commands found, and false ones per hour."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._support.progress import progress_bar
from ..audio.decoding import SAMPLE_RATE, Samples
from ..audio.spans import Span
from ..audio.streams import chunks_of
from ..data.checks import as_known
from ..data.marks import read_marks
from ..inference.listening import Command
from ..inference.model import IntentModel
from ..labels import NONE_LABEL

_THRESHOLDS = *np.linspace(0.1, 0.9, 17).round(2).tolist(), 0.95, 0.98, 0.99, 0.999

Marks = Sequence[tuple[Span, str]]


def hear_recording(model: IntentModel, path: Path) -> tuple[dict[str, Any], list[Command]]:
    """The scores, and the commands that were false at the model's threshold."""
    marked = read_marks(path)
    labels = as_known([label for _, label in marked], model.intents)
    marks = [(span, x) for (span, _), x in zip(marked, labels, strict=True) if x != NONE_LABEL]
    with progress_bar("Listening", "s") as progress:
        count = 0

        def chunks() -> Iterator[Samples]:
            nonlocal count
            for chunk in chunks_of(path, None):
                progress.update((count + len(chunk)) // SAMPLE_RATE - count // SAMPLE_RATE)
                count += len(chunk)
                yield chunk

        events = list(model.with_threshold(0).listen(chunks(), SAMPLE_RATE))
    hours, curve, false = count / SAMPLE_RATE / 3600, {}, {}
    for threshold in sorted({*_THRESHOLDS, model.threshold}):
        kept = [event for event in events if event.score >= threshold]
        found, wrong = tally(marks, [(Span(x.start, x.end), x.intent) for x in kept])
        false[threshold] = [kept[index] for index in wrong]
        curve[threshold] = {
            "threshold": threshold,
            "found": found / len(marks) if marks else None,
            "false_commands": len(wrong),
            "false_per_hour": len(wrong) / hours,
        }
    scores = curve[model.threshold] | {"hours": hours, "curve": list(curve.values())}
    return scores, false[model.threshold]


def tally(marks: Marks, events: Marks) -> tuple[int, list[int]]:
    """How many marks exactly one event overlaps, which is right; and which events are false."""
    found, right = 0, set[int]()
    starts, ends = np.array([span for span, _ in events]).reshape(-1, 2).T
    for span, label in marks:
        over = np.flatnonzero((starts < span.end) & (ends > span.start)).tolist()
        own = [index for index in over if events[index][1] == label]
        found += len(over) == len(own) == 1
        right.update(own[:1])
    return found, [index for index in range(len(events)) if index not in right]
