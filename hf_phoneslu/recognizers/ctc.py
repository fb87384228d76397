"""Frames of CTC posteriors become a transcript."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..transcript import Transcript

CANDIDATES = 5
# A sound is given a token from this probability of not being blank, though blank may still win.
_FAINT = 0.15
_REACH_SECONDS = 0.12


def pool_frames(
    posteriors: NDArray[np.float32],
    evidence: NDArray[np.float32],
    symbols: Sequence[str],
    frame_seconds: float,
    start_seconds: float = 0.0,
    merge_repeats: bool = False,
) -> Transcript:
    """Column 0 of `posteriors` is the blank. The phones are the greedy decoding.

    With `merge_repeats`, a phone is not repeated even after a blank, as in Allosaurus's decoder.
    """
    if (lacking := CANDIDATES - len(symbols)) > 0:
        posteriors = np.pad(posteriors, ((0, 0), (0, lacking)))
        symbols = [*symbols, *[symbols[0]] * lacking]
    tokens = _tokens(posteriors)
    if merge_repeats:
        winners = posteriors[tokens[1]].argmax(axis=1)
        spoken = np.flatnonzero(winners)
        tokens = np.delete(tokens, spoken[np.diff(winners[spoken], prepend=0) == 0], axis=1)
    starts, peaks, ends = tokens
    best = np.argsort(-posteriors[peaks], axis=1, kind="stable")[:, :CANDIDATES]
    spans = np.stack([starts, ends], axis=1)
    clear = best[:, 0] != 0
    spans[clear] = _widened(spans[clear], len(posteriors), round(_REACH_SECONDS / frame_seconds))
    means = np.empty((len(spans), evidence.shape[1]), np.float32)
    for mean, (left, right) in zip(means, spans.tolist(), strict=True):
        np.add.reduce(evidence[left:right], out=mean)
    means /= np.diff(spans).astype(np.float32)
    return Transcript(
        candidates=np.array(symbols, dtype=object)[best],
        probabilities=np.take_along_axis(posteriors[peaks], best, axis=1),
        times=(start_seconds + spans * frame_seconds).astype(np.float32),
        evidence=means.astype(np.float16),
    )


def no_phones(evidence_width: int) -> Transcript:
    """The transcript of silence."""
    return Transcript(
        np.empty((0, CANDIDATES), object),
        np.empty((0, CANDIDATES), np.float32),
        np.empty((0, 2), np.float32),
        np.empty((0, evidence_width), np.float16),
    )


def _widened(spans: NDArray[np.intp], frames: int, reach: int) -> NDArray[np.intp]:
    """CTC marks a phone with a spike. Frames between spikes go to the nearer one, so that the
    evidence also covers sounds that the head missed, but not a long pause.
    """
    starts, ends = spans.T
    edges = np.concatenate([[0], (ends[:-1] + starts[1:]) // 2, [frames]])
    return np.stack(
        [np.maximum(edges[:-1], starts - reach), np.minimum(edges[1:], ends + reach)], 1
    )


def _tokens(posteriors: NDArray[np.float32]) -> NDArray[np.intp]:
    """Three rows: each token's first frame, its clearest frame, and the frame after its last."""
    phone = posteriors[:, 1:].argmax(axis=1) + 1
    strength = posteriors[np.arange(len(phone)), phone]
    clear = strength > posteriors[:, 0]
    phone[~clear & (posteriors[:, 0] > 1 - _FAINT)] = 0
    edges = np.flatnonzero(np.diff(phone * 2 + clear, prepend=-1, append=-1))
    tokens = []
    for start, end in pairwise(edges):
        # Faint frames beside a clear one of the same phone are only its fringe.
        fringe = not clear[start] and phone[start] in (*phone[start - 1 : start], *phone[end:][:1])
        if phone[start] and not fringe:
            tokens.append((start, start + strength[start:end].argmax(), end))
    return np.array(tokens, dtype=np.intp).reshape(-1, 3).T
