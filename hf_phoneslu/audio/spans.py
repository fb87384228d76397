"""Stretches of a long recording, cut out in one pass."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import ClipError
from .decoding import SAMPLE_RATE, Audio, stream_audio

_OVERSHOOT_SECONDS = 0.5  # editors round a mark at the very end upwards


class Span(NamedTuple):
    start: float
    end: float  # infinite for the end of the recording

    def __str__(self) -> str:
        return f"{self.start:.2f}-{self.end:.2f}".removesuffix("inf")


def cut_spans(
    recording: Audio, spans: Sequence[Span], max_seconds: float, rate: int | None = SAMPLE_RATE
) -> Iterator[dict | ClipError]:
    """A clip for each span, or the reason that it has none. The spans are in order of start."""
    pieces = stream_audio(recording, None, np.inf, rate=rate)
    held, first = np.zeros(0, np.float32), 0  # and the index of the first sample held
    own_rate, failure = rate or SAMPLE_RATE, None
    for start, end in spans:
        try:
            while first + len(held) < min(end, start + max_seconds + 1) * own_rate:
                piece, own_rate = next(pieces)
                passed = int(np.clip(round(start * own_rate) - first, 0, len(held)))
                held, first = np.concatenate([held[passed:], piece]), first + passed
        except StopIteration:
            pass
        except ClipError as error:
            failure = error
        last = (first + len(held)) / own_rate
        if failure:
            yield failure
        elif min(end, last) - start > max_seconds:
            yield ClipError("", f"longer than the limit of {max_seconds:g} seconds")
        elif start >= last or last + _OVERSHOOT_SECONDS < end < np.inf:
            yield ClipError("", f"the recording ends at {last:.2f}; give times in seconds")
        else:
            begin, stop = (round(time * own_rate) - first for time in (start, min(end, last)))
            yield {"array": held[begin:stop], "sampling_rate": own_rate}
