"""The last stretch of a stream's frames, in memory that does not grow."""

import numpy as np

_KEPT = 1100  # frames: the longest command, and the longest wait after it


class RecentFrames:
    def __init__(self) -> None:
        self.count = 0
        self._rings: list[np.ndarray] = []

    def add(self, *blocks: np.ndarray) -> None:
        """A block of each of the stream's kinds of row."""
        self._rings = self._rings or [np.empty((_KEPT, x.shape[1]), x.dtype) for x in blocks]
        places = np.arange(self.count, self.count + len(blocks[0])) % _KEPT
        for ring, block in zip(self._rings, blocks, strict=True):
            ring[places] = block
        self.count += len(places)

    def between(self, start: int, end: int) -> list[np.ndarray]:
        places = np.arange(max(start, self.count - _KEPT, 0), min(end, self.count)) % _KEPT
        return [ring[places] for ring in self._rings]
