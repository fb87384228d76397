"""A transcribed dataset, as the classifier's inputs and targets."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from datasets import Dataset

from ..data.arrow import read_transcripts, row_labels
from ..models.inputs import Encoded, encode

Example: TypeAlias = tuple[Encoded, int]


def phones_in(dataset: Dataset) -> set[str]:
    """Every candidate, not only the best ones."""
    return {phone for row in read_transcripts(dataset) for phone in row.candidates.flat}


def encode_rows(
    dataset: Dataset, vocabulary: Mapping[str, int], labels: Sequence[str]
) -> list[Example]:
    """Rows of other labels are left out: `_none` may stand in the validation split alone."""
    index = {label: i for i, label in enumerate(labels)}
    rows = zip(read_transcripts(dataset), row_labels(dataset), strict=True)
    return [(encode(heard, vocabulary), index[label]) for heard, label in rows if label in index]
