"""`Trainer`, as every kind of training here runs it."""

import logging
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from tqdm.auto import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed

from .._support.devices import best_device, fastest_dtype
from .._support.progress import progress_bar, quiet_transformers
from ..errors import PhonesluError, explained
from .resuming import last_whole

logger = logging.getLogger(__name__)

_USUAL = {
    "dataloader_pin_memory": False,
    "ddp_find_unused_parameters": False,
    "report_to": "none",
    "save_total_limit": 2,
}
_ALWAYS = {"remove_unused_columns": False, "disable_tqdm": True}


def run_trainer(
    model: torch.nn.Module,
    title: str,
    arguments: Mapping[str, Any],
    checkpoints: Path,
    options: Mapping[str, Any] | None = None,
    **parts: Any,
) -> Trainer:
    """Train `model` in place, from the last checkpoint in `checkpoints` if there is one.

    `options` are the user's arguments. In an `output_dir` of theirs, nothing resumes unasked.
    """
    options = dict(options or {})
    device = best_device("cpu" if options.get("use_cpu") else None)
    bf16 = fastest_dtype(device) == torch.bfloat16 and not options.get("fp16")
    folder = Path(options.get("output_dir") or checkpoints).expanduser()
    asked = options.pop("resume_from_checkpoint", None)
    start = _checkpoint(folder, asked or folder == checkpoints, required=bool(asked))
    place = {"output_dir": str(folder), "use_cpu": device.type == "cpu"}
    with explained("TrainingArguments do not fit", ValueError, ImportError, RuntimeError):
        settings = TrainingArguments(
            **{**_USUAL, "bf16": bf16, **arguments, **options} | _ALWAYS | place
        )
        # `DataParallel` would run the packing hooks on several threads; ranks use several GPUs.
        settings._n_gpu = min(settings.n_gpu, 1)
        trainer = _Trainer(model, settings, **parts)
    if start:
        logger.info("%s: resuming from %s", title, Path(start).name)
    verbose = any(name.startswith(("logging_", "eval_")) for name in options)
    with progress_bar(title, "step") as bar, quiet_transformers():
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(_Progress(bar, verbose))
        with explained(f"{title} stopped", OSError, torch.OutOfMemoryError):
            trainer.train(resume_from_checkpoint=start)
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise PhonesluError("training diverged; lower the learning rate")
    return trainer


def _checkpoint(folder: Path, wanted: str | Path | bool, required: bool) -> str | None:
    if not wanted:
        return None
    if str(wanted).lower() != "true":
        folder = Path(str(wanted)).expanduser()
    start = str(folder) if (folder / "trainer_state.json").is_file() else last_whole(folder)
    if required and not start:
        raise PhonesluError(f"{folder}: holds no checkpoint to resume from")
    return start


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


class _Trainer(Trainer):
    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        # torch and safetensors each have an error of their own for a full disk.
        kinds = OSError, RuntimeError, SafetensorError
        with explained(f"{self.args.output_dir}: a checkpoint could not be written", *kinds):
            super()._save_checkpoint(*args, **kwargs)


class _Progress(TrainerCallback):
    """In place of `Trainer`'s own bar, which also prints logs to standard output."""

    def __init__(self, bar: tqdm, verbose: bool) -> None:
        self._bar, self._verbose = bar, verbose

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.total = state.max_steps
        self._bar.n = self._bar.last_print_n = self._bar.initial = state.global_step

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict, **_: Any) -> None:
        if self._verbose:
            values = ", ".join(f"{name} {value:.4g}" for name, value in logs.items())
            logger.info("step %d: %s", state.global_step, values)
