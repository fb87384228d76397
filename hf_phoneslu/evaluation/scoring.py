"""A model's answers on labelled data, scored."""

import logging
import os
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from ..data.arrow import read_transcripts
from ..data.checks import require_known, require_labels, require_short
from ..data.loading import Corpus, Data, load_data
from ..data.splits import split_named
from ..data.transcription import recorded_recognizer, transcribe_dataset
from ..errors import PhonesluError
from ..files import few
from ..inference.decision import Prediction
from ..inference.model import IntentModel
from ..labels import NONE_LABEL
from .metrics import classification_scores

logger = logging.getLogger(__name__)


def evaluate(
    model: IntentModel | str | os.PathLike[str],
    data: Data,
    *,
    split: str | None = None,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Score `model` on one split: by default `test`, or the only one that `data` has."""
    corpus = load_data(data, unsplit=split_named(split or "") or "test")
    split = _chosen_split(corpus, split)
    dataset = corpus.splits[split]
    labels = require_labels(corpus.name, dataset)
    if not isinstance(model, IntentModel):
        model = IntentModel.from_pretrained(model)
    model = model.with_threshold(threshold)
    require_known(corpus.name, labels, model.intents)

    ours = model.recognizer.id if model.recognizer else None
    theirs = recorded_recognizer(corpus)
    if ours and theirs and ours != theirs:
        raise PhonesluError(f"{corpus.name}: was transcribed by {theirs}; the model needs {ours}")
    if "audio" in dataset.column_names:
        dataset = transcribe_dataset(dataset, model.require_recognizer(), split)
    require_short(corpus.name, dataset)
    predictions = model.predict_transcripts(read_transcripts(dataset))
    return score(predictions, require_labels(corpus.name, dataset))


def score(predictions: Iterable[Prediction], labels: Sequence[str]) -> dict[str, Any]:
    rows = [
        (str(prediction.best), label, prediction.intent is not None)
        for prediction, label in zip(predictions, labels, strict=True)
    ]
    commands = [row for row in rows if row[1] != NONE_LABEL]
    others = [row for row in rows if row[1] == NONE_LABEL]
    scores = classification_scores([row[0] for row in commands], [row[1] for row in commands])
    for name, group in (("accepted", commands), ("false_accepted", others)):
        scores[name] = fmean(understood for *_, understood in group) if group else None
    return scores


def _chosen_split(corpus: Corpus, split: str | None) -> str:
    if split is None and "test" not in corpus.splits and len(corpus.splits) == 1:
        (only,) = corpus.splits
        logger.warning("%s: has no test split, so its %s split is scored", corpus.name, only)
        return only
    chosen = split_named(split or "test")
    if chosen is None or chosen not in corpus.splits:
        raise PhonesluError(
            f"{corpus.name}: has no {split or 'test'} split; --split can be {few(corpus.splits)}"
        )
    return chosen
