"""The processes of an `accelerate launch`. One on its own is rank 0 of 1, and needs no torch."""

import gc
import os
import sys
from typing import TypeVar

T = TypeVar("T")


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if "LOCAL_RANK" in os.environ else 1


def index() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def is_main() -> bool:
    """This rank alone writes and reports."""
    return index() == 0


def gather(value: T) -> list[T]:
    """Each rank's value, once all have come this far. The first call gives each rank its GPU."""
    if count() == 1:
        return [value]

    from accelerate import PartialState
    from accelerate.utils import gather_object

    from .devices import best_device

    PartialState(cpu=best_device().type == "cpu")
    return gather_object([value])


def wait() -> None:
    gather(None)


def leave() -> None:
    """Part in order: a rank aborts at exit if a trainer outlives the process group."""
    distributed = sys.modules.get("torch.distributed")
    if count() > 1 and distributed and distributed.is_initialized():
        wait()
        gc.collect()
        distributed.destroy_process_group()
