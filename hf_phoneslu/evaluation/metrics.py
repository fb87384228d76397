"""Classification scores, as an `evaluate` metric that needs no network."""

from collections.abc import Sequence
from typing import Any

import evaluate
from datasets import Features, Value
from sklearn.metrics import accuracy_score, precision_recall_fscore_support


class IntentMetrics(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Accuracy, macro-F1, and precision, recall and F1 for each intent.",
            citation="",
            features=Features({"predictions": Value("string"), "references": Value("string")}),
        )

    def _compute(self, predictions: list[str], references: list[str]) -> dict[str, Any]:
        labels = sorted({*references, *predictions})
        precision, recall, f1, support = precision_recall_fscore_support(
            references, predictions, labels=labels, zero_division=0
        )
        rows = zip(labels, precision.tolist(), recall.tolist(), f1.tolist(), support, strict=True)
        return {
            "n": len(references),
            "accuracy": float(accuracy_score(references, predictions)),
            "macro_f1": float(f1.mean()),
            "per_class": {
                label: {"precision": p, "recall": r, "f1": f, "support": int(n)}
                for label, p, r, f, n in rows
            },
        }


def classification_scores(predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    if not references:
        return {"n": 0, "accuracy": None, "macro_f1": None, "per_class": {}}
    metric = IntentMetrics(keep_in_memory=True)
    return metric.compute(predictions=predictions, references=references)
