"""`phoneslu dataset`: any DATA, transcribed and stored as Parquet."""

import os
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, DatasetDict

from ..cards import write_dataset_card
from ..dataset_scripts import SCRIPTS, Catslu
from ..errors import PhonesluError
from ..files import few
from ..storage import check_output, sha256, writing
from .arrow import as_dataset, as_table, label_names
from .loading import Data, load_data
from .transcription import choose_recognizer, transcribe_dataset

_ROWS_PER_GROUP = 200


def build_dataset(
    data: Data,
    output_dir: str | os.PathLike[str],
    *,
    recognizer: str | None = None,
    lang: str | None = None,
    speaker_pattern: str | None = None,
    source: str | os.PathLike[str] | None = None,
    balance: str | None = None,
) -> DatasetDict:
    """Transcribe `data` and write a folder that `load_dataset` and `train` both open.

    `data` may also name one of the paper's corpora, of which `source` is a local copy.
    """
    script = SCRIPTS.get(data) if isinstance(data, str) else None
    if source and not script:
        raise PhonesluError(f"--source is for {few(SCRIPTS)}; other data is read where it lies")
    if balance and script is not Catslu:
        raise PhonesluError("--balance is for catslu")
    output = Path(output_dir).expanduser()
    check_output(output, "dataset")
    if script:
        rows = script.load(source, **{"balance": balance} if balance else {})
        corpus = replace(load_data(rows, speaker_pattern), name=str(data))
    else:
        corpus = load_data(data, speaker_pattern)
    chosen = choose_recognizer(corpus, recognizer, lang, ("allosaurus" if script else None, None))
    origin = chosen.id if chosen else None
    splits = _alike({s: transcribe_dataset(d, chosen, s) for s, d in corpus.splits.items()}, origin)
    with writing(output, "dataset", {"recognizer": origin}) as folder:
        files = {split: _write_parquet(folder, split, dataset) for split, dataset in splits.items()}
        columns = next(iter(splits.column_names.values()))
        write_dataset_card(
            folder, files, splits.num_rows, columns, origin, script and script.CREDIT
        )
        if chosen:
            chosen.save(folder)
    return splits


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


def _write_parquet(folder: Path, split: str, dataset: Dataset) -> str:
    table, path = as_table(dataset), folder / "unnamed"
    with pq.ParquetWriter(path, dataset.features.arrow_schema, compression="zstd") as writer:
        for start in range(0, len(table), _ROWS_PER_GROUP):
            writer.write_table(table.slice(start, _ROWS_PER_GROUP).combine_chunks())
    # `load_dataset` caches by file name, so the name has to change with the content.
    return path.rename(folder / f"{split}-{sha256(path)[:12]}.parquet").name
