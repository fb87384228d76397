"""Stretches of speech between pauses, for intents whose wording no path can hold."""

import numpy as np

from .viterbi import MAX_FRAMES

_PAUSE = 18  # frames; people hesitate in a long command
_LEAST_SPEECH = 10


class Utterances:
    def __init__(self) -> None:
        self._frame = self._start = self._end = self._speech = 0

    def push(self, activity: np.ndarray, last: bool = False) -> list[tuple[int, int]]:
        """The first frame of each that has ended, and the frame after its last."""
        ended = []
        for speaking in [*(activity > 0.6).tolist(), *[False] * (_PAUSE * last)]:
            self._frame += 1
            if speaking:
                self._start = self._start if self._speech else self._frame - 1
                self._end, self._speech = self._frame, self._speech + 1
            elif self._speech and self._frame - self._end >= (_PAUSE if self._speech > 2 else 3):
                if self._speech >= _LEAST_SPEECH and self._end - self._start <= MAX_FRAMES:
                    ended.append((self._start, self._end))
                self._speech = 0
        return ended
