"""A command's recordings become paths: one average for each way in which it is worded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...transcript import Transcript
from .frames import lengths, runs, sounds
from .recorded import cosines, worst_part

_MOST_TAKES = 40  # more would change the average little
_SEEDS = 8
_MOST_PATHS = 4
_ROUNDS = 3
_PAUSE = 7  # frames; past it, a much shorter sound is a click or a breath
# Chosen on the benchmarks' train splits.
_WORD_FRAMES = 32  # a command this short has no room for free wording
_JOINS = 0.45, 0.5  # the least match of a take with another of its wording, and with their average
_PART = 8  # states; sentences that share only some words match badly in one such part
_COVERED = 0.8  # of the takes, by paths of several, for the wording to be fixed
_FEW_TAKES = 4  # up to here, a take like no other may be another wording and not junk
_LONE = 0.65  # how alike a single take is taken to be with the next


class Take(NamedTuple):
    heard: Transcript
    copies: Sequence[Transcript]  # in noise


class Path(NamedTuple):
    states: np.ndarray
    takes: int
    alike: float


def average(takes: Sequence[Take], keep_all: bool = False) -> list[Path]:
    """No paths where the wording is free, unless `keep_all`."""
    chosen = [takes[i] for i in np.random.default_rng(0).permutation(len(takes))[:_MOST_TAKES]]
    left = [(cut, take) for take in chosen if len(cut := _command(take.heard))]
    if not (count := len(left)):
        return []
    is_word = np.median([len(cut) for cut, _ in left]) <= _WORD_FRAMES
    paths: list[Path] = []
    while left and (keep_all or len(paths) < _MOST_PATHS):
        path, members = _cluster(left)
        paths.append(path)
        left = [x for index, x in enumerate(left) if index not in members]
    shared = [path for path in paths if path.takes > 1]
    if is_word or count == 1 or sum(path.takes for path in shared) >= _COVERED * count:
        return shared if shared and count > _FEW_TAKES else paths
    return paths if keep_all else []


def _sounds(heard: Transcript) -> np.ndarray:
    return np.zeros((0, 1), np.float32) if heard.frames is None else sounds(heard.frames)


def _command(heard: Transcript) -> np.ndarray:
    clip = _sounds(heard)
    found = runs(lengths(clip), _PAUSE)
    sizes = [lengths(clip[run]).sum() for run in found]
    kept = [run for run, size in zip(found, sizes, strict=True) if size > max(0.3 * max(sizes), 2)]
    return clip[kept[0].start : kept[-1].stop] if kept else clip[:0]


def _match(states: np.ndarray, clip: np.ndarray) -> tuple[float, np.ndarray]:
    """How well the states are found in the clip, and the clip's sound for each."""
    matched, path = cosines(states, clip)
    # A part of a much longer clip is no take of the same wording.
    share = min(1.8 * lengths(states).sum() / max(lengths(clip).sum(), 1), 1)
    whole, worst = matched.sum() / lengths(states).sum(), worst_part(matched, states, _PART)
    return float(share * (worst if len(states) > _WORD_FRAMES else (whole + worst) / 2)), clip[path]


def _mean(aligned: Sequence[np.ndarray]) -> np.ndarray:
    mean, activity = np.mean(aligned, axis=0), lengths(np.array(aligned)).mean(axis=0)
    return mean * (activity / np.maximum(lengths(mean), 1e-6))[:, None]


def _cluster(takes: Sequence[tuple[np.ndarray, Take]]) -> tuple[Path, set[int]]:
    """The average of the most typical take and those like it, and their indices."""
    cuts = [cut for cut, _ in takes]
    pairs = np.array([[_match(a, b)[0] for b in cuts[:_SEEDS]] for a in cuts[:_SEEDS]])
    np.fill_diagonal(pairs, 0)
    seed = int(np.minimum(pairs, pairs.T).sum(axis=1).argmax())
    first = [_match(cuts[seed], cut) for cut in cuts]
    members = {i: x for i, (match, x) in enumerate(first) if i == seed or match > _JOINS[0]}
    for _ in range(_ROUNDS - 1):
        states = _mean(list(members.values()))
        found = {i: _match(states, cut) for i, cut in enumerate(cuts)}
        members = {i: x for i, (match, x) in found.items() if i == seed or match > _JOINS[1]}
    aligned = np.array(list(members.values()))
    count, states = len(aligned), _mean(list(aligned))
    alike = _LONE
    if count > 1:  # the mean product of two different takes
        products = np.square(aligned.sum(axis=0)).sum() - np.square(aligned).sum()
        alike = float(products / (count - 1) / lengths(aligned).sum())
    noisy = [_sounds(copy) for i in members for copy in takes[i][1].copies]
    states = _mean([*aligned, *(_match(states, x)[1] for x in noisy if len(x))])
    # An average is nearer to a new take than its takes are to each other.
    expected = max(alike, 0) * np.sqrt(count / (1 + (count - 1) * max(alike, 0)))
    return Path(states, count, float(expected)), set(members)
