"""Classification scores, as an `evaluate` metric that needs no network."""

from collections.abc import Sequence
from typing import Any

import evaluate
from datasets import Features, Value

from .measures import intent_scores


class IntentMetrics(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Accuracy, macro-F1, and precision, recall and F1 for each intent.",
            citation="",
            features=Features({"predictions": Value("string"), "references": Value("string")}),
        )

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, Any]:
        return intent_scores(predictions, references)


def classification_scores(predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    if not references:
        return {"n": 0, "accuracy": None, "macro_f1": None, "per_class": {}}
    metric = IntentMetrics(keep_in_memory=True)
    return metric.compute(predictions=predictions, references=references)
