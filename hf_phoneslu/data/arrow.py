"""Transcripts in Arrow. Reading does not copy the evidence, so it stays memory-mapped."""

import uuid
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from datasets import ClassLabel, Dataset, DatasetInfo, Features

from ..labels import SLOT_PREFIX, Slots
from ..transcript import FRAME_FIELDS, Transcript

VOICE_COLUMNS = "evidence", *FRAME_FIELDS  # they can reveal a voice
_MATRICES = ("candidates", "probabilities", "times", *VOICE_COLUMNS)
TRANSCRIPT_COLUMNS = ("phones", *_MATRICES, "recognizer", "audio_sha256")


def as_table(dataset: Dataset) -> pa.Table:
    return dataset.with_format("arrow")[:]


def as_dataset(table: pa.Table, label_names: Sequence[str] = ()) -> Dataset:
    table = table.replace_schema_metadata()
    features = Features.from_arrow_schema(table.schema)
    if label_names and "label" in features:
        features["label"] = ClassLabel(names=list(label_names))
    # Without a fingerprint, `datasets` would read the whole table to hash it.
    return Dataset(table, info=DatasetInfo(features=features), fingerprint=uuid.uuid4().hex)


def label_names(dataset: Dataset) -> list[str]:
    return dataset.features["label"].names if "label" in dataset.features else []


def column(dataset: Dataset, name: str) -> list:
    """A whole column at once, which is far quicker than iterating over `dataset[name]`.

    One that the dataset lacks is all None.
    """
    if name not in dataset.column_names:
        return [None] * len(dataset)
    return as_table(dataset.select_columns(name))[name].to_pylist()


def row_labels(dataset: Dataset) -> list[str]:
    names = label_names(dataset)
    return [names[index] for index in column(dataset, "label")]


def slot_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.startswith(SLOT_PREFIX)]


def row_slots(dataset: Dataset) -> list[Slots]:
    cells = {
        x.removeprefix(SLOT_PREFIX): column(dataset, x) for x in slot_columns(dataset.column_names)
    }
    return [{name: x[row] for name, x in cells.items() if x[row]} for row in range(len(dataset))]


def transcript_table(transcripts: Sequence[Transcript]) -> pa.Table:
    """Transcripts of one recogniser, a row each."""
    columns = {"phones": pa.array([t.phones for t in transcripts], pa.string())}
    joined = Transcript.join(transcripts)
    for name in _MATRICES:
        if (matrix := getattr(joined, name)) is not None:
            values = pa.array(matrix.ravel(), pa.string() if name == "candidates" else None)
            tokens = pa.FixedSizeListArray.from_arrays(values, matrix.shape[1])
            offsets = np.cumsum([0, *(len(getattr(x, name)) for x in transcripts)])
            columns[name] = pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), tokens)
    return pa.table(columns)


def read_transcripts(dataset: Dataset) -> Iterator[Transcript]:
    table = as_table(dataset)
    if not {"candidates", "probabilities"} <= set(table.column_names):
        yield from (Transcript.from_phones(text or "") for text in table["phones"].to_pylist())
        return
    names = [name for name in _MATRICES if name in table.column_names]
    for cells in zip(*(table[name] for name in names), strict=True):
        yield Transcript(**{n: _matrix(cell.values) for n, cell in zip(names, cells, strict=True)})


def _matrix(tokens: pa.FixedSizeListArray) -> np.ndarray:
    return (
        tokens.flatten().to_numpy(zero_copy_only=False).reshape(len(tokens), tokens.type.list_size)
    )
