"""`Trainer`, as every kind of training here runs it."""

import json
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed

from ..devices import best_device, fastest_dtype
from ..quiet import quiet_transformers

_ALWAYS = {
    "remove_unused_columns": False,
    "dataloader_pin_memory": False,
    "logging_strategy": "no",
    "report_to": "none",
    "disable_tqdm": True,
    "save_total_limit": 2,
}
# Under this many weights, converting to 16 bits costs more than it saves.
_LARGE = 10_000_000


def run_trainer(
    model: torch.nn.Module,
    title: str,
    arguments: dict[str, Any],
    checkpoints: Path | None = None,
    **parts: Any,
) -> Trainer:
    """Train `model` in place. With `checkpoints`, go on from the last one in that folder."""
    device = best_device()
    if sum(p.numel() for p in model.parameters()) > _LARGE:
        arguments = {"bf16": fastest_dtype(device) == torch.bfloat16} | arguments
    with tempfile.TemporaryDirectory() as scratch, tqdm(desc=title, unit="step") as bar:
        place = {"output_dir": str(checkpoints or scratch), "use_cpu": device.type == "cpu"}
        saving = {} if checkpoints else {"save_strategy": "no"}
        trainer = Trainer(model, TrainingArguments(**_ALWAYS | place | arguments | saving), **parts)
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(_Progress(bar))
        with quiet_transformers():
            trainer.train(resume_from_checkpoint=_last_whole(checkpoints) if checkpoints else None)
    return trainer


def _last_whole(checkpoints: Path) -> str | None:
    """`Trainer` writes its state last, so a checkpoint that was cut short has none."""
    steps = {}
    for state in checkpoints.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[str(state.parent)] = json.loads(state.read_bytes())["global_step"]
    return max(steps, key=steps.__getitem__, default=None)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """`Trainer` seeds the global generators, so the caller's are put back afterwards."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng():
            set_seed(seed)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class _Progress(TrainerCallback):
    """In place of `Trainer`'s own bar, which also prints logs to standard output."""

    def __init__(self, bar: tqdm) -> None:
        self._bar = bar

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.total = state.max_steps
        self._bar.n = self._bar.last_print_n = self._bar.initial = state.global_step

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self._bar.update()
