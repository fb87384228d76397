"""Calibrating and scoring a classifier on rows that it has not learnt from."""

from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset

from ..data.arrow import read_transcripts, row_labels
from ..evaluation.scoring import score
from ..inference.model import IntentModel
from ..inference.settings import Settings
from ..models.evidence import SlotClassifier
from ..models.inputs import encode
from ..models.running import run_batches
from ..phones import Transcript
from .calibration import Calibration, best_factors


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
    calibration = Calibration()
    if known:
        targets = [labels.index(truth[row]) for row in known]
        on_whole, on_plain = (
            run_batches(classifier.run, [encode(view[row], vocabulary) for row in known], width)
            for view in (whole, plain)
        )
        calibration = Calibration(
            *best_factors([on_plain[:, 0]], targets, usual=[1.0]),
            # With few rows RoBERTa is the weaker voice, so it has to earn an equal say.
            *best_factors([on_whole[:, 0], on_whole[:, 1]], targets, usual=[0.5, 1.0]),
        )
    calibration.apply(classifier)

    model = IntentModel(classifier.run, vocabulary, Settings(list(labels), None, True, width), None)
    ours, stock = (score(model.predict_transcripts(view), truth) for view in (whole, plain))
    scores = {key: ours[key] for key in ("n", "accuracy", "macro_f1")}
    return calibration, scores | {f"phones_{key}": stock[key] for key in ("accuracy", "macro_f1")}
