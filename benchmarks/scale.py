"""Time and peak memory of each interface, as a whole process with an empty cache."""

import argparse
import random
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from hf_phoneslu.audio.decoding import load_audio

from .files import write_audio
from .processes import measured, phoneslu
from .sets import SETS, clips

# Suffix, codec and rate, and how many of every ten clips have them.
FORMATS = {
    ("wav", "pcm_s16le", 16_000): 4,
    ("wav", "pcm_s24le", 48_000): 1,
    ("flac", "flac", 16_000): 2,
    ("mp3", "libmp3lame", 44_100): 1,
    ("m4a", "aac", 16_000): 1,
    ("webm", "libopus", 48_000): 1,
}
_SHARES = 9, 9, 2  # of `SETS`
_LABELS = 4  # of each set
_LISTED = "import sys, glob, hf_phoneslu; files = glob.glob(sys.argv[2] + '/*/*'); "
_SCRIPTS = {
    "python": "hf_phoneslu.IntentModel.from_pretrained(sys.argv[1]).predict(files)",
    "pipeline": "from transformers import pipeline; hf_phoneslu.register(); "
    "pipeline('spoken-intent', sys.argv[1])(files)",
}


class Recordings:
    """A growing folder of real clips, each with faint noise of its own so that no two are equal."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.folder, self._count = folder, 0
        self._sets = []
        for name in SETS:
            rows = clips(data / name, "train")
            labels = sorted({label for _, label in rows})[:_LABELS]
            self._sets.append([row for row in rows if row[1] in labels])

    def grow(self, count: int) -> None:
        load = cache(load_audio)
        for number in range(self._count, count):
            rng = random.Random(number)
            path, label = rng.choice(rng.choices(self._sets, _SHARES)[0])
            ((suffix, codec, rate),) = rng.choices(list(FORMATS), list(FORMATS.values()))
            clip = load(path)
            noisy = clip + np.random.default_rng(number).normal(0, clip.std() / 100, len(clip))
            (self.folder / label).mkdir(parents=True, exist_ok=True)
            write_audio(self.folder / label / f"{number}.{suffix}", noisy, codec, rate)
        self._count = count


def run(data: Path, work: Path, sizes: list[int], jobs: list[str]) -> None:
    recordings, model = Recordings(data, work / "clips"), work / "model"
    if {"evaluate", "predict", *_SCRIPTS} & set(jobs):
        Recordings(data, work / "few").grow(100)
        phoneslu(work, "train", work / "few", "-o", model, "--steps", 50)
    print("| Work | Clips | Seconds | Peak memory |\n|---|---|---|---|")
    for size in sorted(sizes):
        recordings.grow(size)
        for job in jobs:
            if job == "train" and size < 2:
                continue
            shutil.rmtree(work / "cache", ignore_errors=True)
            _, seconds, peak = measured(work, *_arguments(job, model, recordings.folder))
            print(f"| {job} | {size} | {seconds:.1f} | {peak:.2f} GB |", flush=True)


def _arguments(job: str, model: Path, folder: Path) -> list[object]:
    if job in _SCRIPTS:
        return ["-c", _LISTED + _SCRIPTS[job], model, folder]
    if job in ("dataset", "train"):
        return ["-m", "hf_phoneslu", job, folder, "-o", folder.with_name(job)]
    return ["-m", "hf_phoneslu", job, *[model] * (job not in ("transcribe", "check")), folder]


def main() -> None:
    jobs = ["transcribe", "dataset", "check", "train", "evaluate", "predict", *_SCRIPTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100, 5000])
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        run(args.data.resolve(), Path(work), args.sizes, args.jobs)


if __name__ == "__main__":
    main()
