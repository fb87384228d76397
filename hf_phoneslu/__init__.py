"""Spoken commands in any language from a few recordings: audio to IPA phones to an intent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.datasets import build_dataset
    from .api.publishing import push_to_hub
    from .errors import PhonesluError
    from .evaluation.checking import check
    from .evaluation.scoring import evaluate
    from .inference.exporting import export
    from .inference.model import IntentModel
    from .inference.pipeline import register
    from .paper.run import reproduce
    from .recognizers import load_recognizer
    from .training.pretraining import pretrain
    from .training.run import train

__version__ = "0.1.0.dev0"
__all__ = [
    "IntentModel",
    "PhonesluError",
    "build_dataset",
    "check",
    "evaluate",
    "export",
    "load_recognizer",
    "pretrain",
    "push_to_hub",
    "register",
    "reproduce",
    "train",
]

# Imported on first use: torch, transformers and datasets take seconds to load.
_HOMES = {
    "IntentModel": ".inference.model",
    "PhonesluError": ".errors",
    "build_dataset": ".api.datasets",
    "check": ".evaluation.checking",
    "evaluate": ".evaluation.scoring",
    "export": ".inference.exporting",
    "load_recognizer": ".recognizers",
    "pretrain": ".training.pretraining",
    "push_to_hub": ".api.publishing",
    "register": ".inference.pipeline",
    "reproduce": ".paper.run",
    "train": ".training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
