"""A transcribed dataset, as the scorers' inputs and targets."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import TypeAlias

from datasets import Dataset

from ..data.arrow import column, read_transcripts, row_labels, row_slots
from ..labels import Slots
from ..models.inputs import Encoded, encode
from ..scoring.search.averaging import Take
from ..transcript import Transcript

Example: TypeAlias = tuple[Encoded, int]


@dataclass(frozen=True)
class Rows:
    transcripts: Sequence[Transcript]
    labels: Sequence[str]
    texts: Sequence[str | None]  # all None unless training is to learn from text
    suspect: Sequence[bool]  # the scorers that average their rows go without these
    slots: Sequence[Slots]
    copies: Sequence[Sequence[Transcript]]  # of each row, in noise; they go wherever it goes

    @classmethod
    def of(cls, dataset: Dataset, with_text: bool = False) -> "Rows":
        texts = column(dataset, "text") if with_text else [None] * len(dataset)
        heard, count = list(read_transcripts(dataset)), len(dataset)
        return cls(
            heard, row_labels(dataset), texts, [False] * count, row_slots(dataset), [()] * count
        )

    def with_copies(self) -> "Rows":
        """Each noisy copy as a row of its own, after the others."""
        every = self.select(
            [*range(len(self.labels)), *(i for i, x in enumerate(self.copies) for _ in x)]
        )
        heard = [*self.transcripts, *chain.from_iterable(self.copies)]
        return replace(every, transcripts=heard, copies=[()] * len(heard))

    def trusted(self) -> "Rows":
        """Without the suspects. A label in which most rows are suspect is hard, and not wrong."""
        sizes, suspects = Counter(self.labels), Counter(compress(self.labels, self.suspect))
        spared = [suspects[label] * 2 > sizes[label] for label in self.labels]
        return self.select(
            [i for i, suspect in enumerate(self.suspect) if spared[i] or not suspect]
        )

    def takes(self, label: str) -> list[Take]:
        return list(
            compress(map(Take, self.transcripts, self.copies), (x == label for x in self.labels))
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
