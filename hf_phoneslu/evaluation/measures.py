"""Accuracy, F1, and the interval of a share."""

from collections.abc import Sequence
from typing import Any

from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support


def intent_scores(predictions: Sequence[str | None], references: Sequence[str]) -> dict[str, Any]:
    """An empty prediction is wrong, and counts towards no intent."""
    answers = [prediction or "" for prediction in predictions]
    labels = sorted({*references, *answers} - {""})
    precision, recall, f1, support = precision_recall_fscore_support(
        references, answers, labels=labels, average=None, zero_division=0
    )
    rows = zip(labels, precision.tolist(), recall.tolist(), f1.tolist(), support, strict=True)
    return {
        "n": len(references),
        "accuracy": float(accuracy_score(references, answers)),
        "macro_f1": float(f1.mean()),
        "per_class": {
            label: {"precision": p, "recall": r, "f1": f, "support": int(n)}
            for label, p, r, f, n in rows
        },
    }


def wilson(right: int, n: int) -> tuple[float, float]:
    """The 95% interval of a share, which stays honest near 0 and 1."""
    low, high = binomtest(right, n).proportion_ci(method="wilson")
    return float(low), float(high)
