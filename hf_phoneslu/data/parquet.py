"""Parquet files, as the Hub lays them out."""

import mmap
import re
import tempfile
import uuid
from collections import defaultdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset

from ..audio.files import files_under
from ..errors import PhonesluError
from .splits import split_named


def parquet_files(source: Path, unsplit: str) -> dict[str, list[Path]]:
    """By split: `train-0.parquet`, `data/train/0.parquet`."""
    root, files = (source, files_under(source)) if source.is_dir() else (source.parent, [source])
    splits = defaultdict(list)
    configurations = set()
    for path in (path for path in files if path.suffix == ".parquet"):
        *folders, _ = parts = path.relative_to(root).parts
        names = (split_named(re.split(r"[-_.]", part)[0]) for part in parts)
        splits[next(filter(None, names), unsplit)].append(path)
        configurations.add(tuple(folder for folder in folders if not split_named(folder)))
    if len(configurations) > 1:
        raise PhonesluError(f"{source}: has Parquet files in several folders; name one of them")
    return splits


def read_parquet(files: list[Path]) -> Dataset:
    """Through a private file that vanishes: the cache of `datasets` is readable by all, and stays.

    Nothing maps the Parquet files afterwards, so Windows lets their folder be replaced.
    """
    schema = pq.read_schema(files[0])
    with tempfile.TemporaryFile() as scratch:
        with pa.ipc.new_stream(scratch, schema) as writer:
            for path in files:
                with pq.ParquetFile(path) as table:
                    for batch in table.iter_batches(256):
                        writer.write_batch(batch.cast(schema))
        scratch.flush()
        mapped = mmap.mmap(scratch.fileno(), 0, access=mmap.ACCESS_READ)
    return Dataset(
        pa.ipc.open_stream(pa.py_buffer(mapped)).read_all(), fingerprint=uuid.uuid4().hex
    )
