"""Fitting the slot tagger, from each recording's slots, with no transcript and no times."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from .._support.progress import progress_bar
from ..labels import Slots
from ..scoring.slots import DILATIONS, SlotTagger, steps_of
from .examples import Rows
from .trainer import seeded

# Chosen on a fifth of the train orders of `coffee-orders`, held out.
_WIDTH, _BATCH, _RATE, _DROPOUT = 128, 16, 3e-3, 0.15
_EPOCHS, _STEPS = 70, (300, 4000)
_STRETCH = 0.8, 1.2
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"  # a character is the nearest thing to a word there


class Network(nn.Module):
    def __init__(self, inputs: int, words: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, _WIDTH), nn.Linear(_WIDTH, words)
        self.layers = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in DILATIONS)
        nn.init.constant_(self.last.bias, -6)  # most words are in no step

    def forward(self, steps: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        x = self._dropped(self.first(steps))
        for layer, gap in zip(self.layers, DILATIONS, strict=True):
            padded = F.pad(x := x * mask, (0, 0, gap, gap))
            taps = torch.cat([padded[:, : -2 * gap], x, padded[:, 2 * gap :]], dim=2)
            x = x + self._dropped(layer(taps).relu())
        return (self.last(x) - 1e4 * (1 - mask)).logsumexp(dim=1)

    def _dropped(self, x: torch.Tensor) -> torch.Tensor:
        """For a whole clip at once, as neighbouring steps would stand in for each other."""
        return F.dropout1d(x.mT, _DROPOUT, self.training).mT


def _words(slot: str, value: str | None) -> set[tuple[str, str]]:
    """The empty word stands for any value."""
    found = re.findall(rf"{_UNSPACED}|[^\s_]+", value.casefold()) if value else []
    return {(slot, word) for word in ["", *found] if value}


def _word_matrices(values: dict[str, list[str | None]]) -> dict[str, np.ndarray]:
    """For each slot, which of all the words each of its values has."""
    bags = {slot: [_words(slot, value) for value in own] for slot, own in values.items()}
    for slot, own in bags.items():
        # Values of the same words get one of their own.
        twins = [index for index, bag in enumerate(own) if own.count(bag) > 1]
        for index in twins:
            own[index] = own[index] | {(slot, f" {index}")}
    every = sorted({word for own in bags.values() for bag in own for word in bag})
    return {
        slot: np.array([[word in bag for word in every] for bag in own], np.float32)
        for slot, own in bags.items()
    }


def slot_values(rows: Sequence[Slots]) -> dict[str, list[str]]:
    names = sorted({name for slots in rows for name in slots})
    return {name: sorted({slots[name] for slots in rows if name in slots}) for name in names}


def fit_tagger(rows: Rows, seed: int) -> SlotTagger:
    """The rows' transcripts must have frames."""
    values = {name: [None, *own] for name, own in slot_values(rows.slots).items()}
    names = list(values)
    targets = np.array([[values[n].index(slots.get(n)) for n in names] for slots in rows.slots])
    allowed = {
        label: {
            name: np.unique(targets[np.array(rows.labels) == label, column]).tolist()
            for column, name in enumerate(names)
        }
        for label in sorted(set(rows.labels))
    }
    matrices = _word_matrices(values)
    words = [torch.from_numpy(matrices[name]) for name in names]
    clips = [
        [steps.astype(np.float16) for x in (heard, *copies) if (steps := steps_of(x)) is not None]
        for heard, copies in zip(rows.transcripts, rows.copies, strict=True)
    ]
    count = int(np.clip(_EPOCHS * len(clips) // _BATCH, *_STEPS))
    with seeded(seed), progress_bar("Learning the slots", "step", count) as progress:
        network = Network(clips[0][0].shape[1], words[0].shape[1])
        optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, count, pct_start=0.15)
        for chosen, inputs, mask in _batches(clips, count, np.random.default_rng(seed)):
            logits, wanted = network(inputs, mask), torch.from_numpy(targets[chosen]).T
            present = torch.stack([own[x] for own, x in zip(words, wanted, strict=True)]).sum(0)
            loss = F.binary_cross_entropy_with_logits(logits, present, reduction="sum") / len(
                chosen
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimizer.step()
            schedule.step()
            progress.update()
    weights = {name: x.numpy() for name, x in network.state_dict().items()}
    return SlotTagger(values, allowed, weights | {f"words.{n}": x for n, x in matrices.items()})


def _batches(
    clips: Sequence[Sequence[np.ndarray]], count: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, torch.Tensor, torch.Tensor]]:
    """Rows of like length, each clean or in noise, and said a little faster or slower."""
    sizes = np.array([len(own[0]) for own in clips])
    for number in range(count):
        if not (place := number % -(-len(clips) // _BATCH)):
            order = np.argsort(sizes * rng.uniform(0.85, 1.15, len(sizes)))
            groups = np.array_split(order, -(-len(clips) // _BATCH))
            groups = [groups[index] for index in rng.permutation(len(groups))]
        rows = []
        for row in groups[place]:
            clip = clips[row][int(rng.integers(len(clips[row])))]
            places = np.arange(rng.random(), len(clip), rng.uniform(*_STRETCH)).astype(int)
            rows.append(torch.from_numpy(clip[places]).float())
        mask = pad_sequence([torch.ones(len(x), 1) for x in rows], batch_first=True)
        yield groups[place], pad_sequence(rows, batch_first=True), mask
