"""A transcribed dataset, as the scorers' inputs and targets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from datasets import Dataset

from ..data.arrow import column, read_transcripts, row_labels
from ..models.inputs import Encoded, encode
from ..transcript import Transcript

Example: TypeAlias = tuple[Encoded, int]


@dataclass(frozen=True)
class Rows:
    transcripts: Sequence[Transcript]
    labels: Sequence[str]
    texts: Sequence[str | None]  # all None unless training is to learn from text
    suspect: Sequence[bool]  # the scorers that average their rows go without these

    @classmethod
    def of(cls, dataset: Dataset, with_text: bool = False) -> "Rows":
        texts = column(dataset, "text") if with_text else [None] * len(dataset)
        return cls(
            list(read_transcripts(dataset)), row_labels(dataset), texts, [False] * len(texts)
        )

    def select(self, rows: Sequence[int]) -> "Rows":
        return Rows(*([values[row] for row in rows] for values in vars(self).values()))

    def examples(self, vocabulary: Mapping[str, int], labels: Sequence[str]) -> list[Example]:
        """Rows of other labels are left out: `_none` may stand in the validation split alone."""
        index = {label: i for i, label in enumerate(labels)}
        rows = zip(self.transcripts, self.labels, strict=True)
        return [(encode(heard, vocabulary), index[x]) for heard, x in rows if x in index]


def phones_in(transcripts: Iterable[Transcript]) -> set[str]:
    """Every candidate, not only the best ones."""
    return {phone for transcript in transcripts for phone in transcript.candidates.flat}
