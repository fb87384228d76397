"""Step 3: train the student. A rerun goes on from its last checkpoint."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import ctc_loss
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from hf_phoneslu._support.batching import length_batches
from hf_phoneslu._support.devices import best_device

from .examples import Example, Examples
from .shampoo import Shampoo, mixed_precision
from .student import Student

STEPS = 8000
BATCH_FRAMES = 1440
_POOL = 560  # examples that are sorted into batches together
# Chosen by the loss of short runs: higher ones shake what Whisper knew out of its weights.
_MATRIX_RATE = 1.7e-4
_RATES = {"distance_bias": 1e-2, "phones.": 1.5e-3, "frames.": 1.5e-4, "": 1.5e-4}
_WARM_UP = 60
_DECAY_SHARE = 0.7  # before this last part, a run can still be made longer
_CTC_WEIGHT = 0.12
_SAVE_EVERY = 100


class Batch(NamedTuple):
    mel: torch.Tensor
    mask: torch.Tensor
    targets: torch.Tensor
    phones: torch.Tensor
    counts: torch.Tensor  # of each clip's phones, or -1 where they are unknown


def collate(examples: list[Example]) -> Batch:
    def padded(rows: Any, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return pad_sequence([torch.as_tensor(row, dtype=dtype) for row in rows], batch_first=True)

    return Batch(
        padded(example.sound for example in examples),
        padded((np.ones(len(example.targets)) for example in examples), torch.bool),
        padded(example.targets for example in examples),
        padded((example.phones or [1] for example in examples), torch.long),
        torch.tensor([-1 if e.phones is None else len(e.phones) for e in examples]),
    )


class Batches(IterableDataset):
    def __init__(self, examples: Examples, seed: int) -> None:
        self._examples, self._seed = examples, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        pool: list[Example] = []
        while True:
            pool += [self._examples.draw(rng) for _ in range(_POOL)]
            *full, rest = length_batches([len(e.targets) for e in pool], BATCH_FRAMES)
            for number in rng.permutation(len(full)):
                yield collate([pool[index] for index in full[number]])
            pool = [pool[index] for index in rest]


@torch.no_grad()
def start(student: Student, positions: torch.Tensor, batches: list[Batch]) -> None:
    """Fit what is new in the student, so that its first steps do not wreck what is not."""
    student.imitate_positions(max(batches, key=lambda b: b.mask.shape[1]).mel, positions)
    hidden = torch.cat([student.encode(b.mel, b.mask)[b.mask] for b in batches])
    targets = torch.cat([b.targets[b.mask] for b in batches])
    student.scale, student.mean = torch.std_mean(hidden, dim=0)
    x = (hidden - student.mean) / student.scale
    gram = x.T @ x + 0.02 * len(x) * torch.eye(x.shape[1])
    student.frames.weight.copy_(torch.linalg.solve(gram, x.T @ targets).T)
    student.frames.bias.copy_(targets.mean(0))


def losses(student: Student, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The frames' squared error as a share of the targets' usual size, and CTC for each phone."""
    logits, frames = student(batch.mel, batch.mask)
    error = (frames.float() - batch.targets).square().sum(-1)[batch.mask].sum()
    lengths, known = batch.mask.sum(1), batch.counts >= 0
    scores = logits.float().log_softmax(-1).transpose(0, 1)
    ctc = ctc_loss(scores, batch.phones, lengths, batch.counts.clamp(min=0), 0, "none", True)
    return error / (0.6 * BATCH_FRAMES), (ctc * known).sum() / (0.2 * BATCH_FRAMES)


def _optimizers(student: Student) -> list[torch.optim.Optimizer]:
    matrices, groups = [], []
    for name, parameter in student.named_parameters():
        if parameter.ndim > 1 and ("whisper" in name or "conv" in name):
            matrices.append(parameter)
        else:
            peak = next(rate for key, rate in _RATES.items() if key in name)
            groups.append({"params": [parameter], "peak": peak})
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    return [adam, Shampoo([{"params": matrices, "peak": _MATRIX_RATE}], {})]


def train(work: Path, whisper: Any, steps: int, workers: int = 1) -> Student:
    torch.manual_seed(0)
    examples = Examples(work)
    student = Student(whisper, examples.clips[0].targets.shape[1]).requires_grad_()
    checkpoint = work / "checkpoint.pt"
    saved = torch.load(checkpoint, "cpu") if checkpoint.exists() else None
    if saved:
        student.load_state_dict(saved["student"])
    else:
        first = [batch for batch, _ in zip(Batches(examples, 0), range(15), strict=False)]
        start(student, whisper.embed_positions.weight, first)
    device = best_device()
    student.to(device)
    optimizers = _optimizers(student)
    for optimizer, state in zip(optimizers, saved["optimizers"] if saved else [], strict=False):
        optimizer.load_state_dict(state)

    done = saved["step"] if saved else 0
    loader = DataLoader(
        Batches(examples, done + 1),
        None,
        num_workers=workers,
        prefetch_factor=24 if workers else None,
    )
    totals, began = torch.zeros(2), time.monotonic()
    for step, batch in zip(range(done + 1, steps + 1), loader, strict=False):
        share = min(step / _WARM_UP, 1, (steps + 1 - step) / (steps * _DECAY_SHARE))
        for group in (group for optimizer in optimizers for group in optimizer.param_groups):
            group["lr"] = group["peak"] * share
        with mixed_precision(device):
            error, ctc = losses(student, Batch(*(part.to(device) for part in batch)))
        student.zero_grad()
        (error + _CTC_WEIGHT * ctc).backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
        totals += torch.stack([error, ctc]).detach().cpu()
        if step % _SAVE_EVERY == 0 or step == steps:
            state = {
                "student": student.state_dict(),
                "optimizers": [x.state_dict() for x in optimizers],
            }
            torch.save(state | {"step": step}, unfinished := checkpoint.with_suffix(".part"))
            unfinished.replace(checkpoint)
            error, ctc = totals / (step - done)
            minutes = (time.monotonic() - began) / 60
            print(f"step {step}: frames {error:.3f}, CTC {ctc:.3f}, {minutes:.1f} min", flush=True)
            totals, done = torch.zeros(2), step
    return student.cpu()
