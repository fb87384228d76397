"""What a user should know about labelled data before anything is learnt from it."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from datasets import Dataset, DatasetDict

from ..errors import PhonesluError, few
from ..labels import NONE_LABEL
from ..tokenizer import check_length
from .arrow import as_dataset, as_table, column, label_names, row_labels
from .naming import offer_from_names

logger = logging.getLogger(__name__)


def require_labels(name: str, dataset: Dataset) -> list[str]:
    """Each row's label."""
    if "label" not in dataset.column_names:
        advice = 'put each clip in a folder named for its label, or add a "label" column'
        if offered := "audio" in dataset.column_names and offer_from_names(column(dataset, "id")):
            advice += f"; or take them from the names: {offered}"
        raise PhonesluError(f"{name}: has no labels; {advice}")
    return row_labels(dataset)


def as_known(labels: Sequence[str], intents: Collection[str]) -> list[str]:
    """The labels as a model spells them. One that it lacks is no command, so it is `_none`."""
    spellings = Counter(intent.casefold() for intent in intents)
    known = {x.casefold(): x for x in intents if spellings[x.casefold()] == 1} | {
        x: x for x in intents
    }
    return [known.get(label) or known.get(label.casefold(), NONE_LABEL) for label in labels]


def report_unknown(name: str, labels: Sequence[str], intents: Collection[str]) -> None:
    pairs = zip(labels, as_known(labels, intents), strict=True)
    if unseen := [theirs for theirs, ours in pairs if theirs != ours == NONE_LABEL]:
        logger.warning(
            "%s: has labels that training lacks (%s); their %d rows count as not commands",
            name, few(map(repr, sorted(set(unseen)))), len(unseen),
        )  # fmt: skip


def require_train(name: str, splits: DatasetDict) -> None:
    if "train" not in splits:
        raise PhonesluError(f"{name}: has no train split, only {few(splits)}")


def check_intents(name: str, splits: DatasetDict, typed: Collection[str] = ()) -> list[str]:
    """The intents to learn from rows."""
    require_train(name, splits)
    intents = sorted(set(require_labels(name, splits["train"])) - {NONE_LABEL})
    if not intents and not typed:
        raise PhonesluError(f"{name}: training needs a label other than {NONE_LABEL}")
    for split, dataset in splits.items():
        if "label" in dataset.column_names:
            report_unknown(f"{name} ({split})", row_labels(dataset), [*intents, *typed])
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


def without_rows_of(dataset: Dataset, other: Dataset, split: str) -> Dataset:
    """The training rows, less the clips that `other` has too, unless that would lose a label."""
    theirs = set(column(other, "audio_sha256")) - {None}
    labels, digests = row_labels(dataset), column(dataset, "audio_sha256")
    spared = {label for label, digest in zip(labels, digests, strict=True) if digest not in theirs}
    kept = [i for i, label in enumerate(labels) if digests[i] not in theirs or label not in spared]
    if len(kept) == len(dataset):
        return dataset
    logger.warning(
        "%d clips of the %s split are in train too, and are not learnt",
        len(dataset) - len(kept),
        split,
    )
    return as_dataset(
        as_table(dataset).filter(np.isin(range(len(dataset)), kept)), label_names(dataset)
    )


def fingerprints(dataset: Dataset) -> list[str]:
    """Of each row: enough to know it again, and too short to give anything of it away."""
    rows = zip(*(column(dataset, name) for name in ("audio_sha256", "id", "phones")), strict=True)
    return [
        (digest or hashlib.sha256(f"{x} {y}".encode()).hexdigest())[:10] for digest, x, y in rows
    ]
