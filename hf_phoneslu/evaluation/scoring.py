"""A model's answers on labelled data, scored."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from ..data.arrow import column, read_transcripts, row_labels
from ..data.checks import require_known, require_labels, require_short
from ..data.loading import Corpus, Data, clips_of, load_data
from ..data.splits import split_named
from ..data.transcription import recorded_recognizer, transcribe_dataset, with_digests
from ..errors import PhonesluError, few
from ..inference.model import IntentModel
from ..labels import NONE_LABEL
from ..scoring.decision import Prediction
from .findings import Case
from .metrics import classification_scores
from .report import check_report, write_report

logger = logging.getLogger(__name__)


def evaluate(
    model: IntentModel | str | os.PathLike[str],
    data: Data,
    *,
    split: str | None = None,
    threshold: float | None = None,
    speaker_pattern: str | None = None,
    report: str | os.PathLike[str] | None = None,
    with_audio: bool = False,
) -> dict[str, Any]:
    """Score `model` on one split: by default `test`, or the only one that `data` has.

    `report` names an HTML file to write. `with_audio`, its worst mistakes can be played.
    """
    page = None if report is None else Path(report).expanduser()
    if page:
        check_report(page)
    elif with_audio:
        raise PhonesluError("--with-audio needs --report")
    corpus = load_data(data, speaker_pattern, unsplit=split_named(split or "") or "test")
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
    clips = {}
    if "audio" in dataset.column_names:
        recognizer, dataset = model.require_recognizer(), with_digests(dataset)
        if with_audio:
            clips = dict(zip(column(dataset, "audio_sha256"), clips_of(dataset), strict=True))
        dataset = transcribe_dataset(dataset, recognizer, split)
    elif with_audio:
        raise PhonesluError(f"{corpus.name}: holds phones and no audio to play")
    require_short(corpus.name, dataset)
    labels, answers = (
        row_labels(dataset),
        list(model.predict_transcripts(read_transcripts(dataset))),
    )
    scores = score(answers, labels)
    if page:
        ids, speakers, digests = (
            column(dataset, name) if name in dataset.column_names else [None] * len(dataset)
            for name in ("id", "speaker", "audio_sha256")
        )
        cases = list(map(Case, map(str, ids), labels, speakers, digests, answers))
        write_report(page, model, split, cases, scores, clips)
    return scores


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
