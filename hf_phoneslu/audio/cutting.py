"""Long audio is cut where it is quietest, so that few phones are cut in two."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .decoding import Samples

_PAUSE_FRAMES = 9


@dataclass(frozen=True)
class Part:
    samples: Samples
    rate: int
    start: float  # in seconds


def frame_power(samples: Samples, frame: int) -> NDArray[np.float64]:
    count = len(samples) // frame
    return samples[: count * frame].reshape(count, frame).var(axis=1, dtype=np.float64)


def quiet_cut(samples: Samples, longest: int, frame: int) -> int:
    """A place to cut, between half of `longest` and all of it."""
    power = frame_power(samples[longest // 2 : longest], frame)
    quietest = np.convolve(power, np.ones(_PAUSE_FRAMES), "valid").argmin() + _PAUSE_FRAMES // 2
    return longest // 2 + int(quietest) * frame


def parts(pieces: Iterable[tuple[Samples, int]], max_seconds: int) -> Iterator[Part]:
    """The pieces of a stream, regrouped. No more than a part is held at a time."""
    held: list[Samples] = []
    done = 0
    for piece, rate in pieces:
        held.append(piece)
        while sum(map(len, held)) > max_seconds * rate:
            samples = np.concatenate(held)
            cut = quiet_cut(samples, max_seconds * rate, rate // 50)
            yield Part(samples[:cut], rate, done / rate)
            held, done = [samples[cut:]], done + cut
    yield Part(np.concatenate(held), rate, done / rate)
