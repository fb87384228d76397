"""Each label's templates and rejection threshold. They need no negative examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ..transcript import Transcript
from .base import best_scale
from .templates import Templates, WithinClassWhitening, in_context, margins, unit_length

Clips: TypeAlias = list[np.ndarray]  # the sounds of each clip of one label

_SOUNDS = 24_000  # of all labels together: more would cost time and change little
_MOST_STATES = 32
_AXES = 128
_ROUNDS = 3
_FOLDS = 5
GAINS = np.logspace(0.5, 1.8, 27).tolist()
_MISSED = 0.012, 0.03  # the least and the most of the left-out commands that are rejected
# Clips from one sitting are more alike than tomorrow's will be, so the threshold has a ceiling:
# outright, and as a share of the median margin. Chosen on the benchmarks' train splits.
_HIGHEST_THRESHOLD, _HIGHEST_SHARE = 0.42, 0.6
_UNMEASURED_GAIN, _UNMEASURED_THRESHOLD = 20.0, 0.2
# With the shipped recogniser, most of other talk lies under the first similarity, and nearly all
# under the second. Measured on half of the benchmarks' talk.
_OTHER_SPEECH, _FLOOR_SHARE = (0.26, 0.31), 0.8


def fit_templates(
    transcripts: Sequence[Transcript], labels: Sequence[int], is_intent: Sequence[bool], seed: int
) -> Templates:
    """Some of the transcripts must have evidence."""
    groups = _sample(transcripts, labels, len(is_intent), seed)
    templates = _fit(groups)
    similarity, held = _left_out(groups)
    intents = np.array(is_intent)
    commands = intents[held]
    if transcripts[0].frames is not None:
        usual = np.median(similarity[commands].max(axis=1)) if commands.any() else 1
        templates = replace(
            templates, floor=np.array(np.clip(_FLOOR_SHARE * usual, *_OTHER_SPEECH))
        )
    if not commands.any():
        return templates
    return replace(
        templates,
        gain=np.array(best_scale(similarity, held, GAINS), np.float32),
        rejection_thresholds=_thresholds(margins(similarity[commands]), held[commands], intents),
    )


def fit_states(
    transcripts: Sequence[Transcript], labels: Sequence[int], label_count: int
) -> Templates:
    """Templates that serve only for their `similarity`, in a sixth of the time."""
    return _fit(_sample(transcripts, labels, label_count, seed=0))


def _thresholds(margins: np.ndarray, labels: np.ndarray, intents: np.ndarray) -> np.ndarray:
    own = margins[np.arange(len(labels)), labels].clip(min=0.01)
    totals, counts = (np.bincount(labels, x, len(intents)) for x in (own / np.median(own), None))
    # Some commands are said more alike than others. A label's few rows move it only part way.
    relative = np.sqrt((totals + 3) / (counts + 3))
    best = (margins / relative)[:, intents].max(axis=1)
    # With more intents, more of other speech comes near one, so a stricter threshold pays.
    missed = np.clip(intents.sum() / 1000, *_MISSED)
    threshold = min(np.quantile(best, missed), _HIGHEST_SHARE * np.median(best))
    return (np.clip(threshold, 0.01, _HIGHEST_THRESHOLD) * relative).astype(np.float32)


def _sample(
    transcripts: Sequence[Transcript], labels: Sequence[int], label_count: int, seed: int
) -> list[Clips]:
    groups: list[Clips] = [[] for _ in range(label_count)]
    taken: Counter[int] = Counter()
    for index in np.random.default_rng(seed).permutation(len(labels)):
        label = labels[index]
        wanted = taken[label] < _SOUNDS / label_count or len(groups[label]) < _FOLDS
        if wanted and (evidence := transcripts[index].clear_evidence) is not None:
            groups[label].append(in_context(evidence))
            taken[label] += len(evidence)
    return groups


def _left_out(groups: list[Clips]) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's similarity to templates that were made without it, and its label."""
    similarity: list[np.ndarray] = []
    labels = []
    for fold in range(_FOLDS):
        rest: list[Clips] = [[] for _ in groups]
        held = []
        for label, clips in enumerate(groups):
            for take, clip in enumerate(clips):
                if len(clips) > 1 and (label + take) % _FOLDS == fold:
                    held.append(clip)
                    labels.append(label)
                else:
                    rest[label].append(clip)
        if held:
            similarity += map(_fit(rest).similarity, held)
    return np.array(similarity), np.array(labels, int)


def _fit(groups: list[Clips]) -> Templates:
    sounds = np.concatenate([clip for clips in groups for clip in clips])
    mean, scale = sounds.mean(axis=0), sounds.std(axis=0) + 1e-3
    # A label in which no phone was heard has one state, which is like nothing.
    centres, shares, residuals = zip(
        *(_states([(clip - mean) / scale for clip in clips or [mean[None]]]) for clips in groups),
        strict=True,
    )
    whitening = WithinClassWhitening(mean, scale, _axes(np.concatenate(residuals)))
    states = [whitening.whiten(centre * scale + mean) for centre in centres]
    longest = max(map(len, states))
    return Templates(
        **vars(whitening),
        # A repeated state changes no maximum.
        states=np.stack([s[np.arange(longest) % len(s)] for s in states]),
        shares=np.stack([np.pad(s, (0, longest - len(s))) for s in shares]),
        gain=np.array(_UNMEASURED_GAIN, np.float32),
        rejection_thresholds=np.full(len(groups), _UNMEASURED_THRESHOLD, np.float32),
    )


def _states(clips: Clips) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By k-means on sound and place in the clip: the centres, their shares, and what they miss."""
    sounds = np.concatenate(clips)
    directions = unit_length(sounds)
    places = np.concatenate([(np.arange(len(clip)) + 0.5) / len(clip) for clip in clips])
    nearest = (places * min(round(np.median(list(map(len, clips)))), _MOST_STATES)).astype(int)
    for _ in range(_ROUNDS + 1):
        _, members, counts = np.unique(nearest, return_inverse=True, return_counts=True)
        average = (np.eye(len(counts))[members] / counts).T.astype(np.float32)
        centres, distances = average @ sounds, places[:, None] - average @ places
        nearest = (directions @ unit_length(centres).T - distances**2).argmax(axis=1)
    return centres, (counts / len(sounds)).astype(np.float32), sounds - centres[members]


def _axes(residuals: np.ndarray) -> np.ndarray:
    """The main axes of variation, each shrunk by how far it exceeds the mean variance."""
    scatter = residuals.T @ residuals
    variances, axes = (x[..., -_AXES:] for x in np.linalg.eigh(scatter))
    relative = variances.clip(min=0) / (scatter.diagonal().mean() + 1e-6)
    return np.ascontiguousarray((axes * np.sqrt(1 - (1 + relative) ** -0.5)).T)
