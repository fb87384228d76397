"""Recorded commands: each state is a sound, averaged from the recordings."""

from typing import NamedTuple

import numpy as np

from .frames import lengths, sounds

_OTHER_SPEECH = 0.25  # the cosine at which a state explains a frame no better than any speech does
_GAIN = 10  # so that a second of speech counts for about as much as a typed command's
_PAUSE_COST = 0.01
_STAY_COST = 0.1  # for a second state on one frame
_PART = 5  # states: about a syllable


class Signs(NamedTuple):
    """What tells a command from speech that is only like it."""

    states: float  # the mean cosine of each state with its frame
    worst_part: float  # the same in the part that matches least
    frames: float  # the mean cosine of each frame with its state
    variety: float  # the log of how many different sounds the command has
    clarity: float  # the frames' length; noise lowers it, and every cosine with it
    rival: float  # the score of the next best label, as a share of this one's
    alike: float  # how well a new take should match, going by the recordings
    crowd: float  # the log of the number of commands, any of which other speech may come near


# Chosen by logistic regressions on the benchmarks' train splits, half of their talk, and noise.
_WEIGHTS = Signs(9.5, 10.5, 13, 6, -26.5, -1.5, -14, -1)
_BIAS = 5.9


def recorded_emissions(frames: np.ndarray, states: np.ndarray) -> np.ndarray:
    """For each frame, how much better than other speech each state explains it."""
    heard = sounds(frames)
    speech = np.maximum(lengths(heard)[:, None], lengths(states))
    # A row at a time, or BLAS's threads would wake to spin against the recogniser's.
    return _GAIN * (np.matvec(states, heard) - _OTHER_SPEECH * speech - _PAUSE_COST)


def align(scores: np.ndarray, reach: int = 3) -> np.ndarray:
    """For each row its best column, in order and at most `reach` apart, starting anywhere."""
    best = np.full((len(scores), reach + scores.shape[1]), -np.inf, np.float32)
    best[:, reach:] = scores
    earlier = np.lib.stride_tricks.sliding_window_view(best, scores.shape[1], axis=1)
    costs = np.append(np.zeros(reach, np.float32), np.float32(_STAY_COST))
    for row in range(1, len(scores)):
        best[row, reach:] += (earlier[row - 1] - costs[:, None]).max(axis=0)
    path = [best[-1].argmax() - reach]
    for row in best[-2::-1]:
        path.append(path[-1] - reach + (row[path[-1] : path[-1] + reach + 1] - costs).argmax())
    return np.array(path[::-1])


def cosines(states: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each state's cosine with its frame of `heard`, weighted by their activity; and that frame."""
    products = np.matvec(heard, states)
    path = align(products)
    return products[np.arange(len(states)), path], path


def worst_part(matched: np.ndarray, states: np.ndarray, size: int) -> float:
    """The lowest mean cosine of so many states in a row. A pause counts as a middling match."""
    part = np.ones(min(size, len(states)))
    sums, weights = (np.convolve(x, part, "valid") for x in (matched, lengths(states)))
    return float(((sums + 0.3) / (weights + 0.6)).min())


def signs(
    states: np.ndarray, frames: np.ndarray, score: float, rival: float, alike: float, count: int
) -> Signs:
    heard, weights = sounds(frames), lengths(states)
    matched, speech = cosines(states, heard)[0], max(lengths(heard).sum(), 1)
    return Signs(
        states=matched.sum() / weights.sum(),
        worst_part=worst_part(matched, states, _PART),
        frames=_OTHER_SPEECH + score / _GAIN / speech,
        variety=2 * np.log(weights.sum() / lengths(states.sum(axis=0))),
        clarity=max(lengths(frames) @ lengths(heard) / speech, 0.42),
        rival=min(max(rival, 0) / max(score, 1), 1),
        alike=alike,
        crowd=np.log(count),
    )


def recorded_odds(found: Signs) -> float:
    return float(np.dot(_WEIGHTS, found) + _BIAS)
