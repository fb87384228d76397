"""`export`: a saved model as graphs and arrays, which run offline on a few packages."""

import os
from pathlib import Path

from ..artifacts.cards import exported_card
from ..artifacts.folders import check_output, read_manifest
from ..artifacts.locating import local_or_hub
from ..scoring.ensemble import NETWORK
from .model import EXPORTED, IntentModel


def export(model: str | os.PathLike[str], output_dir: str | os.PathLike[str]) -> None:
    """Write the model in a folder or on the Hub to `output_dir`, for `IntentModel` to open."""
    output, source = Path(output_dir).expanduser(), local_or_hub(model, "model")
    check_output(output, EXPORTED)
    read_manifest(source, "model")
    whole = IntentModel.from_pretrained(source)
    scorers = {**whole.scorers, **({NETWORK: whole.network.exported()} if whole.network else {})}
    recognizer = whole.recognizer.exported() if whole.recognizer else None
    card = exported_card(whole.settings.labels, vars(whole.settings))
    exported = IntentModel(scorers, whole.settings, recognizer, card, EXPORTED, whole.tagger)
    exported.save_pretrained(output)
