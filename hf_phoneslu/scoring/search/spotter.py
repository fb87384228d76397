"""Frames in, matches out, as soon as each has ended. A clip is a short stream."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from ...labels import Slots
from .commands import Commands
from .frames import activity
from .recent import RecentFrames
from .viterbi import MAX_FRAMES, Viterbi, as_tokens, score_of

_LEAST_SCORE = 2  # of a path that is worth a second look
_OVERLAP = 2  # frames that two commands in a row may share
_PAUSE, _QUIET = 4, 0.25  # so many frames, under this activity, end a command
_PATIENCE, _LONGEST_WAIT = 30, 120  # frames, while speech goes on
# A path that is within this of a match may yet become a longer command: in a pause, and in speech.
_IN_REACH = 2, 15
_LONGEST_PAUSE = 38  # within a typed sentence
_NEAR_FRAMES = 4
_BLOCK = 64
# Speech around a match makes it likelier to be part of something else: this many frames of it, on
# either side, cost this much in log odds. Chosen on half of the benchmarks' talk.
_CONTEXT, CONTEXT_COST = 20, 5


@dataclass(frozen=True)
class Match:
    start: int
    end: int  # the frame after its last
    label: int
    odds: float  # the log odds that it is a command
    alone: float  # the same, had there been no speech around it
    scores: np.ndarray = field(repr=False)  # each label's there; NaN for those with no path
    slots: Slots
    text: str | None
    chains: list[int] = field(repr=False)


@dataclass
class _Candidate:
    start: int
    end: int
    score: float
    label: int


class Spotter:
    def __init__(self, commands: Commands, leading: Collection[int] = ()) -> None:
        """The `leading` labels are wake words, after which speech is expected."""
        self._commands, self._leading = commands, leading
        self._viterbi, self._recent = Viterbi(commands.trellis), RecentFrames()
        self._finals: deque[np.ndarray] = deque(maxlen=_LONGEST_WAIT + 2 * _NEAR_FRAMES)
        self._activity: deque[float] = deque([0.0] * _PAUSE, maxlen=MAX_FRAMES + 2 * _LONGEST_WAIT)
        self._silence = 0
        self._pending: list[_Candidate] = []
        self._last: Match | None = None  # of those that were commands

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def push(self, frames: np.ndarray, posteriors: np.ndarray) -> list[Match]:
        matches = []
        for first in range(0, len(frames), _BLOCK):
            block = [x[first : first + _BLOCK].astype(np.float32) for x in (frames, posteriors)]
            self._recent.add(*block)
            emissions = as_tokens(self._commands.emissions(*block))
            for row, speech in zip(emissions, activity(block[0]).tolist(), strict=True):
                self._activity.append(speech)
                self._finals.append(self._viterbi.step(row))
                self._consider(self._finals[-1])
                self._silence = 0 if speech > 0.5 else self._silence + 1
                if self._silence == _LONGEST_PAUSE and self._commands.words:
                    self._viterbi.forget(self._viterbi.frame)
                if self._pending and (count := self._ended()):
                    matches += self._settle(count)
        return matches

    def finish(self) -> list[Match]:
        return self._settle(len(self._pending))

    def best_scores(self) -> np.ndarray:
        """Each label's over the last few seconds, for a clip in which nothing matched."""
        return self._commands.label_scores(score_of(np.max(self._finals, axis=0)))

    def _consider(self, finals: np.ndarray) -> None:
        """The best path that ends now replaces those that it overlaps, if it beats them."""
        for _ in range(2):
            token = finals.item(final := finals.argmax())
            if (score := score_of(token)) < _LEAST_SCORE:
                return
            start = self._viterbi.start_of(token)
            kept = [x for x in self._pending if x.end <= start + _OVERLAP]
            if score > sum(x.score for x in self._pending[len(kept) :]):
                label = self._commands.wordings[final].label
                self._pending = [*kept, _Candidate(start, self._viterbi.frame, score, label)]
                return
            # The fading tail of a match must not hide the command after it.
            finals = finals * (self._viterbi.start_of(finals) + _OVERLAP >= self._pending[-1].end)

    def _ended(self) -> int:
        """How many of the pending candidates nothing can replace any more."""
        first, last, search = self._pending[0], self._pending[-1], self._viterbi
        if search.frame - last.end >= _PAUSE:
            paused = sum(islice(reversed(self._activity), _PAUSE)) < _QUIET * _PAUSE
            ready = paused or last.label in self._leading
            if ready and not search.under_way(last.end, last.score - _IN_REACH[0]):
                return len(self._pending)
        if (waited := search.frame - first.end) < _PATIENCE or waited % _NEAR_FRAMES:
            return 0
        reach = max(first.score - _IN_REACH[1], 0)
        return int(waited >= _LONGEST_WAIT or not search.under_way(first.end, reach))

    def _settle(self, count: int) -> list[Match]:
        """Another command beside a match is not held against it."""
        judged = list(map(self._judged, self._pending[: count + 1]))
        commands = [x for x in (self._last, *judged) if x and x.alone > 0]
        self._pending, matches = self._pending[count:], []
        for match in judged[:count]:
            around = list(range(match.start - _CONTEXT, match.start))
            if match.label not in self._leading:
                around += range(match.end, match.end + _CONTEXT)
            oldest = self._viterbi.frame - len(self._activity)
            speech = sum(
                self._activity[frame - oldest]
                for frame in around
                if oldest <= frame < self._viterbi.frame
                and not any(
                    x.start - _OVERLAP <= frame < x.end + _OVERLAP for x in (match, *commands)
                )
            )
            matches.append(replace(match, odds=match.alone - CONTEXT_COST * speech / _CONTEXT))
            self._last = match if match.alone > 0 else self._last
            self._viterbi.forget(match.end - _OVERLAP)
        return matches

    def _judged(self, candidate: _Candidate) -> Match:
        commands, search = self._commands, self._viterbi
        oldest = search.frame - len(self._finals) + 1  # as the frame after the end of a path
        first = max(candidate.end - _NEAR_FRAMES, oldest)
        near = np.array(
            list(islice(self._finals, first - oldest, candidate.end + _NEAR_FRAMES - oldest))
        )
        tokens = near.max(axis=0)
        finals = score_of(tokens)
        scores = commands.label_scores(finals)
        label = int(np.nanargmax(scores))
        if finals[commands.labels == label].max() < _LEAST_SCORE:
            label = candidate.label
        rival = np.fmax.reduce(np.delete(scores, label), initial=0)
        matches = []
        for final in commands.best_finals(label, finals):
            token, end = int(tokens[final]), first + int(near[:, final].argmax())
            path, start = search.path_of(token, end), search.start_of(token)
            heard = self._recent.between(start, end)
            odds = commands.odds(final, path, finals[final], rival, *heard)
            meaning, chains = commands.meaning(final, path), [entry.chain for entry in path]
            matches.append(Match(start, end, label, odds, odds, scores, *meaning, chains))
        return max(matches, key=lambda match: match.odds)
