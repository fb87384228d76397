"""Calibrating and scoring a classifier on rows that it has not learnt from."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from datasets import Dataset

from ..data.arrow import read_transcripts, row_labels
from ..evaluation.scoring import score
from ..inference.decision import threshold_for
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..models.evidence import SlotClassifier
from ..models.inputs import Encoded, encode
from ..models.running import run_batches
from ..phones import Transcript
from .calibration import USUAL, Calibration, best_factors, best_threshold


def validate(
    classifier: SlotClassifier,
    dataset: Dataset,
    vocabulary: Mapping[str, int],
    labels: Sequence[str],
) -> tuple[Calibration, dict[str, Any]]:
    """Calibrate `classifier` in place, and give the factors and its scores."""
    width = classifier.evidence_width
    truth = row_labels(dataset)
    whole = list(read_transcripts(dataset))
    plain = [Transcript.from_phones(transcript.phones) for transcript in whole]

    # `_none` may stand in the validation split alone.
    known = [row for row, label in enumerate(truth) if label in labels]
    calibration = Calibration(threshold_for(len(labels)))
    if known:
        targets = [labels.index(truth[row]) for row in known]
        on_whole, on_plain = (
            _voices(classifier, [encode(view[row], vocabulary) for row in known])
            for view in (whole, plain)
        )
        (phones,) = best_factors(on_plain[:, :1], targets, usual=(1.0,))
        factors = best_factors(on_whole, targets, USUAL) if width else [phones, 0, 0]
        logits = (on_whole * np.array(factors)[:, None]).sum(axis=1)
        calibration = Calibration(best_threshold(logits, targets), phones, *factors)
    calibration.apply(classifier)

    settings = Settings(list(labels), None, True, width, calibration.threshold)
    model = IntentModel(classifier.run, vocabulary, settings, None)
    ours, stock = (score(model.predict_transcripts(view), truth) for view in (whole, plain))
    scores = {key: ours[key] for key in ("n", "accuracy", "macro_f1")}
    return calibration, scores | {f"phones_{key}": stock[key] for key in ("accuracy", "macro_f1")}


def _voices(classifier: SlotClassifier, rows: list[Encoded]) -> np.ndarray:
    opinions = run_batches(classifier.run, rows, classifier.evidence_width)
    return np.array([opinion.voices for opinion in opinions], np.float64)
