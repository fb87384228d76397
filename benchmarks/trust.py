"""Rejection, calibration, and accuracy in other rooms, with the defaults and no `_none` clips."""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from datasets import Dataset

from hf_phoneslu import IntentModel, train
from hf_phoneslu.audio.decoding import SAMPLE_RATE, Samples, load_audio
from hf_phoneslu.audio.files import clips_under
from hf_phoneslu.scoring.decision import Prediction

from .accuracy import DRAWS, SHOTS, clips, draw
from .conditions import babble, reverberation, telephone

KNOWN_COMMANDS = 30
_BINS = 10

Rows = Sequence[tuple[str, str]]


def accepted(model: IntentModel, paths: Sequence[str | Path]) -> float:
    return fmean(answer.intent is not None for answer in model.predict(list(paths)))


def calibration_error(answers: Sequence[Prediction], right: Sequence[bool]) -> float:
    scores = np.array([answer.score for answer in answers])
    gaps = np.bincount(np.minimum(scores * _BINS, _BINS - 1).astype(int), scores - np.array(right))
    return float(np.abs(gaps).sum() / len(scores))


def trained(rows: Rows, folder: Path) -> IntentModel:
    paths, labels = zip(*rows, strict=True)
    return train(Dataset.from_dict({"audio": paths, "label": labels}), folder)


def rejection(data: Path, work: Path) -> None:
    print("| Model | Its own test clips accepted | Other speech rejected |\n|---|---|---|")
    arabic, mandarin = data / "arabic-commands", data / "mandarin-words"
    known = sorted({label for _, label in clips(arabic, "train")})[:KNOWN_COMMANDS]
    model = trained([row for row in clips(arabic, "train") if row[1] in known], work / "model")
    own, other = (
        accepted(model, [path for path, x in clips(arabic, "test") if (x in known) == wanted])
        for wanted in (True, False)
    )
    print(f"| The first {KNOWN_COMMANDS} Arabic commands | {own:.3f} | {1 - other:.3f} |")

    groups: list[Sequence[str | Path]] = [
        [path for path, _ in clips(mandarin, "test")],
        clips_under(data / "mandarin-read"),
        *([path for path, _ in clips(data / n, "test")] for n in ("coffee-orders", arabic.name)),
    ]
    few = [draw(clips(mandarin, "train"), seed) for seed in range(DRAWS)]
    for title, models in {
        "Mandarin words": [train(mandarin, work / "model")],
        f"The same, {SHOTS} clips per intent": [trained(rows, work / "model") for rows in few],
    }.items():
        own, *others = (fmean(accepted(m, group) for m in models) for group in groups)
        print(f"| {title} | {own:.3f} |", " / ".join(f"{1 - x:.3f}" for x in others), "|")


def conditions(data: Path, work: Path) -> None:
    rng = np.random.default_rng(0)
    talk = [load_audio(path) for path in clips_under(data / "mandarin-read")]
    changes: dict[str, Callable[[Samples], Samples]] = {
        "as recorded": lambda clip: clip,
        "babble": lambda clip: babble(rng, clip, talk),
        "reverberation": lambda clip: reverberation(rng, clip),
        "telephone": telephone,
    }
    print("| Test clips | Accuracy | Accepted | Right, of those | Calibration error |")
    print("|---|---|---|---|---|")
    for name in ("mandarin-words", "arabic-commands"):
        model, rows = train(data / name, work / "model"), clips(data / name, "test")
        for title, change in changes.items():
            answers = model.predict([change(load_audio(path)) for path, _ in rows], SAMPLE_RATE)
            right = [a.best == label for a, (_, label) in zip(answers, rows, strict=True)]
            acted = [r for r, a in zip(right, answers, strict=True) if a.intent is not None]
            shares = fmean(right), len(acted) / len(rows), fmean(acted)
            cells = (f"{x:.3f}" for x in (*shares, calibration_error(answers, right)))
            print(f"| `{name}`, {title} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets of recordings")
    data = parser.parse_args().data.resolve()
    with tempfile.TemporaryDirectory() as work:
        rejection(data, Path(work))
        print()
        conditions(data, Path(work))


if __name__ == "__main__":
    main()
