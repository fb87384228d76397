"""`evaluate --report`: one page that needs no other file."""

import base64
import io
import os
import uuid
import wave
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .._support.pages import render
from ..audio.decoding import SAMPLE_RATE, Samples
from ..data.clips import row_samples
from ..errors import PhonesluError, explained
from ..inference.listening import Command
from ..inference.model import IntentModel
from ..labels import NONE_LABEL
from . import findings
from .findings import Case

_MARK = '<!doctype html>\n<meta name="generator" content="phoneslu">'
_MISTAKES = 30
_MATRIX_LABELS = 50
_CURVE_POINTS = 100


class Title(NamedTuple):
    """Names, and never paths, as reports are passed around."""

    model: str | None
    data: str
    split: str | None


def check_report(path: Path) -> None:
    """Call it before long work."""
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise PhonesluError(f"{path}: cannot be written, as {path.parent} is not a writable folder")
    if path.is_file():
        with path.open("rb") as file:
            if _MARK.encode().startswith(file.read(len(_MARK))):
                return
    if path.exists():
        raise PhonesluError(f"{path}: is not a report that phoneslu wrote; choose another name")


def write_report(
    path: Path,
    model: IntentModel,
    title: Title,
    cases: Sequence[Case],
    scores: Mapping[str, Any],
    audio: pa.Table | None,
    false: Sequence[Command],
) -> None:
    """`audio` has the rows of the cases, if the worst are to be playable.

    `false` has the false commands of a long recording.
    """
    commands = [case for case in cases if case.label != NONE_LABEL]
    intents, mistakes = findings.tallies(commands, lambda c: c.label), findings.mistakes(cases)
    worst = mistakes[:_MISTAKES]
    clips = {} if audio is None else dict(row_samples(audio, (case.row for case in worst)))
    thresholds = np.linspace(0, 0.999, _CURVE_POINTS).tolist()
    listed = sorted({0.0, 0.5, 0.7, 0.9, 0.99, model.threshold})
    page = render(
        "evaluation/report.html",
        title=title,
        recognizer=model.settings.recognizer,
        silent=sum(not case.answer.heard for case in commands),
        scores=scores,
        has_clips=bool(cases),
        false=sorted(false, key=lambda command: -command.score)[:_MISTAKES],
        threshold=model.threshold,
        overall=findings.tally(commands) if commands else None,
        others=len(cases) - len(commands),
        intents=intents,
        speakers=findings.tallies(commands, lambda case: case.speaker),
        matrix=_matrix([case for case in commands if case.answer.heard]),
        curve=[findings.at_threshold(cases, threshold) for threshold in thresholds],
        points=[findings.at_threshold(cases, threshold) for threshold in listed],
        mistake_count=len(mistakes),
        mistakes=[
            (c, _playable(clips[c.row], c.answer.heard) if c.row in clips else None) for c in worst
        ],
        alike=findings.alike(commands),
        weak=findings.weak(intents),
        untested=findings.untested(intents, model.intents),
    )
    check_report(path)
    unfinished = path.with_name(f".{uuid.uuid4().hex}.part")
    with explained(f"{path}: could not be written", OSError):
        try:
            unfinished.write_bytes(f"{_MARK}\n{page}".encode())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def _matrix(commands: Sequence[Case]) -> dict[str, Any]:
    counts = Counter((case.label, str(case.answer.best)) for case in commands)
    confused = Counter(dict.fromkeys(sorted({label for pair in counts for label in pair}), 0))
    confused.update(x for c in commands if not c.right for x in (c.label, str(c.answer.best)))
    labels = sorted(label for label, _ in confused.most_common(_MATRIX_LABELS))
    totals = Counter(case.label for case in commands)
    return {"labels": labels, "counts": counts, "totals": totals, "of": len(confused)}


def _playable(samples: Samples, speech: bool) -> str:
    """As plain WAV, which every browser plays, and without the original's tags or pictures."""
    peak, buffer = float(np.abs(samples).max()), io.BytesIO()
    # At full level, a silent room's hiss would be a roar.
    samples = samples * (30_000 / max(peak, 1e-6 if speech else 1))
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.astype(np.int16).tobytes())
    return base64.b64encode(buffer.getvalue()).decode()
