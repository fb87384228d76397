"""Where `Trainer`'s checkpoints live, and which one a run goes on from."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .. import __version__
from .._support import ranks


@contextmanager
def checkpoints_beside(output: Path) -> Iterator[Path]:
    """A hidden folder that outlives an interrupted run, and goes when a run succeeds."""
    real = output.resolve()
    folder = real.with_name(f".{real.name}.checkpoints")
    yield folder
    ranks.wait()
    shutil.rmtree(folder, ignore_errors=True)


def fingerprint(settings: object, contents: Iterable[bytes]) -> str:
    """Names a fit's checkpoints, so that one with other data or settings never takes them up."""
    digest = hashlib.sha256(repr((__version__, ranks.count(), settings)).encode())
    for part in contents:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:16]


def last_whole(checkpoints: Path) -> str | None:
    """`Trainer` writes its state last, so a checkpoint that was cut short has none."""
    steps = {}
    for state in checkpoints.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    # Ranks on several machines may not see the same folder.
    shared = set.intersection(*ranks.gather(set(steps)))
    return steps[max(shared)] if shared else None
