"""A user's `TrainingArguments`, laid over a recipe's own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

from transformers import TrainingArguments

from .._support import ranks
from ..errors import PhonesluError, few

Options: TypeAlias = Mapping[str, Any] | TrainingArguments | None

_FIELDS = [field.name for field in fields(TrainingArguments) if field.init]
# They need rows to evaluate on.
EVALUATING = "eval_strategy", "eval_on_start", "load_best_model_at_end", "metric_for_best_model"
# They name one fit's checkpoints.
PLACING = "output_dir", "resume_from_checkpoint"


def read_options(given: Options, output: Path) -> dict[str, Any]:
    """A mapping sets the fields that it names, and a `TrainingArguments` sets them all."""
    if isinstance(given, TrainingArguments):
        given = {name: value for name in _FIELDS if (value := getattr(given, name)) is not None}
    options = dict(given or {})
    if unknown := sorted(set(options) - set(_FIELDS)):
        raise PhonesluError(f"{few(unknown)}: not a field of TrainingArguments")
    if options.get("push_to_hub") or options.get("hub_token"):
        raise PhonesluError(
            "Trainer would upload its whole folder, with the token in it; "
            "leave out push_to_hub and hub_token, and run `phoneslu push` afterwards"
        )
    theirs = Path(options.get("output_dir") or output.parent).expanduser().resolve()
    if "output_dir" in options and theirs.is_relative_to(output.resolve()):
        del options["output_dir"]  # a finished model holds no checkpoint
    return options


@dataclass(frozen=True)
class Schedule:
    steps: int
    rows_per_rank: int  # in one forward pass
    rows_per_step: int  # on all ranks, between two updates

    @classmethod
    def of(
        cls, options: Mapping[str, Any], rows: int, batch: int, *, epochs: int = 1, steps: int = 0
    ) -> "Schedule":
        """A recipe's `steps` or else `epochs`, unless the options say otherwise.

        By default the ranks share each `batch`, so more of them change only the speed.
        """
        per_rank = options.get("per_device_train_batch_size", math.ceil(batch / ranks.count()))
        per_step = per_rank * ranks.count() * options.get("gradient_accumulation_steps", 1)
        epochs = options.get("num_train_epochs", epochs)
        if per_step < 1 or epochs <= 0:
            raise PhonesluError("the batch size and the number of epochs must be above zero")
        steps = options.get("max_steps", 0 if "num_train_epochs" in options else steps)
        return cls(steps if steps > 0 else math.ceil(epochs * rows / per_step), per_rank, per_step)

    @property
    def arguments(self) -> dict[str, int]:
        return {"max_steps": self.steps, "per_device_train_batch_size": self.rows_per_rank}
