"""Each label's templates, and the edge past which a clip is no command. It takes no negatives."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import torch
from torch.nn.functional import normalize, one_hot
from torch.nn.utils.rnn import pad_sequence

from ..errors import PhonesluError
from ..models.inputs import sounds_of
from ..models.templates import Space, Templates, lead
from ..tokenizer import MASK
from .examples import Example
from .shortcut import best_scale

Clips: TypeAlias = list[torch.Tensor]  # the sounds of each clip of one label

_SOUNDS = 24_000  # of all labels together: more would cost time and change little
_MOST_STATES = 32
_AXES = 128
_ROUNDS = 3
_FOLDS = 5
_GAINS = torch.logspace(0.5, 1.8, 27).tolist()
_MISSED = 0.012, 0.03  # the least and the most of the left-out commands that fall past the edge
# Clips from one sitting are more alike than tomorrow's will be, so the edge has a ceiling:
# outright, and as a share of the usual lead.
_HIGHEST_EDGE, _HIGHEST_SHARE = 0.42, 0.6
_UNMEASURED_GAIN, _UNMEASURED_EDGE = 20.0, 0.2


def fit_templates(examples: Sequence[Example], is_intent: Sequence[bool]) -> Templates:
    groups = _sample(examples, len(is_intent))
    if not any(groups):
        raise PhonesluError("no phone was heard in the clips to learn from")
    templates = _fit(groups)
    likeness, labels = _left_out(groups)
    intents = torch.tensor(is_intent)
    if not intents[labels].any():
        return templates
    gain = best_scale(likeness, labels, _GAINS)
    commands = intents[labels]
    edges = _edges(lead(likeness[commands]), labels[commands], intents)
    return replace(templates, gain=torch.tensor(gain), edges=edges)


def _edges(leads: torch.Tensor, labels: torch.Tensor, intents: torch.Tensor) -> torch.Tensor:
    own, members = leads.gather(1, labels[:, None]).clamp(min=0.01), one_hot(labels, len(intents))
    # Some commands are said more alike than others. A label's few rows move its edge only part way.
    relative = (((own / own.median() * members).sum(dim=0) + 3) / (members.sum(dim=0) + 3)).sqrt()
    best = (leads / relative)[:, intents].amax(dim=1)
    # With more intents, more of other speech comes near one, so a stricter edge pays.
    missed = float(np.clip(int(intents.sum()) / 1000, *_MISSED))
    edge = torch.minimum(best.quantile(missed), _HIGHEST_SHARE * best.median())
    return edge.clamp(0.01, _HIGHEST_EDGE) * relative


def _sample(examples: Sequence[Example], label_count: int) -> list[Clips]:
    groups: list[Clips] = [[] for _ in range(label_count)]
    taken: dict[int, int] = defaultdict(int)
    for index in torch.randperm(len(examples)).tolist():
        row, label = examples[index]
        wanted = taken[label] < _SOUNDS / label_count or len(groups[label]) < _FOLDS
        if wanted and row.evidence is not None and (row.ids[:, 0] != MASK).any():
            groups[label].append(torch.from_numpy(sounds_of(row)))
            taken[label] += len(groups[label][-1])
    return groups


def _left_out(groups: list[Clips]) -> tuple[torch.Tensor, torch.Tensor]:
    """Each clip's likeness to templates that were made without it, and its label."""
    likeness, labels = [torch.empty(0, len(groups))], []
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
            templates = _fit(rest)
            batches = (held[start : start + 32] for start in range(0, len(held), 32))
            likeness += [templates.likeness(pad_sequence(b, batch_first=True)) for b in batches]
    return torch.cat(likeness), torch.tensor(labels, dtype=torch.int64)


def _fit(groups: list[Clips]) -> Templates:
    sounds = torch.cat([clip for clips in groups for clip in clips])
    mean = sounds.mean(dim=0)
    scale = (sounds - mean).square().mean(dim=0).sqrt() + 1e-3
    # A label in which no phone was heard has one state, which is like nothing.
    centres, shares, residuals = zip(
        *(_states([(clip - mean) / scale for clip in clips or [mean[None]]]) for clips in groups),
        strict=True,
    )
    space = Space(mean, scale, _axes(torch.cat(residuals)))
    states = [space(centre * scale + mean) for centre in centres]
    longest = max(map(len, states))
    return Templates(
        **vars(space),
        # A repeated state changes no maximum.
        states=torch.stack([s[torch.arange(longest) % len(s)] for s in states]),
        shares=pad_sequence(list(shares), batch_first=True),
        gain=torch.tensor(_UNMEASURED_GAIN),
        edges=torch.full((len(groups),), _UNMEASURED_EDGE),
    )


def _states(clips: Clips) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """By k-means on sound and place in the clip: the centres, their shares, and what they miss."""
    sounds = torch.cat(clips)
    places = torch.cat([(torch.arange(len(clip)) + 0.5) / len(clip) for clip in clips])
    nearest = (places * min(round(np.median(list(map(len, clips)))), _MOST_STATES)).long()
    for _ in range(_ROUNDS + 1):
        _, members, counts = nearest.unique(return_inverse=True, return_counts=True)
        average = (one_hot(members) / counts).T
        centres, distances = average @ sounds, places[:, None] - average @ places
        nearest = (normalize(sounds) @ normalize(centres).T - distances.square()).argmax(dim=1)
    return centres, counts / len(sounds), sounds - centres[members]


def _axes(residuals: torch.Tensor) -> torch.Tensor:
    """The main axes of variation, each shrunk by how far it exceeds the mean variance."""
    _, sizes, axes = torch.svd_lowrank(residuals, min(_AXES, *residuals.shape), niter=1)
    relative = sizes.square() / (residuals.square().sum() / residuals.shape[1] + 1e-6)
    return (axes * (1 - (1 + relative).rsqrt()).sqrt()).T.contiguous()
