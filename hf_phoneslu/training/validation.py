"""Fitting the scorers, and calibrating and scoring them on rows that they have not learnt from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from datasets import DatasetDict

from ..data.arrow import column
from ..data.checks import as_known
from ..data.splits import carve_validation, folds
from ..evaluation.measures import intent_scores, wilson
from ..labels import NONE_LABEL
from ..models.classifier import TranscriptClassifier
from ..scoring.base import Scorer
from ..scoring.ensemble import NETWORK, ClassifierOutput, classify
from ..transcript import Transcript
from .calibration import Calibration, calibrate
from .evidence import fit_evidence_scorers
from .examples import Rows
from .fitting import Plan, as_scorer, fit_network
from .options import EVALUATING, PLACING

logger = logging.getLogger(__name__)

FEW_ROWS = 150  # a fifth of them would be too few to score on
_FOLDS, _NETWORK_FOLDS = 5, 3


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
    noisy: list[ClassifierOutput]  # for its copies


def fit_and_validate(
    splits: DatasetDict, rows: Rows, originals: Sequence[int], plan: Plan
) -> tuple[Fit, Calibration, dict[str, Any] | None]:
    """`rows` are the train split's, and `originals` says which of them are copies of others."""
    if "validation" in splits:
        watched = Rows.of(splits["validation"])
        watched = replace(watched, labels=as_known(watched.labels, plan.labels))
        fit = _fit(rows, plan, "Training", watched)
        held = _held_out(fit.scorers(plan), watched)
        return fit, *_measured(held, plan.labels, "rows of the validation split")

    # Copies are scored once, and are held out with their original.
    distinct, everyone = sorted(set(originals)), column(splits["train"], "speaker")
    labels, speakers = [rows.labels[i] for i in distinct], [everyone[i] for i in distinct]
    few_rows = len(distinct) <= FEW_ROWS and not plan.options.keys() & EVALUATING
    # The network would take as long in each fold, and few rows leave it little say anyway.
    without_network = few_rows and any(x.clear_evidence is not None for x in rows.transcripts)
    if few_rows:
        parts = folds(labels, speakers, _FOLDS if without_network else _NETWORK_FOLDS, plan.seed)
    else:
        parts = list(filter(None, [carve_validation(labels, speakers, plan.seed)]))
    if not parts:
        logger.warning("with one row per label, none can be held out, so accuracy is not measured")

    unplaced = replace(plan, options={k: v for k, v in plan.options.items() if k not in PLACING})
    held, new_voices = [], True
    for part in parts:
        out = {distinct[index] for index in part}
        rest = [row for row, original in enumerate(originals) if original not in out]
        learnt, scored = rows.select(rest), rows.select(sorted(out))
        if without_network:
            scorers = fit_evidence_scorers(learnt, plan.labels, plan.seed)
        else:
            scorers = _fit(learnt, unplaced, "Training without held-out rows", scored).scorers(plan)
        held += _held_out(scorers, scored)
        new_voices &= {everyone[i] for i in out}.isdisjoint([None, *(everyone[i] for i in rest)])
    which = (
        "rows of held-out speakers"
        if new_voices
        else "held-out rows, whose speakers training may have heard"
    )
    which += (
        ", by cross-validation" * few_rows + " of all scorers but the network" * without_network
    )
    return _fit(rows, plan, "Training on every row"), *_measured(held, plan.labels, which)


def _fit(rows: Rows, plan: Plan, title: str, watched: Rows | None = None) -> Fit:
    classifier = fit_network(rows.with_copies(), plan, title, watched)
    return Fit(classifier, fit_evidence_scorers(rows, plan.labels, plan.seed))


def _held_out(scorers: dict[str, Scorer], rows: Rows) -> list[HeldOut]:
    return [
        HeldOut(
            label,
            heard.phones,
            classify(scorers, heard),
            classify(scorers, Transcript.from_phones(heard.phones)),
            [classify(scorers, copy) for copy in copies],
        )
        for heard, label, copies in zip(rows.transcripts, rows.labels, rows.copies, strict=True)
    ]


def _measured(
    held: Sequence[HeldOut], labels: Sequence[str], which: str
) -> tuple[Calibration, dict[str, Any] | None]:
    # `_none` may stand in the validation split alone.
    known = [row for row in held if row.label in labels and row.whole.scorer_logits]
    targets = [labels.index(row.label) for row in known]
    views = [row.whole for row in known], [row.plain for row in known]
    noisy = [(x, y) for row, y in zip(known, targets, strict=True) for x in row.noisy]
    calibration = calibrate(*views, targets, len(labels), noisy)
    if not (commands := [row for row in held if row.label != NONE_LABEL]):
        return calibration, None

    def scored(outputs: Sequence[ClassifierOutput]) -> dict[str, Any]:
        barred = np.where(np.array(labels) == NONE_LABEL, -np.inf, 0)
        best = [
            labels[(x.logits(calibration.weights) + barred).argmax()]
            if row.phones and x.scores
            else None
            for x, row in zip(outputs, commands, strict=True)
        ]
        return intent_scores(best, [row.label for row in commands])

    whole = scored([row.whole for row in commands])
    scores = {key: whole[key] for key in ("n", "accuracy", "macro_f1")}
    scores["interval"] = list(wilson(round(whole["accuracy"] * whole["n"]), whole["n"]))
    if commands[0].plain.scorer_logits:
        plain = scored([row.plain for row in commands])
        scores |= {f"phones_{key}": plain[key] for key in ("accuracy", "macro_f1")}
    return calibration, scores | {"rows": which}
