"""Any DATA, transcribed and stored as Parquet."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, DatasetDict, Features

from .._support import ranks
from ..artifacts.cards import card_without_evidence, dataset_card
from ..artifacts.folders import (
    CARD,
    copy_files,
    details_of,
    own_files,
    read_manifest,
    sha256,
    writing,
)
from ..recognizers.base import Recognizer
from .arrow import VOICE_COLUMNS, as_dataset, as_table, label_names, row_labels
from .loading import Corpus
from .splits import SPLITS
from .transcription import transcribe_splits

_ROWS_PER_GROUP = 200


def save_dataset(corpus: Corpus, recognizer: Recognizer | None, output: Path) -> DatasetDict:
    """Transcribe `corpus` and write a folder that `load_dataset` and `train` both open."""
    origin = recognizer.id if recognizer else None
    heard = transcribe_splits(corpus.splits, recognizer)
    splits = _alike(heard, origin)
    if ranks.is_main():
        with writing(output, "dataset", {"recognizer": origin, "credit": corpus.credit}) as folder:
            files = {
                split: _write_parquet(folder, split, rows.features.arrow_schema, _groups(rows))
                for split, rows in splits.items()
            }
            columns = next(iter(splits.column_names.values()))
            labels = [x for rows in heard.values() if label_names(rows) for x in row_labels(rows)]
            card = dataset_card(files, splits.num_rows, columns, labels, corpus.origin(origin))
            (folder / CARD).write_bytes(card)
            if recognizer:
                recognizer.save(folder)
    ranks.wait()
    return splits


def without_evidence(source: Path, target: Path) -> Path:
    """A saved dataset that has no evidence: `source` itself, or else a copy of it at `target`."""
    others = own_files(source)
    tables = [others.pop(name) for name in list(others) if name.endswith(".parquet")]
    if not any("evidence" in pq.read_schema(path).names for path in tables):
        return source
    with writing(target, "dataset", details_of(read_manifest(source, "dataset"))) as folder:
        copy_files(others, folder)
        files = {}
        for path in sorted(tables, key=lambda path: SPLITS.index(path.name.partition("-")[0])):
            with pq.ParquetFile(path) as table:
                features = Features.from_arrow_schema(table.schema_arrow)
                for name in VOICE_COLUMNS:
                    features.pop(name, None)
                groups = (
                    table.read_row_group(i, list(features)) for i in range(table.num_row_groups)
                )
                split = path.name.partition("-")[0]
                files[split] = _write_parquet(folder, split, features.arrow_schema, groups)
        (folder / CARD).write_bytes(card_without_evidence(source, files))
    return target


def _alike(splits: dict[str, Dataset], recognizer: str | None) -> DatasetDict:
    """`load_dataset` wants the same columns in every split."""
    names = max(map(label_names, splits.values()), key=len)
    table = pa.concat_tables(map(as_table, splits.values()), promote_options="default")
    if recognizer and "recognizer" not in table.column_names:
        table = table.append_column("recognizer", pa.repeat(recognizer, len(table)))
    alike = DatasetDict()
    for split, dataset in splits.items():
        alike[split], table = as_dataset(table[: len(dataset)], names), table[len(dataset) :]
    return alike


def _groups(dataset: Dataset) -> Iterator[pa.Table]:
    table = as_table(dataset)
    for start in range(0, len(table), _ROWS_PER_GROUP):
        yield table.slice(start, _ROWS_PER_GROUP).combine_chunks()


def _write_parquet(folder: Path, split: str, schema: pa.Schema, groups: Iterable[pa.Table]) -> str:
    path = folder / "unnamed"
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for group in groups:
            writer.write_table(group)
    # `load_dataset` caches by file name, so the name has to change with the content.
    return path.rename(folder / f"{split}-{sha256(path)[:12]}.parquet").name
