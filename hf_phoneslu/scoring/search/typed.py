"""Typed commands: each state is a phone, or the blank of CTC between two."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...recognizers.builtin.inventory import FAMILIES, PHONES
from .frames import activity
from .graph import Chain

BLANK = 1  # its column of the emissions, after the one for waiting; the phones follow
COLUMNS = 2 + len(PHONES)

_COLUMN = {phone: 2 + index for index, phone in enumerate(PHONES)}
# Chosen on the train orders of `coffee-orders`, clean and in noise.
_FLOOR = 1e-4
_NEAR = 0.05  # the share of a phone's probability that its neighbours get too
_REWARD = 5.5  # for each sound that a phone explains; about the lag of a wrong sentence's phones
_FILLER_COST = 3.0  # for each sound between two words, as of an "uh"
_PAUSE_COST = 0.1


class Spoken(NamedTuple):
    """A word of a path."""

    start: int
    end: int
    score: float
    phones: int


class TypedSigns(NamedTuple):
    lag: float  # the root of how far the words are behind the best free path, for each phone
    fillers: float  # the sounds between the words, for each phone
    length: float  # the log of the number of phones
    crowd: float  # the log of the graph's states, since a larger graph comes nearer to any speech
    worst_word: float  # the lag of the word that matches least


# Chosen by logistic regressions on the benchmarks' train splits, half of their talk, and noise.
_WEIGHTS = TypedSigns(-9.5, -21, 3.85, -1.5, 0)
_BIAS = 15.3
# However well the rest matches, a word that lags more was another word. Chosen on train orders of
# `coffee-orders` whose drink was taken out of the list.
_WRONG_WORD, _WRONG_WORD_SLOPE = 3.75, 3
_CROWDED = 4000  # states; a larger graph mostly repeats its words, and comes little nearer
_SLACK = 2  # phones, so that a short path's lag counts for less


def word_chain(source: int, target: int, phones: Sequence[str]) -> Chain:
    units = [unit for phone in phones for unit in (BLANK, _COLUMN[phone])][1:]
    return Chain(source, target, units, [unit == BLANK for unit in units])


@functools.cache
def _neighbours() -> np.ndarray:
    near = np.zeros((COLUMNS - 1, COLUMNS - 1), np.float32)
    for family in FAMILIES:
        columns = [_COLUMN[phone] - 1 for phone in family]
        near[np.ix_(columns, columns)] = 1
    np.fill_diagonal(near, 0)
    return near


def _sounds(frames: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """For each frame, the chance that the nearest talker says a phone there."""
    return (1 - posteriors[:, 0]) * activity(frames)


def typed_emissions(
    frames: np.ndarray, posteriors: np.ndarray, confusions: np.ndarray | None
) -> np.ndarray:
    """`confusions` has, for each phone that was heard, the chance that each other was meant."""
    sound = _sounds(frames, posteriors)[:, None]
    mixing = _NEAR * _neighbours() + (0 if confusions is None else confusions)
    logs = np.log(posteriors + np.vecmat(posteriors, mixing) + _FLOOR)
    lag = logs - logs.max(axis=1, keepdims=True)
    waiting = np.maximum(lag[:, :1], -_FILLER_COST * sound)
    return np.hstack([waiting, lag[:, :1], lag[:, 1:] + _REWARD * sound]) - _PAUSE_COST


def typed_signs(
    words: Sequence[Spoken], frames: np.ndarray, posteriors: np.ndarray, states: int
) -> TypedSigns:
    sounds = _sounds(frames, posteriors)
    starts, ends, scores, phones = np.array(words).T
    inside = np.array([sounds[word.start : word.end].sum() for word in words])
    lags = (_REWARD * inside - _PAUSE_COST * (ends - starts) - scores).clip(min=0)
    lag, fillers = np.array([lags.sum(), sounds.sum() - inside.sum()]) / (phones.sum() + _SLACK)
    length, crowd = np.log([phones.sum(), min(states, _CROWDED)])
    return TypedSigns(np.sqrt(lag), fillers, length, crowd, max(lags / (phones + _SLACK)))


def typed_odds(found: TypedSigns) -> float:
    whole = np.dot(_WEIGHTS, found) + _BIAS
    return float(min(whole, _WRONG_WORD_SLOPE * (_WRONG_WORD - found.worst_word)))


def as_posteriors(phones: Sequence[str]) -> np.ndarray:
    """Of certain phones, with a blank after each."""
    columns = [column - 1 for phone in phones for column in (_COLUMN[phone], BLANK)]
    return np.eye(COLUMNS - 1, dtype=np.float32)[columns]
