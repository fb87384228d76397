"""Time from files to answers, through the command line and through Python. Nothing is cached."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from hf_phoneslu import IntentModel
from hf_phoneslu.audio import SAMPLE_RATE, load_audio
from hf_phoneslu.files import clips_under

from .accuracy import phoneslu


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("clips", type=Path, help="a folder of recordings")
    args = parser.parse_args()
    clips = clips_under(args.clips)
    audio = sum(len(load_audio(clip)) for clip in clips) / SAMPLE_RATE
    everything = f"{len(clips)} clips ({audio:.0f} s of audio)"

    print("| Work | Time | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        for title, arguments in {
            "`phoneslu --help`": ["--help"],
            "`phoneslu predict`, one clip": ["predict", args.model, clips[0]],
            f"`phoneslu predict`, {everything}": ["predict", args.model, args.clips],
        }.items():
            _, elapsed, peak = phoneslu(Path(work), *arguments)
            print(f"| {title} | {elapsed:.2f} s | {peak:.1f} GB |")

    model = IntentModel.from_pretrained(args.model)
    model.predict(clips[0])
    one = median(seconds(model.predict, clip) for clip in clips[:50])
    print(f"| `model.predict`, one clip, median | {one * 1000:.0f} ms | |")
    print(f"| `model.predict`, {everything} | {seconds(model.predict, clips):.2f} s | |")


if __name__ == "__main__":
    main()
