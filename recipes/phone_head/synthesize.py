"""Step 1: write clean synthetic speech and its phones, in shards. A rerun skips finished ones."""

import argparse
import random
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from hf_phoneslu.audio.decoding import Samples

from . import espeak, festival, piper

SHARD_SIZE = 250
# Each source, and how many shards it gets.
SOURCES: dict[str, tuple[Callable[..., Iterator[tuple[Samples, list[str]]]], int]] = {
    "espeak": (espeak.utterances, 18),
    **{f"piper_{voice}": (partial(piper.utterances, voice), 6) for voice in piper.VOICES},
    **{f"festival_{voice}": (partial(festival.utterances, voice), 2) for voice in festival.VOICES},
}


def write_shard(path: Path) -> None:
    speak, _ = SOURCES[path.stem.partition("-")[2]]
    clips, phones = zip(*speak(random.Random(path.stem), SHARD_SIZE), strict=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez(
            file,
            samples=np.concatenate(clips).astype(np.float16),
            lengths=[len(clip) for clip in clips],
            phones=[" ".join(p) for p in phones],
        )
    unfinished.rename(path)
    print(path.stem, len(clips), "clips", sum(map(len, clips)) // 16_000, "s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="folder for the recipe's files")
    folder = parser.parse_args().work / "speech"
    folder.mkdir(parents=True, exist_ok=True)
    shards = [folder / f"{i:02}-{name}.npz" for name, (_, n) in SOURCES.items() for i in range(n)]
    with ProcessPoolExecutor() as pool:
        list(pool.map(write_shard, sorted(path for path in shards if not path.exists())))


if __name__ == "__main__":
    main()
