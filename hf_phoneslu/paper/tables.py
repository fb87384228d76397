"""Tables 2 to 7 in Markdown, with the paper's value in brackets after each of ours."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import Any, TypeAlias

from datasets import DatasetDict

from ..data.arrow import column, row_labels
from .systems import SYSTEMS

Runs: TypeAlias = Sequence[dict[str, Any]]

_COUNTS = {
    "navigation": (2934, 666, 1109),
    "music": (1524, 251, 463),
    "weather": (1463, 211, 417),
    "video": (1004, 163, 487),
}
_MEAN_LENGTHS = 16.47, 85.84
_SCORES = "precision", "recall", "f1"
_PER_CLASS = {
    "cnn-lstm": {
        "navigation": (0.74, 0.72, 0.73),
        "music": (0.47, 0.56, 0.51),
        "video": (0.65, 0.34, 0.45),
        "weather": (0.57, 0.82, 0.68),
        "macro average": (0.61, 0.61, 0.59),
    },
    "roberta": {
        "navigation": (0.61, 0.87, 0.72),
        "music": (0.53, 0.24, 0.33),
        "video": (0.60, 0.29, 0.39),
        "weather": (0.66, 0.70, 0.68),
        "macro average": (0.60, 0.52, 0.53),
    },
}
_NOT_RUN = "not run"


def tables_page(results: Runs, catslu: DatasetDict, thchs30: DatasetDict, quick: bool) -> str:
    runs = {name: [run for run in results if run["system"] == name] for name in SYSTEMS}
    on_phones = [name for name, system in SYSTEMS.items() if system.arch]
    sections = {
        "Table 2: CATSLU's utterances": _counts(catslu),
        "Table 3: phones in an utterance, on average": _lengths(catslu, thchs30),
        "Table 4: CNN+LSTM on the test split": _per_class("cnn-lstm", runs["cnn-lstm"]),
        "Table 5: RoBERTa on the test split": _per_class("roberta", runs["roberta"]),
        "Table 6: BERT on the test split's text": _summary(results, ["text-bert"]),
        "Table 7: pre-training": _summary(results, on_phones),
    }
    opening = (
        "# The paper's tables\n\nThe paper's values are in brackets. Over several seeds, a score "
        "is the mean ± the standard deviation.\n"
    )
    if quick:
        opening += (
            "\n**This is a quick run**, with small models, few epochs and a sample of the text. "
            "Its scores are not comparable with the paper's.\n"
        )
    return opening + "".join(f"\n## {title}\n\n{table}\n" for title, table in sections.items())


def _summary(results: Runs, names: Iterable[str]) -> str:
    rows = []
    for name in names:
        system, runs = SYSTEMS[name], [run for run in results if run["system"] == name]
        rows.append(
            [
                system.title,
                _beside([run["test"]["accuracy"] for run in runs], system.accuracy),
                _beside([run["test"]["macro_f1"] for run in runs], system.macro_f1),
                ", ".join(str(run["seed"]) for run in runs),
                ", ".join(_kept_epoch(run["epochs"]) for run in runs),
            ]
        )
    return _table(["System", "Accuracy", "Macro-F1", "Seeds", "Epoch kept"], rows)


def _kept_epoch(accuracies: list[float]) -> str:
    return f"{accuracies.index(max(accuracies)) + 1} of {len(accuracies)}"


def _counts(catslu: DatasetDict) -> str:
    counts = [Counter(row_labels(catslu[split])) for split in ("train", "validation", "test")]
    rows = [
        [label, *(f"{ours[label]} ({n})" for ours, n in zip(counts, paper, strict=True))]
        for label, paper in _COUNTS.items()
    ]
    return _table(["Intent", "Train", "Validation", "Test"], rows)


def _lengths(*corpora: DatasetDict) -> str:
    cells = []
    for corpus, paper in zip(corpora, _MEAN_LENGTHS, strict=True):
        texts = (text or "" for split in corpus.values() for text in column(split, "phones"))
        cells.append(f"{fmean(len(text.split()) for text in texts):.2f} ({paper})")
    return _table(["CATSLU", "THCHS-30"], [cells])


def _per_class(name: str, runs: Runs) -> str:
    def measured(run: dict[str, Any], label: str, score: str) -> float:
        classes = run["test"]["per_class"]
        if label in _COUNTS:
            return classes.get(label, {}).get(score, 0.0)
        return fmean(scores[score] for scores in classes.values())

    rows = [
        [label]
        + [
            _beside([measured(run, label, score) for run in runs], value)
            for score, value in zip(_SCORES, paper, strict=True)
        ]
        for label, paper in _PER_CLASS[name].items()
    ]
    accuracy = _beside([run["test"]["accuracy"] for run in runs], SYSTEMS[name].accuracy)
    return _table(["Intent", "Precision", "Recall", "F1"], [*rows, ["accuracy", "", "", accuracy]])


def _beside(values: list[float], paper: float) -> str:
    ours = f"{fmean(values):.3f}" if values else _NOT_RUN
    spread = f" ± {stdev(values):.3f}" if len(values) > 1 else ""
    return f"{ours}{spread} ({paper:.2f})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
