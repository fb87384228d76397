"""Fitting the scorers, and calibrating and scoring them on rows that they have not learnt from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from datasets import DatasetDict

from ..data.arrow import column
from ..data.splits import carve_validation
from ..evaluation.scoring import score
from ..models.classifier import TranscriptClassifier
from ..scoring.base import Scorer
from ..scoring.decision import decide
from ..scoring.ensemble import NETWORK, ClassifierOutput, classify, fit_evidence_scorers
from ..transcript import Transcript
from .calibration import Calibration, calibrate
from .examples import Rows
from .fitting import Plan, as_scorer, fit_network
from .options import PLACING

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fit:
    classifier: TranscriptClassifier
    evidence_scorers: dict[str, Scorer]

    def scorers(self, plan: Plan) -> dict[str, Scorer]:
        return {NETWORK: as_scorer(self.classifier, plan.tokenizer), **self.evidence_scorers}


@dataclass(frozen=True)
class HeldOut:
    label: str
    phones: str
    whole: ClassifierOutput
    plain: ClassifierOutput  # for its phone string alone


def fit_and_validate(
    splits: DatasetDict, rows: Rows, plan: Plan
) -> tuple[Fit, Calibration, dict[str, Any] | None]:
    """`rows` are the train split's."""
    if "validation" in splits:
        watched = Rows.of(splits["validation"])
        fit = _fit(rows, plan, "Training", watched)
        held = _held_out(fit.scorers(plan), watched)
        return fit, *_measured(held, plan.labels, "rows of the validation split")

    dataset = splits["train"]
    speakers = column(dataset, "speaker") if "speaker" in dataset.column_names else None
    carved = carve_validation(rows.labels, speakers, plan.seed)
    if not carved:
        logger.warning("with one row per label, none can be held out, so accuracy is not measured")
        return _fit(rows, plan, "Training"), *_measured([], plan.labels, "")
    rest = sorted(set(range(len(dataset))) - set(carved))
    unplaced = replace(plan, options={k: v for k, v in plan.options.items() if k not in PLACING})
    trial = _fit(rows.select(rest), unplaced, "Training without held-out rows", rows.select(carved))
    held = _held_out(trial.scorers(plan), rows.select(carved))
    new_voices = speakers and not {speakers[i] for i in carved} & {speakers[i] for i in rest}
    which = (
        "rows of held-out speakers"
        if new_voices
        else "held-out rows, whose speakers training may have heard"
    )
    return _fit(rows, plan, "Training on every row"), *_measured(held, plan.labels, which)


def _fit(rows: Rows, plan: Plan, title: str, watched: Rows | None = None) -> Fit:
    targets = list(map(plan.labels.index, rows.labels))
    others = fit_evidence_scorers(rows.transcripts, targets, plan.labels, plan.seed)
    return Fit(fit_network(rows, plan, title, watched), others)


def _held_out(scorers: dict[str, Scorer], rows: Rows) -> list[HeldOut]:
    return [
        HeldOut(
            label,
            heard.phones,
            classify(scorers, heard),
            classify(scorers, Transcript.from_phones(heard.phones)),
        )
        for heard, label in zip(rows.transcripts, rows.labels, strict=True)
    ]


def _measured(
    held: Sequence[HeldOut], labels: Sequence[str], which: str
) -> tuple[Calibration, dict[str, Any] | None]:
    known = [row for row in held if row.label in labels]  # `_none` may be in validation alone
    targets = [labels.index(row.label) for row in known]
    views = [row.whole for row in known], [row.plain for row in known]
    calibration = calibrate(*views, targets, len(labels))

    def scored(outputs: Sequence[ClassifierOutput]) -> dict[str, Any]:
        answers = (
            decide(
                x.logits(calibration.weights), x.in_domain, labels, 0, row.phones, bool(row.phones)
            )
            for x, row in zip(outputs, held, strict=True)
        )
        return score(answers, [row.label for row in held])

    whole, plain = scored([row.whole for row in held]), scored([row.plain for row in held])
    scores = {key: whole[key] for key in ("n", "accuracy", "macro_f1")}
    scores |= {f"phones_{key}": plain[key] for key in ("accuracy", "macro_f1")}
    return calibration, scores | {"rows": which} if scores["n"] else None
