"""Every form of DATA becomes a `DatasetDict` with the same columns.

They are `id`, either `audio` or `phones` (perhaps with the rest of a transcript), and where known
`label` (a `ClassLabel`), `speaker`, `text` and `slots.NAME`. Rows of audio may have `start`, `end`
and `takes`.
"""

import os
import re
import unicodedata
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TypeAlias

import pyarrow as pa
from datasets import ClassLabel, Dataset, DatasetDict, load_from_disk

from ..artifacts.cards import Origin
from ..artifacts.folders import MANIFEST, read_manifest
from ..artifacts.locating import local_or_hub
from ..audio.decoding import Audio
from ..errors import MALFORMED, PhonesluError, explained
from .arrow import TRANSCRIPT_COLUMNS, as_dataset, as_table, slot_columns
from .layouts import Row, read_layout
from .naming import find_in, one_spelling
from .parquet import parquet_files, read_parquet
from .splits import SPLITS, split_meant
from .tables import COLUMNS, OTHER, aliases, column_name, our_names

Data: TypeAlias = str | os.PathLike[str] | Dataset | DatasetDict

_AUDIO_COLUMNS = "audio", "file_name"
_AUDIO = pa.struct({"bytes": pa.binary(), "path": pa.string()})

_SPAN_TYPES = {"start": pa.float64(), "end": pa.float64(), "takes": pa.bool_()}
_TYPES = {"audio": _AUDIO, **_SPAN_TYPES}


@dataclass(frozen=True)
class Corpus:
    name: str  # for messages
    splits: DatasetDict
    folder: Path | None  # where the files of the recogniser that made its phones may lie
    credit: str | None = None
    hub_id: str | None = None

    def origin(self, recognizer_id: str | None) -> Origin:
        return Origin(recognizer_id, self.credit, self.hub_id)


def load_data(
    data: Data,
    speaker_pattern: str | None = None,
    unsplit: str = "train",
    text_column: str | None = None,
    label_pattern: str | None = None,
    labelled: bool = True,
) -> Corpus:
    """Read any form of DATA. Rows that belong to no split are filed under `unsplit`.

    `text_column` names the column that becomes the train split's `text`. Unless the rows
    are to be `labelled`, their folders need not say what the labels are.
    """
    credit = hub_id = None
    if isinstance(data, Dataset | DatasetDict):
        name, folder, found = "the dataset", None, data
    else:
        name, folder = os.fspath(data), local_or_hub(data, "dataset")
        hub_id = None if Path(name).expanduser() == folder else name
        if (folder / MANIFEST).exists():
            credit = read_manifest(folder, "dataset").get("credit")
        found = _read(folder, unsplit, label_pattern, labelled)
    tables = {}
    for split, dataset in ({unsplit: found} if isinstance(found, Dataset) else found).items():
        known = split_meant(str(split))
        if not known or known in tables:
            raise PhonesluError(f"{name}: has a split {split!r} beside train, validation and test")
        if len(dataset):
            dataset = _with_our_names(name, dataset)
            if text_column is not None and known == "train":
                dataset = _with_text(name, dataset, text_column)
            tables[known] = _standard_columns(
                f"{name} ({split})", dataset, speaker_pattern, label_pattern
            )
    if not tables:
        raise PhonesluError(f"{name}: holds no rows")
    splits = _with_class_labels({s: tables[s] for s in SPLITS if s in tables})
    return Corpus(name, splits, folder, credit, hub_id)


def clips_of(dataset: Dataset) -> Iterator[Audio]:
    """Each row's audio, undecoded: `datasets` would need torchcodec to decode it."""
    name = next((c for c in _AUDIO_COLUMNS if c in dataset.column_names), None)
    if name is None:
        raise PhonesluError('the dataset has no "audio" column')
    for rows in dataset.select_columns(name).with_format("arrow").iter(batch_size=16):
        yield from (cell or b"" for cell in rows[name].to_pylist())


def _read(
    source: Path, unsplit: str, label_pattern: str | None, labelled: bool
) -> Dataset | DatasetDict:
    if (source / "dataset_dict.json").exists() or (source / "state.json").exists():
        with explained(f"{source}: not a saved dataset", OSError, *MALFORMED):
            return load_from_disk(os.fspath(source))
    if parquet := parquet_files(source, unsplit):
        with explained(f"{source}: cannot be read as Parquet", pa.ArrowException, ValueError):
            return DatasetDict({split: read_parquet(files) for split, files in parquet.items()})
    layout = read_layout(source, unsplit, label_pattern, labelled=labelled)
    return DatasetDict({split: _from_rows(rows) for split, rows in layout.items()})


def _from_rows(rows: list[Row]) -> Dataset:
    columns = dict.fromkeys(name for row in rows for name in row)
    types = {name: _TYPES.get(name, pa.string()) for name in columns}
    return as_dataset(pa.Table.from_pylist(rows, pa.schema(types)))


def _with_our_names(name: str, dataset: Dataset) -> Dataset:
    """A dataset's `intent` is its `label`, as a table's is."""
    theirs = dataset.column_names
    has_audio = bool({*_AUDIO_COLUMNS} & {*theirs})
    considered = [c for c in theirs if not (has_audio and column_name(c) in aliases("file_name"))]
    ours = zip(considered, our_names(name, considered), strict=True)
    changes = {old: new for old, new in ours if new in COLUMNS and new not in theirs}
    return dataset.rename_columns(changes, new_fingerprint=uuid.uuid4().hex) if changes else dataset


def _with_text(name: str, dataset: Dataset, wanted: str) -> Dataset:
    shown = {column.removeprefix(OTHER): column for column in dataset.column_names}
    found = shown.get(wanted) or shown.get(column_name(wanted))
    found = found or next((c for c in shown if column_name(wanted) in aliases(c)), None)
    if not found:
        raise PhonesluError(f"{name}: has no column {wanted!r}, only {', '.join(shown)}")
    table = as_table(dataset)
    texts = pa.array(_class_names(dataset, table, found), pa.string())
    if texts.null_count == len(texts):
        raise PhonesluError(f"{name}: the column {wanted!r} is empty in every training row")
    table = table.select([c for c in table.column_names if c != "text"])
    return as_dataset(table.append_column("text", texts), _names(dataset, "label"))


def _standard_columns(
    name: str, dataset: Dataset, speaker_pattern: str | None, label_pattern: str | None
) -> pa.Table:
    table = as_table(dataset)
    columns = {c: table[c] for c in TRANSCRIPT_COLUMNS if c in table.column_names}
    audio = next((c for c in _AUDIO_COLUMNS if c in table.column_names), None)
    if audio and "recognizer" not in columns:
        columns = {"audio": _audio_column(name, table[audio])}
        with explained(f"{name}: start and end must be seconds", pa.ArrowException):
            columns |= {
                c: table[c].cast(t) for c, t in _SPAN_TYPES.items() if c in table.column_names
            }
    elif "phones" not in columns:
        raise PhonesluError(f'{name}: has neither an "audio" nor a "phones" column')
    elif pa.types.is_list(table["phones"].type):
        columns["phones"] = pa.array(" ".join(row or []) for row in table["phones"].to_pylist())

    given = _texts(table["id"]) if "id" in table.column_names else [None] * len(table)
    paths = [None] * len(table)
    if "audio" in columns:
        paths = columns["audio"].flatten()[1].to_pylist()
    files = [path and PurePath(path).name for path in paths]
    ids = [i or file or f"row {n}" for n, (i, file) in enumerate(zip(given, files, strict=True))]
    details = {c: _texts(table[c]) for c in ("speaker", "text") if c in table.column_names}
    for slot in slot_columns(table.column_names):
        values = _class_names(dataset, table, slot)
        details[slot] = [x and unicodedata.normalize("NFC", " ".join(x.split())) for x in values]
    if speaker_pattern:
        names = (file or PurePath(i).name for file, i in zip(files, ids, strict=True))
        details["speaker"] = [find_in(file, speaker_pattern, "speaker") for file in names]
    if label_pattern and "label" not in table.column_names:
        details["label"] = list(one_spelling([find_in(i, label_pattern, "label") for i in ids]))
    elif "label" in table.column_names:
        details["label"] = _labels(name, dataset, table, ids)
    texts = {c: pa.array(values, pa.string()) for c, values in {"id": ids, **details}.items()}
    return pa.table(texts | columns)


def _audio_column(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    with explained(
        f"{name}: audio must be paths, or an Audio column", TypeError, pa.ArrowException
    ):
        if not pa.types.is_struct(column.type):
            rows = [{"path": path} for path in column.to_pylist()]
            return pa.chunked_array([pa.array(rows, _AUDIO)])
        if "array" in column.type.names:
            raise TypeError("it holds arrays")
        return column.cast(_AUDIO)


def _texts(column: pa.ChunkedArray) -> list[str | None]:
    return [None if value in (None, "") else str(value) for value in column.to_pylist()]


def _names(dataset: Dataset, column: str) -> list[str]:
    feature = dataset.features.get(column)
    return feature.names if isinstance(feature, ClassLabel) else []


def _class_names(dataset: Dataset, table: pa.Table, column: str) -> list[str | None]:
    """A column as text, with a `ClassLabel`'s names in place of its numbers."""
    values = _texts(table[column])
    if names := _names(dataset, column):
        return [names[int(v)] if v and int(v) >= 0 else None for v in values]
    return values


def _labels(name: str, dataset: Dataset, table: pa.Table, ids: list[str]) -> list[str | None]:
    values = _class_names(dataset, table, "label")
    if None in values and any(values):
        raise PhonesluError(f"{name}: {ids[values.index(None)]} has no label")
    for value in set(values):
        if value and re.search(r"[\x00-\x1f\x7f-\x9f]", value.strip()):
            raise PhonesluError(f"{name}: label {value!r} holds a line break or control character")
    # macOS stores folder names decomposed, and people type them composed.
    return [value and unicodedata.normalize("NFC", value.strip()) for value in values]


def _with_class_labels(tables: dict[str, pa.Table]) -> DatasetDict:
    """One `ClassLabel` for all splits. A split with no labels at all gets no label column."""
    labels = {s: t["label"].to_pylist() for s, t in tables.items() if "label" in t.column_names}
    names = sorted({label for column in labels.values() for label in column if label})
    index = {label: i for i, label in enumerate(names)}
    splits = DatasetDict()
    for split, table in tables.items():
        if split in labels:
            table = table.drop_columns("label")
        if any(labels.get(split, [])):
            table = table.append_column("label", pa.array([index[x] for x in labels[split]]))
        splits[split] = as_dataset(table, names)
    return splits
