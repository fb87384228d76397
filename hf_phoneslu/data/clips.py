"""The audio of a dataset's rows: whole files, or spans of them."""

import functools
import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from datasets import Dataset

from .._support.threads import map_in_threads
from ..artifacts.folders import sha256
from ..audio.decoding import SAMPLE_RATE, Samples, load_audio
from ..audio.spans import Span, cut_spans
from ..errors import ClipError
from ..recognizers.base import MAX_COMMAND_SECONDS
from .arrow import as_dataset, as_table, label_names


class Source(NamedTuple):
    cell: pa.StructScalar  # which may hold the file's bytes, so it is read when needed
    span: Span | None

    @property
    def file(self) -> bytes | Path:
        audio = self.cell.as_py() or {}
        return audio.get("bytes") or (Path(audio["path"]) if audio.get("path") else b"")

    @property
    def name(self) -> str | None:
        if isinstance(file := self.file, Path):
            return f"{file}@{self.span}" if self.span else str(file)
        return None

    @property
    def size(self) -> int:
        try:
            return file.stat().st_size if isinstance(file := self.file, Path) else len(file)
        except OSError:
            return 0


def sources(table: pa.Table) -> list[Source]:
    starts, ends = (
        table[name].to_pylist() if name in table.column_names else [None] * len(table)
        for name in ("start", "end")
    )
    return [
        Source(
            cell,
            None if start is end is None else Span(start or 0, math.inf if end is None else end),
        )
        for cell, start, end in zip(table["audio"], starts, ends, strict=True)
    ]


def file_digest(file: bytes | Path) -> str | None:
    try:
        return sha256(file) if isinstance(file, Path) else hashlib.sha256(file).hexdigest()
    except OSError:
        return None  # decoding it will name the cause


def span_digest(digest: str | None, span: Span | None) -> str | None:
    return hashlib.sha256(f"{digest} {span}".encode()).hexdigest() if digest and span else digest


def with_digests(dataset: Dataset) -> Dataset:
    """Add `audio_sha256` to a dataset of audio. A file that cannot be opened gets none."""
    if "audio" not in dataset.column_names or "audio_sha256" in dataset.column_names:
        return dataset
    table, once = as_table(dataset), functools.cache(file_digest)
    digests = (
        span_digest(once(source.file), source.span) if source.span else file_digest(source.file)
        for source in sources(table)
    )
    column = pa.array(digests, pa.string())
    return as_dataset(table.append_column("audio_sha256", column), label_names(dataset))


def by_recording(rows: Iterable[tuple[int, Source]]) -> list[list[int]]:
    """The rows that are spans, grouped by their file and in order of time."""
    groups = defaultdict(list)
    for row, source in rows:
        if source.span:
            groups[source.file].append((source.span, row))
    return [[row for _, row in sorted(group)] for group in groups.values()]


def read_spans(group: list[Source], rate: int | None = SAMPLE_RATE) -> Iterator[dict | ClipError]:
    """For one group of `by_recording`, whose file is decoded once."""
    spans = [source.span for source in group if source.span]
    return cut_spans(group[0].file, spans, MAX_COMMAND_SECONDS, rate)


def row_samples(table: pa.Table, rows: Iterable[int]) -> Iterator[tuple[int, Samples]]:
    """Each of these rows that can still be read, in no set order."""
    every = sources(table)
    chosen = [(row, every[row]) for row in rows]
    for group in by_recording(chosen):
        clips = zip(group, read_spans([every[row] for row in group]), strict=True)
        yield from ((row, clip["array"]) for row, clip in clips if isinstance(clip, dict))

    def loaded(row: int) -> list[tuple[int, Samples]]:
        with suppress(ClipError):
            return [(row, load_audio(every[row].file))]
        return []

    for found in map_in_threads(loaded, (row for row, source in chosen if not source.span)):
        yield from found


class Clip(NamedTuple):
    """A row's audio, and what is known of it before it is read."""

    source: Source
    digest: str | None
    name: str
    takes: bool  # whether it may hold several


def clips_in(table: pa.Table) -> Iterator[Clip]:
    takes = table["takes"].to_pylist() if "takes" in table.column_names else [False] * len(table)
    columns = table["audio_sha256"].to_pylist(), table["id"].to_pylist(), map(bool, takes)
    return map(Clip, sources(table), *columns)
