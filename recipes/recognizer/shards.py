"""The recipe's files: clips in shards, each written whole or not at all."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np


def write(path: Path, arrays: Sequence[np.ndarray], phones: Sequence[str] = ()) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        values = np.concatenate(arrays).astype(np.float16)
        np.savez(file, values=values, lengths=list(map(len, arrays)), phones=phones)
    unfinished.rename(path)


def read(path: Path) -> tuple[list[np.ndarray], list[str]]:
    """Each clip's array, and its phones, which are empty where its text is unknown."""
    with np.load(path) as shard:
        return np.split(shard["values"], shard["lengths"].cumsum()[:-1]), shard["phones"].tolist()
