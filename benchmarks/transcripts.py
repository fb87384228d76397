"""Accuracy on the paper's released transcripts, word-free and text-assisted.

Each result is kept in WORK, so a run resumes, and several processes can share the folder.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from datasets import DatasetDict
from filelock import FileLock, Timeout

from hf_phoneslu import build_dataset, evaluate, pretrain, train
from hf_phoneslu.data.loading import load_data

TRACKS: dict[str, dict[str, Any]] = {"word-free": {}, "text-assisted": {"text_column": "text"}}
SEEDS = 3
FOLDS = 5
SHORT = 1500  # steps

# What to leave out, by the private name that switches it off.
INGREDIENTS: dict[str, dict[str, dict[str, Any]]] = {
    "word-free": {
        "nothing": {},
        "phone noise": {"training.augment._NOISE": 0},
        "learnt confusions": {"training.noise._CONFUSED": 0},
        "splicing": {"training.augment._SPLICED_SHARE": 0},
        "the local start": {"models.architectures.start_local": lambda _: None},
        "Muon": {"training.fitting.optimizer_for": lambda *_: None},
        "the third layer": {"training.run.MANY_ROWS": float("inf")},
    },
    "text-assisted": {
        "nothing": {},
        "the unit loss": {"training.objective._UNIT_WEIGHT": 0},
        "pinyin": {"training.text.units._pinyin": lambda: list},
        "context": {"training.text.sampling._TRUST": 1e9},
        "hidden seams": {"training.text.sampling._STAY": 0},
    },
}


@dataclass(frozen=True)
class Run:
    row: str  # runs of one row are averaged
    number: int
    data: Callable[[], DatasetDict]
    options: dict[str, Any]
    split: str = "test"
    patches: dict[str, Any] = field(default_factory=dict)

    def measure(self) -> dict[str, float]:
        splits = self.data()
        with ExitStack() as stack:
            for name, value in self.patches.items():
                stack.enter_context(patch(f"hf_phoneslu.{name}", value))
            start = time.perf_counter()
            model = train(splits, Path(stack.enter_context(TemporaryDirectory())), **self.options)
            minutes = (time.perf_counter() - start) / 60
            scores = evaluate(model, splits, split=self.split)
        return {"accuracy": scores["accuracy"], "macro_f1": scores["macro_f1"], "minutes": minutes}


class Parts:
    def __init__(self, source: Path, work: Path) -> None:
        self._source, self._work = source, work

    def catslu(self) -> Iterator[Run]:
        return self._seeds("CATSLU", SEEDS, {})

    def pretrained(self) -> Iterator[Run]:
        model = self._made("phones-lm", lambda out: pretrain(self._corpus("thchs30"), out))
        return self._seeds("CATSLU, from THCHS-30", 1, {"start_from": model})

    def lights(self) -> Iterator[Run]:
        for track, options in TRACKS.items():
            for fold in range(FOLDS):
                yield Run(f"SmartLights, {track}", fold, lambda n=fold: self._fold(n), options)  # type: ignore[misc]

    def ingredients(self) -> Iterator[Run]:
        for track, ingredients in INGREDIENTS.items():
            options = TRACKS[track] | {"steps": SHORT}
            for name, patches in ingredients.items():
                row = f"Validation, {track}, without {name}"
                yield Run(row, 0, self._catslu, options, "validation", patches)

    def _seeds(self, title: str, count: int, shared: dict[str, Any]) -> Iterator[Run]:
        for seed in range(count):
            for track, options in TRACKS.items():
                yield Run(
                    f"{title}, {track}", seed, self._catslu, shared | options | {"seed": seed}
                )

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        with FileLock(self._work / f"{name}.lock"):
            if not (self._work / name).exists():
                make(self._work / name)
        return self._work / name

    def _corpus(self, name: str) -> Path:
        return self._made(name, lambda out: build_dataset(name, out, source=self._source))

    def _catslu(self) -> DatasetDict:
        return load_data(self._corpus("catslu")).splits

    def _fold(self, fold: int) -> DatasetDict:
        rows = load_data(self._corpus("smart-lights")).splits["train"]
        rest = rows.select([i for i in range(len(rows)) if i % FOLDS != fold], keep_in_memory=True)
        held = rows.select(range(fold, len(rows), FOLDS), keep_in_memory=True)
        # A validation split spares the trial fit, which has no say in the best label.
        return DatasetDict(train=rest, validation=rest.select(range(50)), test=held)


def main() -> None:
    names = ["catslu", "pretrained", "lights", "ingredients"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a copy of the released transcripts")
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    parts, rows = Parts(args.source, args.work), defaultdict(list)
    for run in (run for name in args.parts for run in getattr(parts, name)()):
        result = args.work / f"{run.row} {run.number}.json"
        with suppress(Timeout), FileLock(result.with_suffix(".lock"), blocking=False):
            if not result.exists():
                result.write_text(json.dumps(run.measure()))
            rows[run.row].append(json.loads(result.read_bytes()))

    print("| | Runs | Accuracy | Macro-F1 | Minutes |\n|---|---|---|---|---|")
    for row, results in rows.items():
        accuracy, f1, minutes = zip(*(result.values() for result in results), strict=True)
        cells = row, len(results), _spread(accuracy), _spread(f1), f"{fmean(minutes):.1f}"
        print("|", " | ".join(map(str, cells)), "|")


def _spread(values: tuple[float, ...]) -> str:
    return f"{fmean(values):.3f}" + (f" ± {stdev(values):.3f}" if len(values) > 1 else "")


if __name__ == "__main__":
    main()
