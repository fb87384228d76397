"""Test accuracy on three sets of real recordings, beside a linear probe on the same encoder.

Each model is trained by the real command line with its defaults. The full trainings start from an
empty cache, so their time and memory include transcription.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from hf_phoneslu.data.layouts import read_layout

SETS = ("mandarin-words", "arabic-commands", "coffee-orders")
SHOTS = 3
DRAWS = 3


def phoneslu(work: Path, *arguments: object) -> tuple[str, float, float]:
    return measured(work, "-m", "hf_phoneslu", *arguments)


def measured(work: Path, *arguments: object) -> tuple[str, float, float]:
    """A Python process's output, its seconds, and its peak memory in gigabytes."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"PHONESLU_CACHE": str(work / "cache"), "TQDM_DISABLE": "1"}
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        process = subprocess.Popen(command, stdout=output, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        output.seek(0)
        peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        return output.read(), time.perf_counter() - start, peak


def accuracy(work: Path, model: Path, data: Path) -> float:
    return json.loads(phoneslu(work, "evaluate", model, data, "--json")[0])["accuracy"]


def clips(data: Path, split: str) -> list[tuple[str, str]]:
    return [(row["audio"]["path"], row["label"]) for row in read_layout(data, "train")[split]]


def draw(rows: list[tuple[str, str]], seed: int) -> list[tuple[str, str]]:
    rng = random.Random(seed)
    groups = ([row for row in rows if row[1] == x] for x in sorted({label for _, label in rows}))
    return [row for group in groups for row in rng.sample(group, SHOTS)]


def stock_accuracy(work: Path, model: Path, test: list[tuple[str, str]]) -> float:
    from transformers import pipeline

    lines = phoneslu(work, "transcribe", "--json", *(path for path, _ in test))[0].splitlines()
    answers = pipeline("text-classification", model=str(model))(
        [json.loads(line)["phones"] for line in lines]
    )
    return fmean(a["label"] == label for a, (_, label) in zip(answers, test, strict=True))


def run(data: Path, work: Path) -> None:
    print("| Data | phoneslu | Linear probe | Training time | Peak memory |\n|---|---|---|---|---|")
    # First, while this process is small: a child's peak memory starts from its parent's.
    trainings = {name: phoneslu(work, "train", data / name, "-o", work / name) for name in SETS}

    from .probe import probe_accuracy

    errors = []
    for name, (_, seconds, peak) in trainings.items():
        ours = accuracy(work, work / name, data / name)
        peer = probe_accuracy(clips(data / name, "train"), clips(data / name, "test"))
        errors.append((1 - ours, 1 - peer))
        print(f"| `{name}` | {ours:.3f} | {peer:.3f} | {seconds:.0f} s | {peak:.1f} GB |")
    ours, peer = map(fmean, zip(*errors, strict=True))
    print(f"| Mean error of the three | {ours:.1%} | {peer:.1%} | | |")

    for name in SETS[:2]:
        results = []
        for seed in range(DRAWS):
            few = draw(clips(data / name, "train"), seed)
            with (work / "few.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("file_name", "label"), *few])
            phoneslu(work, "train", work / "few.csv", "-o", work / "few")
            peer = probe_accuracy(few, clips(data / name, "test"))
            results.append((accuracy(work, work / "few", data / name), peer))
        ours, peer = map(fmean, zip(*results, strict=True))
        title = f"`{name}`, {SHOTS} clips per intent, mean of {DRAWS} draws"
        print(f"| {title} | {ours:.3f} | {peer:.3f} | | |")

    from hf_phoneslu.data.saving import without_evidence

    for name in SETS[:2]:
        phoneslu(work, "dataset", data / name, "-o", work / "dataset")
        phoneslu(
            work, "train", without_evidence(work / "dataset", work / "bare"), "-o", work / "few"
        )
        bare = accuracy(work, work / "few", data / name)
        print(f"| `{name}`, from a dataset without evidence | {bare:.3f} | | | |")

    stock = stock_accuracy(work, work / SETS[0], clips(data / SETS[0], "test"))
    print(f"| `{SETS[0]}`, stock `transformers` on phone strings | {stock:.3f} | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    with tempfile.TemporaryDirectory() as work:
        run(parser.parse_args().data.resolve(), Path(work))


if __name__ == "__main__":
    main()
