"""The sets of real recordings, and models trained on them by the command line's defaults."""

import argparse
import csv
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hf_phoneslu.data.layouts import read_layout
from hf_phoneslu.labels import NONE_LABEL

from .processes import ROOT, phoneslu

WORDS = "mandarin-words", "arabic-commands"
SETS = *WORDS, "coffee-orders"
SHOTS = 3
DRAWS = 3

Rows = Sequence[tuple[str, str]]  # each clip's path and label


def clips(data: Path, split: str) -> list[tuple[str, str]]:
    return [(row["audio"]["path"], row["label"]) for row in read_layout(data, "train")[split]]


def draw(rows: Rows, seed: int, shots: int = SHOTS) -> list[tuple[str, str]]:
    rng = random.Random(seed)
    groups = ([row for row in rows if row[1] == x] for x in sorted({label for _, label in rows}))
    return [row for group in groups for row in rng.sample(group, shots)]


def table(path: Path, rows: Rows) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file_name", "label"), *rows])
    return path


def as_typed(language: str, labels: Sequence[str]) -> dict[str, Any]:
    """A file of sentences in which each label says itself."""
    intents = {x: {"data": [{"sentences": [x]}]} for x in labels if x != NONE_LABEL}
    return {"language": language, "intents": intents}


def trained(work: Path, name: str, data: Path | Rows, code: Path = ROOT) -> Path:
    """Kept in `work`, so that the benchmarks share it. Empty that after a change to the code."""
    folder = work / ("models" if code == ROOT else "release-models") / name
    if not folder.exists():
        source = data if isinstance(data, Path) else table(work / f"{name}.csv", data)
        phoneslu(work, "train", source, "-o", folder, code=code)
    return folder


def few_clip_models(work: Path, data: Path, code: Path = ROOT) -> list[Path]:
    rows = clips(data, "train")
    return [trained(work, f"{data.name}-{seed}", draw(rows, seed), code) for seed in range(DRAWS)]


def folders(description: str | None) -> tuple[Path, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the sets of recordings")
    parser.add_argument("work", type=Path, help="a folder for the models, so that a run resumes")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    return args.data.resolve(), args.work.resolve()


def print_row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in cells),
        "|",
        flush=True,
    )


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
