"""What a user should know about labelled data before anything is learnt from it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection

from datasets import Dataset, DatasetDict

from ..errors import PhonesluError, few
from ..labels import NONE_LABEL
from ..tokenizer import check_length
from .arrow import column, row_labels

logger = logging.getLogger(__name__)


def require_labels(name: str, dataset: Dataset) -> list[str]:
    """Each row's label."""
    if "label" not in dataset.column_names:
        raise PhonesluError(
            f"{name}: has no labels; put each clip in a folder named for its label, "
            'or add a "label" column'
        )
    return row_labels(dataset)


def require_known(name: str, labels: Collection[str], intents: Collection[str]) -> None:
    if unseen := sorted(set(labels) - {*intents, NONE_LABEL}):
        raise PhonesluError(f"{name}: has labels that training never saw: {few(map(repr, unseen))}")


def require_train(name: str, splits: DatasetDict) -> None:
    if "train" not in splits:
        raise PhonesluError(f"{name}: has no train split, only {few(splits)}")


def check_intents(name: str, splits: DatasetDict) -> list[str]:
    """The intents to learn, once the labels of every split are known to fit them."""
    require_train(name, splits)
    intents = sorted(set(require_labels(name, splits["train"])) - {NONE_LABEL})
    if len(intents) < 2:
        found = f"only {intents[0]!r}" if intents else "none"
        raise PhonesluError(f"{name}: training needs at least two labels, and has {found}")
    for split, dataset in splits.items():
        if "label" in dataset.column_names:
            require_known(f"{name} ({split})", row_labels(dataset), intents)
    return intents


def report(splits: DatasetDict) -> None:
    """Log the rows per label, and warn of what is probably a slip."""
    labelled = {s: row_labels(d) for s, d in splits.items() if "label" in d.column_names}
    for split, labels in labelled.items():
        counts = ", ".join(f"{label} {n}" for label, n in sorted(Counter(labels).items()))
        logger.info("%s: %d rows (%s)", split, len(labels), counts)

    spellings = defaultdict(set)
    for label in {NONE_LABEL, *labelled["train"]}:
        spellings[label.casefold()].add(label)
    for twins in spellings.values():
        if len(twins) > 1:
            logger.warning("labels differ only in case: %s", few(map(repr, sorted(twins))))

    copies = defaultdict(list)
    for split, labels in labelled.items():
        if "audio_sha256" in (dataset := splits[split]).column_names:
            rows = column(dataset, "audio_sha256"), column(dataset, "id"), labels
            for digest, clip, label in zip(*rows, strict=True):
                copies[digest].append((clip, split, label))
    for digest, places in copies.items():
        if digest and len({(split, label) for _, split, label in places}) > 1:
            where = few(f"{clip} ({split}, {label})" for clip, split, label in places)
            logger.warning("the same audio stands under two labels or in two splits: %s", where)


def require_short(name: str, dataset: Dataset) -> None:
    """Refuse a phone string that the model could only take by cutting it."""
    if "phones" in dataset.column_names:
        for row, phones in zip(column(dataset, "id"), column(dataset, "phones"), strict=True):
            check_length(f"{name}: {row}", len((phones or "").split()))


def report_silent(dataset: Dataset) -> None:
    """Name the commands in which no phone was heard: most are failed recordings."""
    labels = row_labels(dataset) if "label" in dataset.column_names else [""] * len(dataset)
    rows = zip(column(dataset, "id"), column(dataset, "phones"), labels, strict=True)
    if silent := [row for row, phones, label in rows if not phones and label != NONE_LABEL]:
        logger.warning("%d training rows have no phones: %s", len(silent), few(silent))
